package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/environ"
	"crux/internal/project"
	"crux/internal/task/forge/access"
	"crux/internal/task/upstream"
	"crux/pkg/types"
)

// noteBeforeWork says what would make the work of some tasks, or with none that of the team, less useful. It stops nothing.
func (a *app) noteBeforeWork(ctx context.Context, freshness upstream.Freshness, planned ...types.PlannedTask) {
	if os.Getenv(project.TokenVariable) != "" { // an agent could mend none of it
		return
	}
	cfg, err := a.appliedConfig()
	if err != nil || !slices.ContainsFunc(cfg.Agents, func(agent types.AgentConfig) bool { return agent.Worktree }) {
		return
	}
	if cfg.Work.Merge == config.MergePR {
		if problem := forgeProblem(ctx, cfg); problem != "" {
			printNote("no pull request can be opened yet: %s", problem)
		}
	}
	var bases []string
	for _, task := range planned {
		bases = append(bases, cmp.Or(task.Base, cfg.Work.Base))
	}
	if len(planned) == 0 {
		bases = []string{cfg.Work.Base}
	}
	slices.Sort(bases)
	for _, base := range slices.Compact(bases) {
		if note := upstream.Note(ctx, cfg, base, freshness); note != "" {
			printNote("%s", note)
		}
	}
}

// forgeProblem says what the team's supervisor lacks to reach the forge, or would lack if this process started it.
func forgeProblem(ctx context.Context, cfg *config.Config) string {
	client := api.NewClient(project.Project(cfg.Root))
	client.IsImpatient = true
	check, err := api.CheckForge.Do(ctx, client, api.None{})
	if !errors.Is(err, api.ErrNoSupervisor) {
		return check.Problem
	}
	if err := access.Check(ctx, cfg.Root, cfg.Work.Forge, environ.All()); err != nil {
		return err.Error()
	}
	return ""
}
