package supervisor

import (
	"context"

	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// relocateWorktrees moves the worktrees to their root, before any agent is started in one.
func (s *supervisor) relocateWorktrees(team []types.AgentConfig) error {
	wanted := hasWorktrees(team)
	if !wanted && !worktree.HasWorktrees(s.host.Project) {
		return nil
	}
	repo, err := s.tasks.openRepo(context.Background())
	if err != nil {
		if wanted {
			return err
		}
		return nil // the team needs no git
	}
	warnings, err := repo.Relocate(context.Background(), s.config.Work)
	for _, warning := range warnings {
		s.notify(types.CauseOther, "", warning.Error())
	}
	return err
}
