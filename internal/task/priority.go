package task

import (
	"cmp"
	"maps"
	"slices"

	"crux/internal/store"
	"crux/pkg/types"
)

// byUrgency returns open tasks in the order in which they get agents, reviewers and files. Work that is
// under way comes first: it is nearly done, and others may wait for its files. The rest go by priority, then
// those that have started, since their branches only fall further behind the base, and then the oldest.
func (b *Board) byUrgency(tasks []*store.Task) []*store.Task {
	if len(tasks) < 2 {
		return slices.Clone(tasks)
	}
	type rank struct {
		isUnderWay, hasStarted bool
		priority               int
	}
	// A long plan has few ranks, so it is cheaper to sort those than the tasks.
	priorities := b.inheritedPriorities()
	byRank := map[rank][]*store.Task{}
	for _, t := range tasks {
		r := rank{isUnderWay: isUnderWay(t), hasStarted: t.Branch != "", priority: priorities[t.Progress.Seq]}
		byRank[r] = append(byRank[r], t)
	}
	ranks := slices.SortedFunc(maps.Keys(byRank), func(x, y rank) int {
		return cmp.Or(trueFirst(x.isUnderWay, y.isUnderWay), cmp.Compare(y.priority, x.priority), trueFirst(x.hasStarted, y.hasStarted))
	})
	ordered := make([]*store.Task, 0, len(tasks))
	for _, r := range ranks {
		ordered = append(ordered, byRank[r]...)
	}
	return ordered
}

func trueFirst(x, y bool) int {
	switch {
	case x == y:
		return 0
	case x:
		return -1
	}
	return 1
}

// isUnderWay reports whether an open task has not stopped since it got an agent. It may be in the queue
// all the same, as after a conflict or for a hand-over.
func isUnderWay(t *store.Task) bool { return t.Status != types.TaskWaiting || t.NextAgent != "" }

// inheritedPriorities returns, by Seq, the highest priority among each task and all that wait for it.
func (b *Board) inheritedPriorities() []int {
	priorities := make([]int, len(b.tasks)+1)
	if !slices.ContainsFunc(b.open, func(t *store.Task) bool { return t.Priority != 0 }) {
		return priorities
	}
	isSet := make([]bool, len(priorities))
	var passOn func(t *store.Task, priority int)
	passOn = func(t *store.Task, priority int) {
		if isSet[t.Progress.Seq] || t.Status.HasEnded() {
			return
		}
		isSet[t.Progress.Seq] = true
		priorities[t.Progress.Seq] = priority
		if t.Stranded { // nothing that comes before it would let it start
			return
		}
		for _, ids := range [][]string{t.Dependencies(b.public), t.Parts} {
			for _, id := range ids {
				passOn(b.byID[id], priority)
			}
		}
	}
	highestFirst := slices.Clone(b.open)
	slices.SortFunc(highestFirst, func(x, y *store.Task) int { return cmp.Compare(y.Priority, x.Priority) })
	for _, t := range highestFirst {
		passOn(t, t.Priority)
	}
	return priorities
}
