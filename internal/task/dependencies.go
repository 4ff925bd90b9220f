package task

import (
	"fmt"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// Tasks come after others. A plan can have thousands, in any order, so each walk
// here visits a task once.

// maxTasksNamed is how many tasks a sentence names.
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

// describeUnmergedDependencies describes the tasks that one still waits for, or returns "".
func (b *Board) describeUnmergedDependencies(t *store.Task) string {
	var named []string
	more := 0
	for _, id := range t.After {
		switch before := b.byID[id]; {
		case before.Status == types.TaskMerged:
		case len(named) < maxTasksNamed:
			named = append(named, id+" ("+string(before.Status)+")")
		default:
			more++
		}
	}
	if more > 0 {
		return fmt.Sprint(strings.Join(named, ", "), " and ", more, " more")
	}
	return strings.Join(named, ", ")
}

// markStranded finds the queued tasks that come, however indirectly, after one that has ended unmerged.
func (b *Board) markStranded() {
	seen := make([]bool, len(b.tasks)+1)
	var isBlocking func(id string) bool
	isBlocking = func(id string) bool {
		t := b.byID[id]
		if t.Progress.Step != stepQueued {
			return t.Status.Ended() && t.Status != types.TaskMerged
		}
		if seen[t.Progress.Seq] {
			return t.Stranded
		}
		seen[t.Progress.Seq] = true
		if stranded := slices.ContainsFunc(t.After, isBlocking); stranded != t.Stranded {
			t.Stranded = stranded
			b.setDetail(t, t.Detail)
		}
		return t.Stranded
	}
	for _, t := range b.open {
		isBlocking(t.ID)
	}
}
