package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"crux/pkg/types"
)

// All worktrees share one stash list. If an agent's `git stash` had nothing to save, its
// `git stash pop` takes somebody else's stash. Without this file, that work would vanish from the
// list and be merged as the task's.

// stashEntry is one entry of the stash list.
type stashEntry struct {
	Commit  string `json:"Commit"`
	Message string `json:"Message"`
}

func (r *Repo) stashes() (all []stashEntry) {
	for _, entry := range readReflog(filepath.Join(r.commonDir, "logs", "refs", "stash")) {
		all = append(all, stashEntry{Commit: entry.new, Message: entry.action})
	}
	return all
}

// restoreStashes finds the stashes from before the task that the agent has popped. It takes them
// out of the change, puts them back in the stash list, and returns the new head.
func (w *worktree) restoreStashes(ctx context.Context, change Change) (head string, restored []LeftOut, err error) {
	head = change.Head
	now := w.repo.stashes()
	for _, stash := range w.Stashes {
		if slices.Contains(now, stash) || w.isTaskStash(stash) {
			continue
		}
		without, err := w.withoutStash(ctx, Change{change.Start, head}, stash.Commit)
		if err != nil {
			return "", nil, err
		}
		if without == head { // the stash is not in the change, so its owner has popped it
			continue
		}
		if err := w.git.Run(ctx, "stash", "store", "-m", stash.Message, stash.Commit); err != nil {
			return "", nil, err
		}
		head = without
		reason := "another's stash, which is back in the stash; `git stash apply` takes it, if the task is to"
		restored = append(restored, LeftOut{LeftOut: types.LeftOut{Path: stash.Commit[:12], Reason: reason}, ShouldTellAgent: true})
	}
	return head, restored, nil
}

// withoutStash returns a commit on top of the change that reverts a stash. It returns the change's
// Head if the change does not contain the stash.
func (w *worktree) withoutStash(ctx context.Context, change Change, stash string) (string, error) {
	parts := []Change{{Start: stash + "^", Head: stash}}
	if untracked, _ := w.git.Resolve(ctx, stash+"^3"); untracked != "" {
		emptyTree, err := w.git.Output(ctx, "mktree")
		if err != nil {
			return "", err
		}
		parts = append(parts, Change{Start: emptyTree, Head: untracked})
	}
	head := change.Head
	for _, part := range parts {
		inStart, err := w.repo.containsChange(ctx, change.Start, part)
		if err != nil {
			return "", err
		}
		inHead, err := w.repo.containsChange(ctx, head, part)
		if err != nil {
			return "", err
		}
		if inStart || !inHead {
			continue
		}
		undone, err := w.repo.Apply(ctx, Change{Start: part.Head, Head: part.Start}, head)
		if err != nil {
			return "", err
		}
		if head, err = w.git.CommitTree(ctx, undone.Tree, w.cruxMessage("Take another's stash out"), head); err != nil {
			return "", err
		}
	}
	return head, nil
}

// isTaskStash reports whether a stash was made on the task's branch.
func (w *worktree) isTaskStash(stash stashEntry) bool {
	return strings.HasPrefix(stash.Message, "WIP on "+w.Branch+": ") || strings.HasPrefix(stash.Message, "On "+w.Branch+": ")
}
