package plan

import (
	"cmp"
	"slices"

	"crux/pkg/types"
)

// OrderedTask is a row of `crux run --dry-run`.
type OrderedTask struct {
	ID    string   `json:"id"`
	Title string   `json:"title"`
	Text  string   `json:"text"`
	To    string   `json:"to"`
	After []string `json:"after"`
	// Place is nil unless the task is an item of a checklist.
	Place *types.Place `json:"place,omitempty"`
	// Step counts from 1, and tasks with the same one can run at once. It is 0 for a merged or proposed task.
	Step int `json:"step"`
	// Status is "" for a new task.
	Status types.TaskStatus `json:"status"`
	// IsAgain is true if the task exists, and --again does it anew.
	IsAgain bool `json:"again"`
}

// orderOf sorts a checked plan so that each task follows those that it comes after.
func orderOf(planned []types.PlannedTask, known []types.Task) (order []OrderedTask) {
	after := map[string][]string{}
	steps := map[string]int{}
	statuses := map[string]types.TaskStatus{}
	for _, p := range planned {
		after[p.ID] = p.After
	}
	for _, existing := range known {
		statuses[existing.ID] = existing.Status
		// An existing task keeps its dependencies, unless the plan retries it.
		_, isPlanned := after[existing.ID]
		if !isPlanned || !existing.Status.HasEndedUnmerged() {
			after[existing.ID] = existing.After
		}
		if existing.Status == types.TaskMerged || existing.Status == types.TaskProposed {
			steps[existing.ID] = 0
		}
	}
	var stepOf func(id string) int
	stepOf = func(id string) int {
		if _, isKnown := steps[id]; !isKnown {
			steps[id] = 1
			for _, dependency := range after[id] {
				steps[id] = max(steps[id], stepOf(dependency)+1)
			}
		}
		return steps[id]
	}
	for _, p := range planned {
		order = append(order, OrderedTask{
			ID: p.ID, Title: p.Title, Place: p.Place, Text: p.Text, To: p.To, After: append([]string{}, after[p.ID]...),
			Step: stepOf(p.ID), Status: statuses[p.ID],
		})
	}
	slices.SortStableFunc(order, func(a, b OrderedTask) int { return cmp.Compare(a.Step, b.Step) })
	return order
}
