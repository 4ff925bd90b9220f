package doctor

import (
	"context"
	"slices"

	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/worktree"
	"crux/pkg/types"
)

// openBase asks git what `crux up` asks it for a team with worktrees.
func openBase(ctx context.Context, cfg *config.Config) (*worktree.Repo, string, error) {
	repo, err := worktree.Open(ctx, project.Project(cfg.Root))
	if err != nil {
		return nil, "", err
	}
	base, err := repo.Base(ctx, cfg.Work.Base)
	return repo, base, err
}

func checkGit(ctx context.Context, cfg *config.Config) []Finding {
	if !slices.ContainsFunc(cfg.Agents, func(agent types.AgentConfig) bool { return agent.Worktree }) {
		return nil
	}
	_, base, err := openBase(ctx, cfg)
	if err != nil {
		return []Finding{gitFault(err)}
	}
	return []Finding{fine("git", "tasks start from the branch %s, and land there", base)}
}

func gitFault(err error) Finding {
	return fault("git", Failure, err.Error(), "repair the repository, so that `git status` works in the project")
}
