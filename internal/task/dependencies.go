package task

import (
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// A task's dependencies are the ids in its After. A plan can have thousands of tasks in any order, so
// each search here visits a task only once.

// maxTasksNamed is the most task ids that a message lists.
const maxTasksNamed = 10

// findCycle describes a cycle that one of the planned tasks leads to, or returns "".
func findCycle(planned []types.PlannedTask, after map[string][]string) string {
	var path []string
	entered := map[string]bool{}
	finished := map[string]bool{}
	var leadsToCycle func(id string) bool
	leadsToCycle = func(id string) bool {
		if finished[id] {
			return false
		}
		path = append(path, id)
		if entered[id] {
			return true
		}
		entered[id] = true
		if slices.ContainsFunc(after[id], leadsToCycle) {
			return true
		}
		finished[id] = true
		path = path[:len(path)-1]
		return false
	}
	if !slices.ContainsFunc(planned, func(p types.PlannedTask) bool { return leadsToCycle(p.ID) }) {
		return ""
	}
	cycle := path[slices.Index(path, path[len(path)-1]):]
	if skipped := len(cycle) - maxTasksNamed; skipped > 1 {
		cycle = slices.Replace(cycle, maxTasksNamed-2, len(cycle)-2, fmt.Sprint(skipped, " others"))
	}
	return strings.Join(cycle, " after ")
}

// describeUnmergedDependencies lists the dependencies that a task still waits for, or returns "".
func (b *Board) describeUnmergedDependencies(t *store.Task) string {
	var named []string
	more := 0
	for _, id := range t.After {
		dependency := b.byID[id]
		switch {
		case dependency.Status == types.TaskMerged:
		case len(named) < maxTasksNamed:
			named = append(named, id+" ("+string(dependency.Status)+")")
		default:
			more++
		}
	}
	if more > 0 {
		return fmt.Sprint(strings.Join(named, ", "), " and ", more, " more")
	}
	return strings.Join(named, ", ")
}

// markStranded marks the queued tasks that depend, directly or not, on one that has ended unmerged.
func (b *Board) markStranded() {
	seen := make([]bool, len(b.tasks)+1)
	var isBlocking func(id string) bool
	isBlocking = func(id string) bool {
		t := b.byID[id]
		if t.Progress.Step != stepQueued {
			return t.Status.HasEndedUnmerged()
		}
		if seen[t.Progress.Seq] {
			return t.Stranded
		}
		seen[t.Progress.Seq] = true
		isStranded := slices.ContainsFunc(t.After, isBlocking)
		if isStranded != t.Stranded {
			t.Stranded = isStranded
			b.setDetail(t, t.Detail)
		}
		return t.Stranded
	}
	for _, t := range b.open {
		isBlocking(t.ID)
	}
}
