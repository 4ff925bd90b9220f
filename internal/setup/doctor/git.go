package doctor

import (
	"context"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/task/upstream"
	"crux/internal/task/worktree"
)

// openBase opens the repository and finds the base branch, as `crux up` does for a team with
// worktrees. A team that is running, or has crashed, keeps the base that it started with.
func openBase(ctx context.Context, cfg *config.Config) (*worktree.Repo, string, error) {
	p := project.Project(cfg.Root)
	repo, err := worktree.Open(ctx, p)
	if err != nil {
		return nil, "", err
	}
	applied, err := config.RestoreApplied(p.State(config.AppliedFile), cfg.Root, pluginloader.Adapters())
	if err != nil {
		return nil, "", err
	}
	if applied == nil || applied.Base == "" || applied.Work.Base != cfg.Work.Base {
		base, err := repo.Base(ctx, cfg.Work.Base)
		return repo, base, err
	}
	base, err := repo.CurrentBase(ctx, applied.Base)
	return repo, base, err
}

func checkGit(ctx context.Context, cfg *config.Config) []Finding {
	if !hasWorkers(cfg) {
		return nil
	}
	repo, base, err := openBase(ctx, cfg)
	if err != nil {
		return []Finding{gitFailure(err)}
	}
	findings := []Finding{okFinding("git", "tasks start from the branch %s, and are merged into it", base)}
	if cfg.Work.Merge == config.MergePR {
		findings = []Finding{okFinding("git", "tasks start from %s/%s, and become pull requests", cfg.Work.Forge.Remote, base)}
		findings = append(findings, checkForge(ctx, repo, cfg, base)...)
	}
	if note := upstream.Note(ctx, cfg, base, upstream.Now); note != "" {
		findings = append(findings, findingFromText("upstream", Warning, note, ""))
	}
	return findings
}

func gitFailure(err error) Finding {
	return findingFromText("git", Failure, err.Error(), "repair the repository, so that `git status` works in the project")
}
