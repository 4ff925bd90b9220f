package proc

import (
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// tick is the unit of the times in /proc, whatever the kernel's own.
const tick = 10 * time.Millisecond

// Now returns the time on the clock by which the system records a process's start.
func Now() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // every kernel that Go supports has this clock
	return now.Nano() / int64(tick)
}

// cpuTime returns the processor time of a process, and of the children that it has waited for.
func cpuTime(pid int) (own, children time.Duration) {
	fields := stat(strconv.Itoa(pid))
	if len(fields) < 15 {
		return 0, 0 // it has gone
	}
	read := func(field int) time.Duration {
		ticks, _ := strconv.Atoi(fields[field])
		return time.Duration(ticks) * tick
	}
	const utime, stime, cutime, cstime = 11, 12, 13, 14
	return read(utime) + read(stime), read(cutime) + read(cstime)
}
