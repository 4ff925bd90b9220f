package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// A merged task's work can leave the base at any time. crux looks for it whenever it is
// about to rely on it: when the task is added again, is retried, or has one added after it.

// WorkLocation is what git says of a task that was merged.
type WorkLocation struct {
	ID, Commit string
	// Base is the branch that was searched.
	Base      string
	IsMissing bool
}

// Status returns what the task's status should be.
func (w WorkLocation) Status() types.TaskStatus {
	if w.IsMissing {
		return types.TaskReverted
	}
	return types.TaskMerged
}

// ReliedOn returns the tasks that were merged and that a plan names.
func ReliedOn(tasks []store.Task, planned []types.PlannedTask) (found []store.Task) {
	named := map[string]bool{}
	for _, p := range planned {
		named[p.ID] = true
		for _, id := range p.After {
			named[id] = true
		}
	}
	for _, t := range tasks {
		if named[t.ID] && t.Commit != "" {
			found = append(found, t)
		}
	}
	return found
}

// Locate looks for the work of tasks that were merged, each in its own base. Where that
// has been deleted, as a branch is once it is merged itself, it looks in the team's.
func Locate(ctx context.Context, repo *worktree.Repo, teamBase string, tasks []store.Task) (found []WorkLocation, err error) {
	byBase := map[string][]store.Task{}
	for _, t := range tasks {
		byBase[t.Base] = append(byBase[t.Base], t)
	}
	for own, tasks := range byBase {
		base, err := repo.CurrentBase(ctx, own)
		if _, deleted := errors.AsType[*worktree.BaseGone](err); deleted {
			base, err = repo.CurrentBase(ctx, teamBase)
		}
		if err != nil {
			return nil, err
		}
		absent, err := missingFrom(ctx, repo, base, tasks)
		if err != nil {
			return nil, err
		}
		sorted := slices.Sorted(slices.Values(absent))
		for _, t := range tasks {
			_, isAbsent := slices.BinarySearch(sorted, t.ID)
			found = append(found, WorkLocation{ID: t.ID, Commit: t.Commit, Base: base, IsMissing: isAbsent})
		}
	}
	slices.SortFunc(found, func(a, b WorkLocation) int { return cmp.Compare(a.ID, b.ID) })
	return found, nil
}

func missingFrom(ctx context.Context, repo *worktree.Repo, base string, tasks []store.Task) ([]string, error) {
	var landed []worktree.Landed
	for _, t := range tasks {
		landed = append(landed, worktree.Landed{ID: t.ID, Commit: t.Commit, Head: t.Progress.Head, Added: t.Created})
	}
	absent, err := repo.Absent(ctx, base, landed)
	if err != nil {
		return nil, fmt.Errorf("look for the merged tasks in %s: %w", base, err)
	}
	return absent, nil
}

// CheckAfter refuses a new task that would start without the work of one before it,
// as that went to another branch. found is what Locate has returned.
func CheckAfter(ctx context.Context, repo *worktree.Repo, teamBase string, tasks []store.Task, planned []types.PlannedTask, found []WorkLocation) error {
	base, err := repo.CurrentBase(ctx, teamBase)
	if err != nil {
		return nil // the new tasks will wait for their base, and say so
	}
	otherBases := map[string]string{}
	for _, w := range found {
		if w.Base != base && !w.IsMissing {
			otherBases[w.ID] = w.Base
		}
	}
	if len(otherBases) == 0 {
		return nil
	}
	known := map[string]bool{}
	for _, t := range tasks {
		known[t.ID] = true
	}
	fresh := slices.DeleteFunc(slices.Clone(planned), func(p types.PlannedTask) bool { return known[p.ID] })
	needed := slices.DeleteFunc(ReliedOn(tasks, fresh), func(t store.Task) bool { return otherBases[t.ID] == "" })
	absent, err := missingFrom(ctx, repo, base, needed)
	if err != nil || len(absent) == 0 {
		return err
	}
	return types.Invalidf("the work of task %s is in %s, but new tasks start from %s, which lacks it; merge it there first", absent[0], otherBases[absent[0]], base)
}

// Located takes what Locate has found, of the tasks that have not moved on since.
func (b *Board) Located(found []WorkLocation) {
	for _, w := range found {
		t := b.byID[w.ID]
		switch {
		case t == nil || t.Commit != w.Commit:
		case w.IsMissing && t.Status == types.TaskMerged:
			t.Base = w.Base
			b.move(t, "", types.TaskReverted, fmt.Sprintf("its work, merged as %.10s, is no longer in %s", t.Commit, w.Base))
		case !w.IsMissing && t.Status != types.TaskMerged:
			b.move(t, "", types.TaskMerged, "")
		}
	}
}

// resetProgress forgets the work of a task that was reverted, so that it gets a new branch
// and a new conversation.
func resetProgress(t *store.Task) {
	p := t.Progress
	t.Progress = store.Progress{Seq: p.Seq, Key: p.Key, Steps: p.Steps, Revivals: p.Revivals, Manual: p.Manual, Began: p.Began, Node: p.Node}
	t.Branch = ""
	t.Commit = ""
	t.Summary = ""
	t.Reviewer = ""
	t.LeftOut = t.LeftOut[:0:0]
}
