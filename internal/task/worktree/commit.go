package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"crux/internal/config"
	"crux/internal/fileutil"
)

// Sealed is a task's work, all committed on its branch.
type Sealed struct {
	Change
	LeftOut []LeftOut `json:"LeftOut"`
	// OnBase has commits of its agent's that are on the base already, past every check.
	OnBase []string `json:"OnBase"`
	// Rejoined is a commit of the task's branch that its agent had gone away from, and that is part of it all the same.
	Rejoined string `json:"Rejoined"`
	// Aside has what had to be moved out of the worktree.
	Aside []Aside `json:"Aside"`
}

// Refused is git's refusal of the files in an agent's worktree, which that agent can mend.
type Refused struct{ Cause string }

func (e Refused) Error() string { return e.Cause }

// Seal commits an agent's work on the task's branch, wherever the agent has left HEAD.
// With release it then takes the worktree off the branch, so that nothing that the agent
// does later is the task's. If the worktree has gone on to another task, Seal only
// returns the branch. Its error may be a Refused.
func (r *Repo) Seal(ctx context.Context, task Task, release bool, work config.Work) (Sealed, error) {
	w, err := r.acquire(ctx, worktreeName(task.Agent), work.Base)
	if err != nil {
		return Sealed{}, err
	}
	defer w.unlock()
	if w.Branch != "" && w.Branch != task.Branch {
		return r.branchResult(ctx, task, work.Base)
	}
	if err := w.checkBranchFree(ctx, task.Branch); err != nil {
		return Sealed{}, err
	}
	if w.Branch == "" { // it was made anew, and the agent may have gone on in it
		for i := range w.MovedFiles {
			w.MovedFiles[i].Branch = task.Branch
		}
	}
	w.Branch = task.Branch
	w.TaskStart = task.Start
	w.IsReleased = false
	result, replaced, err := w.commitWork(ctx, work.Base)
	if err != nil {
		return result, err
	}
	if result.OnBase, err = w.commitsMadeHereOnBase(ctx, work.Base, task.Start); err != nil {
		return result, err
	}
	if replaced {
		if _, err := w.runSetup(ctx, task, work); err != nil { // if the set-up fails, so will the check
			return result, err
		}
	}
	result.Aside = w.MovedFiles
	w.MovedFiles = nil
	if release {
		err = w.detach(ctx, result.Head)
		w.DetachedAt = result.Head
		w.IsReleased = true
	}
	return result, errors.Join(err, w.saveNotes())
}

// Preview returns the change that Seal would, and changes nothing.
func (r *Repo) Preview(ctx context.Context, task Task, base string) (Change, error) {
	w, isIntact := r.load(worktreeName(task.Agent))
	holdsTask := isIntact && w.Branch == task.Branch && !w.IsReleased
	if !holdsTask || w.Undo != "" || !fileutil.Exists(w.git.Dir) {
		result, err := r.branchResult(ctx, task, base)
		return result.Change, err
	}
	dir, remove, err := r.scratchDir()
	if err != nil {
		return Change{}, err
	}
	defer remove()
	w.scratchIndex = filepath.Join(dir, "index") // since it does not wait for the lock
	w.TaskStart = task.Start
	collected, err := w.collectWork(ctx, base)
	if err != nil {
		return Change{}, err
	}
	return w.mergeOtherHeads(ctx, collected, base)
}

// branchResult has no Head for a branch that is not made yet, or has been removed.
func (r *Repo) branchResult(ctx context.Context, task Task, base string) (result Sealed, err error) {
	head, err := r.Tip(ctx, task.Branch)
	if err != nil || head == "" {
		return result, err
	}
	result.Change, err = r.findChange(ctx, task.Start, head, base)
	return result, err
}

// saveWork puts all the work in a worktree on a branch: its task's, or else a new one.
// The last snapshot is then that of the worktree's files.
func (w *worktree) saveWork(ctx context.Context, base string) error {
	if w.Branch != "" && !w.IsReleased && w.checkBranchFree(ctx, w.Branch) == nil {
		_, _, err := w.commitWork(ctx, base)
		return err
	}
	collected, err := w.collectWork(ctx, base)
	if err != nil {
		return err
	}
	w.recordExcluded(collected.snapshot.excluded, noTask)
	taken, err := w.git.Resolve(ctx, takenRefs+w.name)
	if err != nil {
		return err
	}
	for _, commit := range []string{collected.Head, taken} {
		if commit == "" || commit == w.DetachedAt {
			continue
		}
		if err := w.repo.saveOnBranch(ctx, w.name, commit); err != nil {
			return err
		}
	}
	return w.deleteTakenRef(ctx, taken)
}

// commitWork moves the task's branch to all of its work, and checks it out. It reports
// whether that took other files than those that were there.
func (w *worktree) commitWork(ctx context.Context, base string) (result Sealed, replaced bool, err error) {
	collected, err := w.collectWork(ctx, base)
	if err != nil {
		return result, false, err
	}
	if result.Change, err = w.mergeOtherHeads(ctx, collected, base); err != nil {
		return result, false, err
	}
	if result.Head != collected.Head && collected.branchTip != "" && collected.head != "" {
		hasBranchTip, _ := w.git.Contains(ctx, collected.head, collected.branchTip)
		if !hasBranchTip {
			result.Rejoined = collected.branchTip
		}
	}
	var returned []LeftOut
	if result.Head, returned, err = w.restoreStashes(ctx, result.Change); err != nil {
		return result, false, err
	}
	w.recordExcluded(collected.snapshot.excluded, w.Branch)
	w.TaskStart = result.Start
	leftInGit, err := w.workLeftInGit(ctx, result.Change, collected.head)
	if err != nil {
		return result, false, err
	}
	result.LeftOut = slices.Concat(w.leftOut(), leftInGit, returned)
	replaced = result.Head != collected.Head
	if replaced {
		err = w.switchTo(ctx, w.Branch, result.Head)
		err = cmp.Or(err, copyIndex(w.gitPath("index"), w.scratchIndex))
	} else {
		err = cmp.Or(w.attach(ctx, result.Head, collected.branchTip), w.abortOperation(), w.updateAgentIndex(ctx, collected))
	}
	if err != nil {
		return result, replaced, err
	}
	return result, replaced, errors.Join(w.deleteTakenRef(ctx, collected.takenOffBase), w.saveNotes())
}

// updateAgentIndex makes the agent's index that of the gathered commit.
func (w *worktree) updateAgentIndex(ctx context.Context, collected collectedWork) error {
	if collected.tree != collected.snapshot.tree {
		return w.git.Run(ctx, "reset", "-q")
	}
	// This saves git a look at every file.
	next := w.gitPath("crux-index-next")
	if err := copyIndex(w.scratchIndex, next); err != nil {
		return err
	}
	return os.Rename(next, w.gitPath("index"))
}
