package plan

import (
	"fmt"
	"slices"

	"crux/internal/task"
	"crux/pkg/types"
)

// Again says what --again does with a plan. The supervisor decides that again when it gets the plan.
type Again struct {
	// IsNewPass is true if all of the plan's tasks start from the beginning.
	IsNewPass bool
	// Note says why they do not, or is "".
	Note string
}

// AgainFor returns what --again does with a plan, given the existing tasks.
func AgainFor(planned []types.PlannedTask, known []types.Task) Again {
	pass := task.PassFor(planned, known, true)
	switch {
	case pass.IsNew:
		return Again{IsNewPass: true}
	case pass.Unfinished != "":
		status := types.TasksByID(known)[pass.Unfinished].Status
		return Again{Note: fmt.Sprintf("the plan has not finished (%s: %s), so it goes on, and nothing merged is done anew",
			pass.Unfinished, status)}
	}
	return Again{Note: "the last run with --again was cut off, so this one finishes it; the next does the plan anew"}
}

// Binding returns the existing tasks that the plan has to take as they are.
func (a Again) Binding(planned []types.PlannedTask, known []types.Task) []types.Task {
	if !a.IsNewPass {
		return known
	}
	isPlanned := map[string]bool{}
	for _, p := range planned {
		isPlanned[p.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(known), func(t types.Task) bool { return isPlanned[t.ID] })
}

// Order returns the rows of --dry-run for a checked plan, which may be done anew.
func (a Again) Order(planned []types.PlannedTask, known []types.Task) []OrderedTask {
	order := orderOf(planned, a.Binding(planned, known))
	knownByID := types.TasksByID(known)
	for i, row := range order {
		if existing := knownByID[row.ID]; existing != nil && a.IsNewPass {
			order[i].Status = existing.Status
			order[i].IsAgain = true
		}
	}
	return order
}
