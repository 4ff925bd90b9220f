package proc

import (
	"slices"
	"time"
)

// CPUTime returns the processor time of the commands that a family has started since a time from Now: that of its
// newer processes, and of the children that any member has waited for. What older members use themselves does
// not count, nor does a browser under its keeper. Only the difference of two readings is meaningful.
func (f Family) CPUTime(since int64) (used time.Duration) {
	started := map[int]int64{}
	members, _ := f.members(started) // after an error there are none
	kept := childrenOfKeepers(members)
	for _, pid := range members {
		if slices.Contains(kept, pid) {
			continue
		}
		own, children := cpuTime(pid)
		used += children
		if pid != f.Root && started[pid] >= since {
			used += own
		}
	}
	return used
}
