package task

import (
	"context"

	"crux/internal/link"
	"crux/internal/store"
	"crux/internal/worktree"
)

// Diff shows what a task has committed, at any point of its way. peer is its node, if it has one.
func Diff(ctx context.Context, repo *worktree.Repo, peer Peer, t store.Task) (string, error) {
	if t.Commit != "" {
		// The commit is another's if the base had the change already.
		if diff, err := repo.Show(ctx, t.Commit, trailer+t.ID); err != nil || diff != "" {
			return diff, err
		}
	}
	if t.Branch == "" {
		return "", nil
	}
	// What has passed is the hub's branch. Before that, the agent may have committed more.
	if peer != nil && t.Status != store.TaskPassed && t.Status != store.TaskMerged {
		if diff := diffOnNode(ctx, repo, peer, t); diff != nil {
			return string(*diff), nil
		}
	}
	return repo.Diff(ctx, t.Base, t.Branch)
}

// diffOnNode returns nil if the node cannot say. The hub then shows what it got last.
func diffOnNode(ctx context.Context, repo *worktree.Repo, peer Peer, t store.Task) *[]byte {
	l, err := peer.Link()
	if err != nil {
		return nil
	}
	head, _ := repo.Unmerged(ctx, t.Branch)
	diff, _ := link.Diff.Do(ctx, l, link.Branch{Base: t.Base, Name: t.Branch, Head: head})
	return diff
}
