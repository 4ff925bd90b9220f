package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"crux/internal/config"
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
	t, err := r.take(ctx, folder(task.Agent), work.Base)
	if err != nil {
		return Sealed{}, err
	}
	defer t.unlock()
	if t.Branch != "" && t.Branch != task.Branch {
		return r.branchAsSealed(ctx, task, work.Base)
	}
	if err := t.mayHave(ctx, task.Branch); err != nil {
		return Sealed{}, err
	}
	if t.Branch == "" { // it was made anew, and the agent may have gone on in it
		for i := range t.Aside {
			t.Aside[i].Branch = task.Branch
		}
	}
	t.Branch = task.Branch
	t.From = task.Start
	t.Released = false
	sealed, replaced, err := t.commitWork(ctx, work.Base)
	if err != nil {
		return sealed, err
	}
	if sealed.OnBase, err = t.ownCommitsOn(ctx, work.Base, task.Start); err != nil {
		return sealed, err
	}
	if replaced {
		if _, err := t.runSetup(ctx, task, work); err != nil { // if the set-up fails, so will the check
			return sealed, err
		}
	}
	sealed.Aside = t.Aside
	t.Aside = nil
	if release {
		err = t.detach(ctx, sealed.Head)
		t.Start = sealed.Head
		t.Released = true
	}
	return sealed, errors.Join(err, t.note())
}

// Preview returns the change that Seal would, and changes nothing.
func (r *Repo) Preview(ctx context.Context, task Task, base string) (Change, error) {
	t, whole := r.at(folder(task.Agent))
	if !whole || t.Branch != task.Branch || t.Released || t.Undo != "" || !exists(t.git.dir) {
		sealed, err := r.branchAsSealed(ctx, task, base)
		return sealed.Change, err
	}
	dir, remove, err := r.scratchDir()
	if err != nil {
		return Change{}, err
	}
	defer remove()
	t.scratchIndex = filepath.Join(dir, "index") // since it does not wait for the lock
	t.From = task.Start
	all, err := t.gather(ctx, base)
	if err != nil {
		return Change{}, err
	}
	return t.joinLines(ctx, all, base)
}

// branchAsSealed has no Head for a branch that is not made yet, or has been removed.
func (r *Repo) branchAsSealed(ctx context.Context, task Task, base string) (sealed Sealed, err error) {
	head, err := r.Tip(ctx, task.Branch)
	if err == nil && head != "" {
		sealed.Change, err = r.changeOf(ctx, task.Start, head, base)
	}
	return sealed, err
}

// save puts all the work in a worktree on a branch: its task's, or else a new one.
// The last snapshot is then that of the worktree's files.
func (t *tree) save(ctx context.Context, base string) error {
	if t.Branch != "" && !t.Released && t.mayHave(ctx, t.Branch) == nil {
		_, _, err := t.commitWork(ctx, base)
		return err
	}
	all, err := t.gather(ctx, base)
	if err != nil {
		return err
	}
	t.attribute(all.files.loose, noTask)
	taken, err := t.git.find(ctx, takenRefs+t.name)
	if err != nil {
		return err
	}
	for _, commit := range []string{all.Head, taken} {
		if commit == "" || commit == t.Start {
			continue
		}
		if err := t.repo.shelve(ctx, t.name, commit); err != nil {
			return err
		}
	}
	return t.dropTaken(ctx, taken)
}

// commitWork moves the task's branch to all of its work, and checks it out. It reports
// whether that took other files than those that were there.
func (t *tree) commitWork(ctx context.Context, base string) (sealed Sealed, replaced bool, err error) {
	all, err := t.gather(ctx, base)
	if err != nil {
		return sealed, false, err
	}
	if sealed.Change, err = t.joinLines(ctx, all, base); err != nil {
		return sealed, false, err
	}
	if sealed.Head != all.Head && all.tip != "" && all.head != "" {
		if has, _ := t.git.contains(ctx, all.head, all.tip); !has {
			sealed.Rejoined = all.tip
		}
	}
	var returned []LeftOut
	if sealed.Head, returned, err = t.returnStashes(ctx, sealed.Change); err != nil {
		return sealed, false, err
	}
	t.attribute(all.files.loose, t.Branch)
	t.From = sealed.Start
	elsewhere, err := t.elsewhere(ctx, sealed.Change, all.head)
	if err != nil {
		return sealed, false, err
	}
	sealed.LeftOut = slices.Concat(t.leftOut(), elsewhere, returned)
	replaced = sealed.Head != all.Head
	if replaced {
		err = t.switchTo(ctx, t.Branch, sealed.Head)
		err = cmp.Or(err, copyIndex(t.file("index"), t.scratchIndex))
	} else {
		err = cmp.Or(t.attach(ctx, sealed.Head, all.tip), t.dropOperation(), t.stage(ctx, all))
	}
	if err != nil {
		return sealed, replaced, err
	}
	return sealed, replaced, errors.Join(t.dropTaken(ctx, all.taken), t.note())
}

// stage makes the agent's index that of the gathered commit.
func (t *tree) stage(ctx context.Context, all gathered) error {
	if all.tree != all.files.tree {
		return t.git.do(ctx, "reset", "-q")
	}
	// This saves git a look at every file.
	next := t.file("crux-index-next")
	if err := copyIndex(t.scratchIndex, next); err != nil {
		return err
	}
	return os.Rename(next, t.file("index"))
}
