package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"

	"crux/pkg/types"
)

// workLeftInGit returns the work that a task's agent has put away in git, and not brought
// back: stashes, and branches of its own that it has left.
func (w *worktree) workLeftInGit(ctx context.Context, change Change, head string) ([]LeftOut, error) {
	var all []LeftOut
	add := func(name, reason string) {
		all = append(all, LeftOut{LeftOut: types.LeftOut{Path: name, Reason: reason}, Tell: true})
	}
	for _, stash := range w.repo.stashes() {
		if w.isTaskStash(stash) {
			add(stash.Commit[:12], "a stash")
		}
	}
	// The worktree's log of HEAD says which branches the agent went to from the task's.
	left := map[string]bool{}
	for _, move := range readReflog(w.gitPath("logs/HEAD")) {
		branch, ok := strings.CutPrefix(move.action, "checkout: moving from "+w.Branch+" to ")
		if !ok || left[branch] || IsBranch(branch) {
			continue
		}
		left[branch] = true
		own, err := w.commitsMadeHere(ctx, heads+branch, change.Start, change.Head, head)
		if err != nil {
			return nil, err
		}
		if len(own) > 0 {
			add(branch, "a branch that it has left")
		}
	}
	return all, nil
}

// Yielded returns those of a task's files that were in conflict, and are now as the base has them.
func (r *Repo) Yielded(ctx context.Context, change Change, conflicts []string) (all []LeftOut, err error) {
	if len(conflicts) == 0 {
		return nil, nil
	}
	changes, err := r.git.DiffTrees(ctx, change.Start, change.Head)
	for _, path := range conflicts {
		if _, changed := changes[path]; !changed {
			all = append(all, LeftOut{LeftOut: types.LeftOut{Path: path, Reason: "the task's side of a conflict"}, Tell: true})
		}
	}
	return all, err
}

// LeftOut is something that a task's agent has made, and its change does not have.
type LeftOut struct {
	types.LeftOut
	// Tell says that the agent should hear of it, in case the task needs it.
	Tell bool `json:"Tell"`
	// Blocks says that the task cannot be merged while it is there.
	Blocks bool `json:"Blocks"`
}

// leftOut returns what is loose of the worktree's task.
func (w *worktree) leftOut() (all []LeftOut) {
	for _, path := range slices.Sorted(maps.Keys(w.Excluded)) {
		entry := w.Excluded[path]
		if entry.Branch != w.Branch || entry.Reason == notExcluded {
			continue
		}
		all = append(all, LeftOut{
			LeftOut: types.LeftOut{Path: path, Reason: string(entry.Reason)},
			// Each build changes an ignored folder of its output, and once is enough to ask.
			Tell:   entry.Reason != excludedCache && (entry.Reason != excludedIgnored || entry.IsNew),
			Blocks: entry.Reason == excludedInSubmodule,
		})
	}
	return all
}
