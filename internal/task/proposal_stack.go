package task

import (
	"cmp"
	"slices"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Under `merge: pr`, a task need not wait until a task that it comes after is merged. It is stacked on that one,
// its parent here: it builds on the parent's remote branch, and its pull request is aimed at that.

// targetOf returns the branch that a task's work is to be merged into next.
func targetOf(t *store.Task) string { return cmp.Or(t.Progress.Proposal.Target, t.Base) }

// BaseRef returns the base that a task builds on, as package worktree names it.
func BaseRef(t *store.Task) string {
	if t.ByPR {
		return worktree.RemoteBase(targetOf(t))
	}
	return t.Base
}

// neededWork returns the tasks whose own changes a task builds on, merged or not. A part also needs what its whole does.
func (b *Board) neededWork(t *store.Task) (needed []*store.Task) {
	wholes := t.Ancestors(b.public)
	ids := t.After
	for _, whole := range wholes {
		ids = slices.Concat(ids, whole.After)
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		dependency := b.byID[id]
		needed = append(needed, dependency)
		if !slices.Contains(wholes, &dependency.Task) {
			needed = append(needed, b.descendants(dependency)...)
		}
	}
	return needed
}

// stackUnder returns a task's parent, then that one's, and so on.
func (b *Board) stackUnder(t *store.Task) (stack []*store.Task) {
	for t = b.byID[t.StackedOn]; t != nil && !isOwnWorkMerged(t) && !slices.Contains(stack, t); t = b.byID[t.StackedOn] {
		stack = append(stack, t)
	}
	return stack
}

// unmergedParents returns the needed work that is not merged, except for what another part of it is stacked on.
func (b *Board) unmergedParents(t *store.Task) []*store.Task {
	parents := slices.DeleteFunc(b.neededWork(t), isOwnWorkMerged)
	for i := range parents {
		for parents[i].Progress.Proposal.IsInParent {
			parents[i] = b.byID[parents[i].StackedOn]
		}
	}
	if len(parents) < 2 {
		return parents
	}
	isIncluded := map[*store.Task]bool{}
	for _, parent := range parents {
		for _, under := range b.stackUnder(parent) {
			isIncluded[under] = true
		}
	}
	return slices.DeleteFunc(parents, func(parent *store.Task) bool {
		isRepeat := isIncluded[parent]
		isIncluded[parent] = true
		return isRepeat
	})
}

// canStack reports whether a task can build on parent now. One that has begun to do so goes on while the parent is mended.
func canStack(t, parent *store.Task) bool {
	p := parent.Progress.Proposal
	isSteady := p.IsOpen && p.Number != 0 && !p.IsClosing && !p.NeedsUpdate && !isPushStep(parent.Progress.Step)
	return isSteady && parent.Base == t.Base && (isProposed(parent) || t.StackedOn == parent.ID && hasStarted(t))
}

// restack decides what a task builds on. If it has to wait, restack says why, and returns false.
func (b *Board) restack(t *store.Task) bool {
	parents := b.unmergedParents(t)
	switch {
	case len(parents) == 0:
		t.StackedOn = ""
		t.Progress.Proposal.Target = ""
		return true
	case len(parents) == 1 && canStack(t, parents[0]):
		t.StackedOn = parents[0].ID
		t.Progress.Proposal.Target = parents[0].Progress.Proposal.Remote.Name
		return true
	}
	if w := stackWait(t, parents); w.Person {
		b.waitForPerson(t, w)
	} else {
		b.setWait(t, &w)
	}
	return false
}

// stackWait says why a task cannot build on its unmerged parents.
func stackWait(t *store.Task, parents []*store.Task) types.WaitsFor {
	var named, pulls []string
	for _, parent := range parents {
		named = append(named, parent.ID+" ("+string(parent.Status)+")")
		if isProposed(parent) && !parent.Progress.Proposal.NeedsUpdate {
			pulls = append(pulls, parent.PR)
		}
	}
	w := types.WaitsFor{Cause: types.WaitDependency, Text: "waits for " + listIDs(named)}
	first := parents[0]
	switch {
	case len(pulls) == len(parents):
		w.Person = true
		w.Advice = "it goes on once " + listIDs(pulls) + " is merged"
		if len(pulls) > 1 {
			w.Advice = "it can be stacked on only one, so it goes on once all but one of these are merged: " + listIDs(pulls)
		}
	case t.Progress.Step != stepQueued && (first.Status.HasEndedUnmerged() || first.NeedsPerson): // in the queue, it inherits that
		w.Person = true
		w.Command = first.NextCommand()
		w.Advice = "it builds on " + first.ID + ", so that must go on first"
	}
	return w
}

// hasLostParent reports whether the pull request that a task is stacked on has been merged.
func (b *Board) hasLostParent(t *store.Task) bool {
	parent := b.byID[t.StackedOn]
	return parent != nil && (isOwnWorkMerged(parent) || parent.Progress.Proposal.IsInParent)
}

// isBehindParent reports whether a proposed task's parent has been merged or pushed since the task's last push.
func (b *Board) isBehindParent(t *store.Task) bool {
	parent := b.byID[t.StackedOn]
	if parent == nil {
		return false
	}
	remote := parent.Progress.Proposal.Remote
	return b.hasLostParent(t) || remote.Head != t.Progress.Proposal.ParentHead || remote.Name != targetOf(t)
}

// mergedCommits returns the commits with which the work that a task needs was merged.
func (b *Board) mergedCommits(t *store.Task) (commits []string) {
	for _, needed := range b.neededWork(t) {
		if isOwnWorkMerged(needed) && needed.Commit != "" {
			commits = append(commits, needed.Commit)
		}
	}
	return commits
}

// updateStack has a task wait while those under it are moved onto the base, which has work that it needs.
func (b *Board) updateStack(t *store.Task) {
	for _, under := range b.stackUnder(t) {
		under.Progress.Proposal.NeedsUpdate = true
		b.team.Save(under)
	}
	b.move(t, stepQueued, types.TaskWaiting, "")
}
