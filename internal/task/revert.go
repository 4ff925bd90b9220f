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

// The user can revert a merged task at any time. So crux checks that the work is still in the base before
// it relies on it: when the task is added again or retried, and when a new task depends on it.

// WorkLocation says whether the work of a merged task is still in its base.
type WorkLocation struct {
	ID, Commit string
	// Base is the branch that was searched.
	Base string
	// IsMissing is true if that branch no longer has the work.
	IsMissing bool
}

// Status returns what the task's status should be.
func (w WorkLocation) Status() types.TaskStatus {
	if w.IsMissing {
		return types.TaskReverted
	}
	return types.TaskMerged
}

// NamedIDs returns the ids of a plan's tasks, and of those that they come after.
func NamedIDs(planned []types.PlannedTask) map[string]bool {
	named := map[string]bool{}
	for _, p := range planned {
		named[p.ID] = true
		for _, id := range p.After {
			named[id] = true
		}
	}
	return named
}

// MergedTasksIn returns the tasks that a plan contains or depends on, and their parts, if they were merged once.
func MergedTasksIn(tasks []store.Task, planned []types.PlannedTask) (found []store.Task) {
	named := NamedIDs(planned)
	byID := make(map[string]*types.Task, len(tasks))
	for i := range tasks {
		byID[tasks[i].ID] = &tasks[i].Task
	}
	for _, t := range tasks {
		if t.Commit != "" && t.IsWithin(named, byID) {
			found = append(found, t)
		}
	}
	return found
}

// Locate looks for the work of merged tasks, each in its own base. If that branch has been deleted, as
// happens once it is merged itself, Locate looks in the team's base.
func Locate(ctx context.Context, repo *worktree.Repo, teamBase string, tasks []store.Task) (found []WorkLocation, err error) {
	byBase := map[string][]store.Task{}
	for _, t := range tasks {
		byBase[BaseRef(&t)] = append(byBase[BaseRef(&t)], t)
	}
	for taskBase, tasks := range byBase {
		base, err := repo.CurrentBase(ctx, taskBase)
		if _, isDeleted := errors.AsType[*worktree.MissingBaseError](err); isDeleted {
			base, err = repo.CurrentBase(ctx, teamBase)
		}
		if err != nil {
			return nil, err
		}
		missing, err := missingFrom(ctx, repo, base, tasks)
		if err != nil {
			return nil, err
		}
		sorted := slices.Sorted(slices.Values(missing))
		for _, t := range tasks {
			_, isMissing := slices.BinarySearch(sorted, t.ID)
			found = append(found, WorkLocation{ID: t.ID, Commit: t.Commit, Base: worktree.BranchOf(base), IsMissing: isMissing})
		}
	}
	slices.SortFunc(found, func(a, b WorkLocation) int { return cmp.Compare(a.ID, b.ID) })
	return found, nil
}

// missingFrom returns the ids of the tasks whose work a base lacks. Work that a revert has taken out is missing
// for as long as the base has that revert, whatever its commit says.
func missingFrom(ctx context.Context, repo *worktree.Repo, base string, tasks []store.Task) ([]string, error) {
	var landed []worktree.MergedTask
	var reverted []string
	isUndone := map[store.MergedRevert]bool{}
	for _, t := range tasks {
		by := t.Progress.RevertedBy
		if _, isKnown := isUndone[by]; by.ID != "" && !isKnown {
			revert := worktree.MergedTask{ID: by.ID, Commit: by.Commit, Head: by.Head, CreatedAt: by.Created}
			missing, err := repo.MissingTasks(ctx, base, []worktree.MergedTask{revert})
			if err != nil {
				return nil, fmt.Errorf("look for task %s in %s: %w", by.ID, base, err)
			}
			isUndone[by] = len(missing) > 0
		}
		if by.ID != "" && !isUndone[by] {
			reverted = append(reverted, t.ID)
		} else {
			landed = append(landed, mergedTask(t))
		}
	}
	missing, err := repo.MissingTasks(ctx, base, landed)
	if err != nil {
		return nil, fmt.Errorf("look for the merged tasks in %s: %w", base, err)
	}
	return append(missing, reverted...), nil
}

func mergedTask(t store.Task) worktree.MergedTask {
	return worktree.MergedTask{ID: t.ID, Commit: t.Commit, Head: t.Progress.HeadCommit, CreatedAt: t.Created}
}

// CheckDependencies refuses a new task whose dependency was merged into another branch, and is missing from
// the team's base, unless it names its base. found is what Locate has returned.
func CheckDependencies(
	ctx context.Context, repo *worktree.Repo, teamBase string, tasks []store.Task, planned []types.PlannedTask, found []WorkLocation,
) error {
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
	newTasks := slices.DeleteFunc(slices.Clone(planned), func(p types.PlannedTask) bool { return known[p.ID] || p.Base != "" })
	needed := slices.DeleteFunc(MergedTasksIn(tasks, newTasks), func(t store.Task) bool { return otherBases[t.ID] == "" })
	missing, err := missingFrom(ctx, repo, base, needed)
	if err != nil || len(missing) == 0 {
		return err
	}
	return types.Invalidf("the work of task %s is in %s, but new tasks start from %s, which lacks it; merge it there first. "+
		"Or, for the task after it, %s", missing[0], otherBases[missing[0]], base, nameBaseAdvice(otherBases[missing[0]], base))
}

// ApplyLocations marks tasks as reverted, or as merged again, from what Locate has found. It skips a task
// that has changed since.
func (b *Board) ApplyLocations(found []WorkLocation) {
	for _, w := range found {
		t := b.byID[w.ID]
		switch {
		case t == nil || t.Commit != w.Commit:
		case w.IsMissing && isOwnWorkMerged(t):
			if !t.Progress.Options.HasOwnBase { // it is never done again in another branch than the one that was named
				t.Base = w.Base
			}
			t.Progress.IsLeftToParts = false
			b.move(t, stepNone, types.TaskReverted, fmt.Sprintf("its work, merged as %.10s, is no longer in %s", t.Commit, w.Base))
			b.reopenAncestors(t)
		case !w.IsMissing && !isOwnWorkMerged(t):
			b.finishOwnWork(t)
		}
	}
}

// resetProgress forgets the work of a reverted task, so that it gets a new branch and a new conversation.
func resetProgress(t *store.Task) {
	p := t.Progress
	t.Progress = store.Progress{
		Seq: p.Seq, Key: p.Key, StepCount: p.StepCount, AgentRetries: p.AgentRetries, EarlierMerges: p.EarlierMerges,
		IsManualMerge: p.IsManualMerge, WorktreeSeq: p.WorktreeSeq, Node: p.Node, Uses: p.Uses,
		Options: p.Options, Revert: p.Revert,
	}
	t.Branch = ""
	t.Commit = ""
	t.ByPR = false
	t.PR = ""
	t.StackedOn = ""
	t.Summary = ""
	t.Reviewer = ""
	t.LeftOut = []types.LeftOut{}
	t.Risks = []types.Risk{}
	t.OldTests = nil
	t.OutOfScope = nil
}
