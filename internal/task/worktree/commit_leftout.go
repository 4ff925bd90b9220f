package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"

	"crux/pkg/types"
)

// workLeftInGit returns the work that a task's agent stored in git and did not bring back: its
// stashes, and the branches that it committed on and then left.
func (w *worktree) workLeftInGit(ctx context.Context, change Change, head string) ([]LeftOut, error) {
	var all []LeftOut
	add := func(name, reason string) {
		all = append(all, LeftOut{LeftOut: types.LeftOut{Path: name, Reason: reason}, ShouldTellAgent: true})
	}
	for _, stash := range w.repo.stashes() {
		if w.isTaskStash(stash) {
			add(stash.Commit[:12], "a stash")
		}
	}
	// The reflog of HEAD shows which branches the agent switched to from the task's branch.
	left := map[string]bool{}
	for _, move := range readReflog(w.gitPath("logs/HEAD")) {
		branch, ok := strings.CutPrefix(move.action, "checkout: moving from "+w.Branch+" to ")
		if !ok || left[branch] || IsTaskBranch(branch) {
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

// DroppedInConflicts returns those files in conflicts that the change no longer touches. The
// conflict was resolved in favour of the base there.
func (r *Repo) DroppedInConflicts(ctx context.Context, change Change, conflicts []string) (all []LeftOut, err error) {
	if len(conflicts) == 0 {
		return nil, nil
	}
	changes, err := r.git.DiffTrees(ctx, change.Start, change.Head)
	for _, path := range conflicts {
		if _, changed := changes[path]; !changed {
			all = append(all, LeftOut{LeftOut: types.LeftOut{Path: path, Reason: "the task's side of a conflict"}, ShouldTellAgent: true})
		}
	}
	return all, err
}

// LeftOut is something that a task's agent made, but that is not in the task's change.
type LeftOut struct {
	types.LeftOut
	// ShouldTellAgent is true if the agent should be told, in case the task needs it.
	ShouldTellAgent bool `json:"Tell"`
	// BlocksMerge is true if the task cannot be merged until this is resolved.
	BlocksMerge bool `json:"Blocks"`
}

// leftOut returns the excluded paths that belong to the worktree's current task.
func (w *worktree) leftOut() (all []LeftOut) {
	for _, path := range slices.Sorted(maps.Keys(w.Excluded)) {
		entry := w.Excluded[path]
		if entry.Branch != w.Branch || entry.Reason == notExcluded {
			continue
		}
		all = append(all, LeftOut{
			LeftOut: types.LeftOut{Path: path, Reason: string(entry.Reason)},
			// Every build changes its ignored output folder, so only the task that created the
			// folder is told.
			ShouldTellAgent: entry.Reason != excludedCache && (entry.Reason != excludedIgnored || entry.IsNew),
			BlocksMerge:     entry.Reason == excludedInSubmodule,
		})
	}
	return all
}
