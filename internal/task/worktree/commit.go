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

// CommitResult is a task's work after CommitWork has committed it on the task's branch.
type CommitResult struct {
	Change
	LeftOut []LeftOut `json:"LeftOut"`
	// OnBase lists commits of the agent that are already on the base, without having been checked.
	OnBase []string `json:"OnBase"`
	// Rejoined is set if the agent had moved away from the task's branch. It is the branch's old
	// commit, which was merged back into the work.
	Rejoined string `json:"Rejoined"`
	// MovedFiles lists what had to be moved out of the worktree.
	MovedFiles []MovedFiles `json:"Aside"`
}

// RefusedError means that git refuses to read the files in an agent's worktree. The agent can fix
// that.
type RefusedError struct{ Cause string }

func (e RefusedError) Error() string { return e.Cause }

// CommitWork commits an agent's work on the task's branch, wherever the agent has left HEAD. With
// release, it then detaches the worktree from the branch, so that the agent's later edits are not
// the task's. If the worktree has moved on to another task, CommitWork only reads the branch. The
// error may be a RefusedError.
func (r *Repo) CommitWork(ctx context.Context, task Task, release bool, work config.Work) (CommitResult, error) {
	w, err := r.acquire(ctx, worktreeName(task.Agent), work.Base)
	if err != nil {
		return CommitResult{}, err
	}
	defer w.unlock()
	if w.Branch != "" && w.Branch != task.Branch {
		return r.branchResult(ctx, task, work.Base)
	}
	if err := w.checkBranchFree(ctx, task.Branch); err != nil {
		return CommitResult{}, err
	}
	if w.Branch == "" { // the worktree was recreated, and the agent may have continued in it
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
	if replaced && work.Setup != "" {
		if err := w.switchUse(ctx, task, work); err != nil {
			return result, err
		}
	}
	if replaced {
		// A Failure is ignored here, because Check will run into it too.
		if _, err := w.runSetup(ctx, task, work); err != nil {
			return result, err
		}
	}
	result.MovedFiles = w.MovedFiles
	w.MovedFiles = nil
	if release {
		err = w.detach(ctx, result.Head)
		w.DetachedAt = result.Head
		w.IsReleased = true
	}
	return result, errors.Join(err, w.saveNotes())
}

// Preview returns the change that CommitWork would commit. It changes nothing.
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
	w.scratchIndex = filepath.Join(dir, "index") // a private index, because Preview does not take the lock
	w.TaskStart = task.Start
	collected, err := w.collectWork(ctx, base)
	if err != nil {
		return Change{}, err
	}
	return w.mergeOtherHeads(ctx, collected, base)
}

// branchResult returns what is committed on a task's branch. The result has no Head if the branch
// does not exist.
func (r *Repo) branchResult(ctx context.Context, task Task, base string) (result CommitResult, err error) {
	head, err := r.Tip(ctx, task.Branch)
	if err != nil || head == "" {
		return result, err
	}
	result.Change, err = r.findChange(ctx, task.Start, head, base)
	return result, err
}

// saveWork commits all the work in a worktree: on its task's branch, or on a new branch if it has
// no task. Afterwards the scratch index matches the worktree's files.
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

// commitWork commits all of the task's work on its branch, and checks the branch out. replaced is
// true if that changed the files in the worktree.
func (w *worktree) commitWork(ctx context.Context, base string) (result CommitResult, replaced bool, err error) {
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
	var restored []LeftOut
	if result.Head, restored, err = w.restoreStashes(ctx, result.Change); err != nil {
		return result, false, err
	}
	w.recordExcluded(collected.snapshot.excluded, w.Branch)
	w.TaskStart = result.Start
	leftInGit, err := w.workLeftInGit(ctx, result.Change, collected.head)
	if err != nil {
		return result, false, err
	}
	result.LeftOut = slices.Concat(w.leftOut(), leftInGit, restored)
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

// updateAgentIndex makes the agent's index match the collected commit.
func (w *worktree) updateAgentIndex(ctx context.Context, collected collectedWork) error {
	if collected.tree != collected.snapshot.tree {
		return w.git.Run(ctx, "reset", "-q")
	}
	// Copying the scratch index spares git from reading every file again.
	next := w.gitPath("crux-index-next")
	if err := copyIndex(w.scratchIndex, next); err != nil {
		return err
	}
	return os.Rename(next, w.gitPath("index"))
}
