package worktree

import (
	"context"
	"strings"

	"crux/pkg/types"
)

// elsewhere returns the work that a task's agent has put away in git, and not brought
// back: stashes, and branches of its own that it has left.
func (t *tree) elsewhere(ctx context.Context, change Change, head string) ([]LeftOut, error) {
	var all []LeftOut
	add := func(name, reason string) {
		all = append(all, LeftOut{LeftOut: types.LeftOut{Path: name, Reason: reason}, Tell: true})
	}
	for _, stash := range t.repo.stashes() {
		if t.isOwn(stash) {
			add(stash.Commit[:12], "a stash")
		}
	}
	// The worktree's log of HEAD says which branches the agent went to from the task's.
	left := map[string]bool{}
	for _, move := range readLog(t.file("logs/HEAD")) {
		branch, ok := strings.CutPrefix(move.action, "checkout: moving from "+t.Branch+" to ")
		if !ok || left[branch] || IsBranch(branch) {
			continue
		}
		left[branch] = true
		own, err := t.ownCommits(ctx, heads+branch, change.Start, change.Head, head)
		if err != nil {
			return nil, err
		}
		if len(own) > 0 {
			add(branch, "a branch that it has left")
		}
	}
	return all, nil
}

// isOwn reports a stash that was made on the task's branch.
func (t *tree) isOwn(stash stashEntry) bool {
	return strings.HasPrefix(stash.Message, "WIP on "+t.Branch+": ") || strings.HasPrefix(stash.Message, "On "+t.Branch+": ")
}

// Yielded returns those of a task's files that were in conflict, and are now as the base has them.
func (r *Repo) Yielded(ctx context.Context, change Change, contested []string) (all []LeftOut, err error) {
	if len(contested) == 0 {
		return nil, nil
	}
	changes, err := r.git.changes(ctx, change.Start, change.Head)
	for _, path := range contested {
		if _, changed := changes[path]; !changed {
			all = append(all, LeftOut{LeftOut: types.LeftOut{Path: path, Reason: "the task's side of a conflict"}, Tell: true})
		}
	}
	return all, err
}
