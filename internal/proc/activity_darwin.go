package proc

import "golang.org/x/sys/unix"

func foregroundGroup(pid int) int {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return max(int(info.Eproc.Tpgid), 0)
}

// activity is Unknown, as macOS tells only a debugger what a process waits for.
func activity(int, string, Terminal) (_ Activity, timer bool) { return Unknown, false }
