package proc

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// ProcessorTime returns what a family's living processes, apart from its root, have
// used, with those that they have waited for. Only a difference of two readings means anything.
func (f Family) ProcessorTime() time.Duration {
	var used time.Duration
	for _, pid := range f.Members() {
		if pid != f.Root {
			used += cpuTime(pid)
		}
	}
	return used
}

// Members lists a family's living processes, as far as they can be seen.
func (f Family) Members() []int {
	members, _ := f.members(map[int]int64{})
	return members
}

// Family selects processes: Root with its descendants and its session, and all
// whose mark starts with Mark. Either may be left out. Ids are reused, so give a
// Root only if it was seen alive a moment ago.
type Family struct {
	Root int
	Mark string
	// Alone leaves out Root's descendants and session.
	Alone bool
}

func (f Family) members(known map[int]int64) ([]int, error) {
	all, err := livingProcesses()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	children := map[int][]process{}
	marked := func(mark string) bool { return strings.HasPrefix(mark, f.Mark) }
	var queue []process
	for _, p := range all {
		if !f.Alone {
			children[p.parent] = append(children[p.parent], p)
		}
		started, seen := known[p.pid]
		if seen && started == p.started || f.Root > 1 && (p.pid == f.Root || p.session == f.Root && !f.Alone) ||
			f.Mark != "" && slices.ContainsFunc(p.marks(), marked) {
			queue = append(queue, p)
		}
	}
	var members []int
	visited := map[int]bool{os.Getpid(): true} // the caller may have inherited a mark
	for ; len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; !visited[p.pid] {
			visited[p.pid] = true
			known[p.pid] = p.started
			members = append(members, p.pid)
			queue = append(queue, children[p.pid]...)
		}
	}
	return members, nil
}
