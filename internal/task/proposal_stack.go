package task

import (
	"cmp"

	"crux/internal/store"
	"crux/internal/task/worktree"
)

// targetOf returns the branch that a task's work is to be merged into next.
func targetOf(t *store.Task) string { return cmp.Or(t.Progress.Proposal.Target, t.Base) }

// baseRef returns the base that a task builds on, as package worktree names it.
func baseRef(t *store.Task) string {
	if t.ByPR {
		return worktree.RemoteBase(targetOf(t))
	}
	return t.Base
}
