package worktree

import (
	"context"
	"fmt"
	"path/filepath"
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
	for _, stash := range readLog(filepath.Join(t.repo.common, "logs", "refs", "stash")) {
		if strings.HasPrefix(stash.action, "WIP on "+t.Branch+": ") || strings.HasPrefix(stash.action, "On "+t.Branch+": ") {
			add(fmt.Sprintf("%.12s", stash.new), "a stash")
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
