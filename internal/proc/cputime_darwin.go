package proc

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Now returns the time on the clock by which the system records a process's start.
func Now() int64 { return time.Now().UnixNano() }

// cpuTime returns the processor time of a process, and of the children that it has waited for.
// It makes the call behind libproc's proc_pid_rusage, which would need cgo.
func cpuTime(pid int) (own, children time.Duration) {
	const (
		usageOf  = 9 // PROC_INFO_CALL_PIDRUSAGE
		version1 = 1 // RUSAGE_INFO_V1
	)
	var info struct { // rusage_info_v1
		_                      [16]byte
		user, system           uint64
		_                      [8]uint64
		childUser, childSystem uint64
		_                      [4]uint64
	}
	_, _, errno := syscall.Syscall6(procInfo, usageOf, uintptr(pid), version1, 0, uintptr(unsafe.Pointer(&info)), 0)
	if errno != 0 {
		return 0, 0 // it has gone
	}
	return fromTicks(info.user + info.system), fromTicks(info.childUser + info.childSystem)
}

// fromTicks converts a time of the Mach clock, whose ticks are nanoseconds only on Intel.
func fromTicks(ticks uint64) time.Duration {
	perSecond, err := unix.SysctlUint64("hw.tbfrequency")
	if err != nil || perSecond == 0 {
		return time.Duration(ticks)
	}
	return time.Duration(float64(ticks) / float64(perSecond) * float64(time.Second))
}
