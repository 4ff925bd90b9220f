package task

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"crux/internal/store"
	"crux/pkg/types"
)

// A task's dependencies are the ids in its After, and then its parts. A plan can have thousands of tasks in any order, so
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

// taskGraph is what tasks would wait for after a change: by id, those that each comes after, and its parent.
type taskGraph struct {
	after  map[string][]string
	parent map[string]string
}

func (b *Board) graph() taskGraph {
	g := taskGraph{after: map[string][]string{}, parent: map[string]string{}}
	for _, t := range b.tasks {
		g.after[t.ID] = t.After
		if t.Parent != "" {
			g.parent[t.ID] = t.Parent
		}
	}
	return g
}

// findCycle is the function findCycle, in which a task also waits for its parts.
func (g taskGraph) findCycle(planned []types.PlannedTask) string {
	waitsFor := maps.Clone(g.after)
	parts := slices.Sorted(maps.Keys(g.parent))
	for _, id := range parts {
		waitsFor[id] = g.beforeOwnWork(id)
	}
	for _, id := range parts {
		waitsFor[g.parent[id]] = append(slices.Clip(waitsFor[g.parent[id]]), id)
	}
	return findCycle(planned, waitsFor)
}

// beforeOwnWork returns the tasks that must be merged before a task starts. Of a task that it is a
// part of, it needs only the own change.
func (g taskGraph) beforeOwnWork(id string) (before []string) {
	for _, dependency := range g.after[id] {
		if g.isPartOf(id, dependency) {
			before = append(before, g.beforeOwnWork(dependency)...)
		} else {
			before = append(before, dependency)
		}
	}
	return before
}

func (g taskGraph) isPartOf(id, whole string) bool {
	parent := g.parent[id]
	return parent != "" && (parent == whole || g.isPartOf(parent, whole))
}

// checkDependencies reports whether a queued task has the work that it comes after. If not, it says so in the task's wait.
func (b *Board) checkDependencies(t *store.Task) bool {
	if b.goesByPR(t) {
		return b.restack(t)
	}
	unmerged := b.describeUnmergedDependencies(t)
	if unmerged != "" {
		b.setWait(t, &types.WaitsFor{Cause: types.WaitDependency, Text: "waits for " + unmerged})
	}
	return unmerged == ""
}

// describeUnmergedDependencies lists the dependencies that a task still waits for, or returns "".
func (b *Board) describeUnmergedDependencies(t *store.Task) string {
	var named []string
	more := 0
	for _, id := range t.Dependencies(b.public) {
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

// markStranded marks the waiting tasks that depend, directly or not, on one that has ended unmerged.
func (b *Board) markStranded() {
	seen := make([]bool, len(b.tasks)+1)
	var isBlocking func(id string) bool
	isBlocking = func(id string) bool {
		t := b.byID[id]
		if t.Progress.Step != stepQueued && !t.AwaitsParts {
			return t.Status.HasEndedUnmerged()
		}
		if seen[t.Progress.Seq] {
			return t.Stranded
		}
		seen[t.Progress.Seq] = true
		isStranded := slices.ContainsFunc(t.Dependencies(b.public), isBlocking)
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
