package plan

import (
	"context"
	"slices"

	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/task"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// CheckBases refuses a plan that names a missing branch, as the supervisor would once the team is up.
func CheckBases(ctx context.Context, cfg *config.Config, planned []types.PlannedTask, known []types.Task) error {
	if !slices.ContainsFunc(planned, func(p types.PlannedTask) bool { return p.Base != "" }) {
		return nil
	}
	repo, err := worktree.Open(ctx, project.Project(cfg.Root))
	if err != nil {
		return err
	}
	byID := types.TasksByID(known)
	isMerged := func(id string) bool { return byID[id] != nil && byID[id].Status == types.TaskMerged }
	return task.CheckBases(ctx, repo, cfg.Work, planned, isMerged)
}
