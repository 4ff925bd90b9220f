package proc

import (
	"strconv"
	"time"
)

// tick is the unit of the times in /proc, whatever the kernel's own.
const tick = 10 * time.Millisecond

func cpuTime(pid int) (used time.Duration) {
	fields := stat(strconv.Itoa(pid))
	if len(fields) < 15 {
		return 0 // it has gone
	}
	for _, field := range fields[11:15] { // utime, stime, cutime and cstime
		ticks, _ := strconv.Atoi(field)
		used += time.Duration(ticks) * tick
	}
	return used
}
