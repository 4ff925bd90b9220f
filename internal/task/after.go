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

// maxNamed is how many tasks a sentence names.
const maxNamed = 10

// findCycle describes a cycle that one of the planned tasks leads to, or returns "".
func findCycle(planned []types.PlannedTask, after map[string][]string) string {
	var path []string
	entered := map[string]bool{}
	left := map[string]bool{}
	var meetsItself func(id string) bool
	meetsItself = func(id string) bool {
		if left[id] {
			return false
		}
		path = append(path, id)
		if entered[id] {
			return true
		}
		entered[id] = true
		if slices.ContainsFunc(after[id], meetsItself) {
			return true
		}
		left[id] = true
		path = path[:len(path)-1]
		return false
	}
	if !slices.ContainsFunc(planned, func(p types.PlannedTask) bool { return meetsItself(p.ID) }) {
		return ""
	}
	cycle := path[slices.Index(path, path[len(path)-1]):]
	if skipped := len(cycle) - maxNamed; skipped > 1 {
		cycle = slices.Replace(cycle, maxNamed-2, len(cycle)-2, fmt.Sprint(skipped, " others"))
	}
	return strings.Join(cycle, " after ")
}

// unmerged describes the tasks that one still waits for, or returns "".
func (b *Board) unmerged(t *store.Task) string {
	var named []string
	more := 0
	for _, id := range t.After {
		switch before := b.byID[id]; {
		case before.Status == types.TaskMerged:
		case len(named) < maxNamed:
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
	var blocks func(id string) bool
	blocks = func(id string) bool {
		t := b.byID[id]
		if t.Progress.Step != queued {
			return t.Status.Ended() && t.Status != types.TaskMerged
		}
		if seen[t.Progress.Seq] {
			return t.Stranded
		}
		seen[t.Progress.Seq] = true
		if stranded := slices.ContainsFunc(t.After, blocks); stranded != t.Stranded {
			t.Stranded = stranded
			b.explain(t, t.Detail)
		}
		return t.Stranded
	}
	for _, t := range b.open {
		blocks(t.ID)
	}
}
