package proc

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Family selects processes by their ancestor, by their mark (mark.go), or by both.
type Family struct {
	// Root selects a process with its descendants and its session. Ids are reused,
	// so give one only if its process was seen alive a moment ago.
	Root int
	// Mark selects every process whose mark starts with it.
	Mark string
	// RootOnly leaves out Root's descendants and session.
	RootOnly bool
}

// Members lists a family's living processes, as far as they can be seen.
func (f Family) Members() []int {
	members, _ := f.members(map[int]int64{})
	return members
}

// selects reports whether a process is in the family by itself, and not only as a descendant.
func (f Family) selects(p process) bool {
	if f.Root > 1 && (p.pid == f.Root || p.session == f.Root && !f.RootOnly) {
		return true
	}
	return f.Mark != "" && slices.ContainsFunc(p.marks(), func(mark string) bool { return strings.HasPrefix(mark, f.Mark) })
}

// members lists the family's living processes. known maps the members of earlier calls to their
// start times. They count as members still, and the new ones are added.
func (f Family) members(known map[int]int64) (pids []int, err error) {
	members, err := f.processes(known)
	for _, p := range members {
		pids = append(pids, p.pid)
	}
	return pids, err
}

// processes is members, with all that is known of each process.
func (f Family) processes(known map[int]int64) ([]process, error) {
	all, err := livingProcesses()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	children := map[int][]process{}
	var queue []process
	for _, p := range all {
		if !f.RootOnly {
			children[p.parent] = append(children[p.parent], p)
		}
		started, seen := known[p.pid]
		if seen && started == p.started || f.selects(p) {
			queue = append(queue, p)
		}
	}
	var members []process
	visited := map[int]bool{os.Getpid(): true} // the caller may have inherited a mark
	for ; len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; !visited[p.pid] {
			visited[p.pid] = true
			known[p.pid] = p.started
			members = append(members, p)
			queue = append(queue, children[p.pid]...)
		}
	}
	return members, nil
}
