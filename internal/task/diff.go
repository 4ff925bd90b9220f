package task

import (
	"context"

	"crux/internal/store"
	"crux/internal/worktree"
)

// Diff shows what a task has committed, at any point of its way.
func Diff(ctx context.Context, repo *worktree.Repo, t store.Task) (string, error) {
	if t.Commit != "" {
		// The commit is another's if the base had the change already.
		if diff, err := repo.Show(ctx, t.Commit, trailer+t.ID); err != nil || diff != "" {
			return diff, err
		}
	}
	if t.Branch == "" {
		return "", nil
	}
	return repo.Diff(ctx, t.Base, t.Branch)
}
