package main

import (
	"context"
	"os"
	"slices"

	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// markReverted gives the merged tasks that a plan names the status that the supervisor is
// going to find, and says what comes of those whose work is gone. It stores nothing.
func markReverted(ctx context.Context, cfg *config.Config, tasks []types.Task, planned []types.PlannedTask) error {
	if os.Getenv(project.TokenVariable) != "" { // an agent may be on a node, with no repository
		return nil
	}
	byID := types.TasksByID(tasks)
	stored, err := task.ReadStored(project.Project(cfg.Root))
	stored = slices.DeleteFunc(stored, func(t store.Task) bool { return byID[t.ID] == nil })
	merged := task.ReliedOn(stored, planned)
	if err != nil || len(merged) == 0 {
		return err
	}
	repo, err := worktree.Open(ctx, project.Project(cfg.Root))
	if err != nil {
		return err
	}
	found, err := task.Locate(ctx, repo, cfg.Work.Base, merged)
	if err != nil {
		return err
	}
	if err := task.CheckAfter(ctx, repo, cfg.Work.Base, stored, planned, found); err != nil {
		return err
	}
	inPlan := map[string]bool{}
	for _, p := range planned {
		inPlan[p.ID] = true
	}
	for _, w := range found {
		byID[w.ID].Status = w.Status()
		switch {
		case !w.Absent:
		case inPlan[w.ID]:
			printNote("%s was merged, but its work is no longer in %s, so it is to be done anew", w.ID, w.Base)
		default:
			printNote("%s was merged, but its work is no longer in %s; what comes after it waits for `crux task retry %s`", w.ID, w.Base, types.ShellWord(w.ID))
		}
	}
	return nil
}

// noteReverted is markReverted for one task. The supervisor has the last word, so it cannot fail.
func (a *app) noteReverted(ctx context.Context, planned types.PlannedTask) {
	if planned.ID == "" && len(planned.After) == 0 {
		return
	}
	tasks, running, _ := a.readTasks(ctx)
	if cfg, err := a.appliedConfig(); err == nil && running {
		_ = markReverted(ctx, cfg, tasks, []types.PlannedTask{planned})
	}
}
