package plan

import (
	"context"
	"slices"

	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Reverted is a merged task whose work is no longer in its base.
type Reverted struct {
	ID, Base string
	// IsPlanned is true if the plan has the task, and so does it again. Otherwise the plan only comes after it.
	IsPlanned bool
}

// LocateMerged asks git where the work is of each merged task that a plan names. The supervisor does the
// same when it gets the plan; this lets a command say so beforehand. It stores nothing.
func LocateMerged(ctx context.Context, cfg *config.Config, planned []types.PlannedTask, known []types.Task) ([]task.WorkLocation, error) {
	named := task.NamedIDs(planned)
	if !slices.ContainsFunc(known, func(t types.Task) bool { return named[t.ID] && (t.Commit != "" || len(t.Parts) > 0) }) {
		return nil, nil
	}
	// Only the store has the commit that was checked.
	stored, err := task.ReadStored(project.Project(cfg.Root))
	if err != nil {
		return nil, err
	}
	knownByID := types.TasksByID(known)
	stored = slices.DeleteFunc(stored, func(t store.Task) bool { return knownByID[t.ID] == nil })
	repo, err := worktree.Open(ctx, project.Project(cfg.Root))
	if err != nil {
		return nil, err
	}
	locations, err := task.Locate(ctx, repo, cfg.Work.Base, task.MergedTasksIn(stored, planned))
	if err != nil {
		return nil, err
	}
	return locations, task.CheckDependencies(ctx, repo, cfg.Work.Base, stored, planned, locations)
}

// MarkReverted updates the statuses in known from what LocateMerged found, and returns the reverted tasks.
func MarkReverted(planned []types.PlannedTask, known []types.Task, locations []task.WorkLocation) (reverted []Reverted) {
	knownByID := types.TasksByID(known)
	isPlanned := map[string]bool{}
	for _, p := range planned {
		isPlanned[p.ID] = true
	}
	for _, location := range locations {
		t := knownByID[location.ID]
		if location.IsMissing || !t.AwaitsParts {
			t.Status = location.Status()
		}
		if location.IsMissing {
			reverted = append(reverted, Reverted{ID: location.ID, Base: location.Base, IsPlanned: t.IsWithin(isPlanned, knownByID)})
		}
	}
	return reverted
}
