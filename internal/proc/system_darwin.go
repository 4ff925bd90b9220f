package proc

import (
	"encoding/binary"
	"os"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// UTF8Locale is a locale that every installation of this system has.
const UTF8Locale = "UTF-8"

const (
	getTermios     = unix.TIOCGETA
	countUnread    = 0x4004667f // FIONREAD
	canonicalLimit = 1023
	zombie         = 5 // SZOMB
	procInfo = 336 // SYS_proc_info
)

var inhibitCommand = []string{"caffeinate", "-i"}

// BootID identifies this boot of the machine. It is "" if the system does not say.
func BootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// NotificationCommand returns the command that shows a desktop notification.
func NotificationCommand(title, text string) []string {
const display = "display notification (item 2 of given) with title (item 1 of given)"
return []string{"osascript", "-e", "on run given", "-e", display, "-e", "end run", title, text}
}

// processes lists the user's living processes whose ids are wanted.
func processes(wanted func(pid int) bool) ([]process, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var all []process
	for _, info := range infos {
		if info.Proc.P_stat == zombie || !wanted(int(info.Proc.P_pid)) {
			continue
		}
		p := process{pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), started: info.Proc.P_starttime.Nano()}
		p.session, _ = unix.Getsid(p.pid)
		all = append(all, p)
	}
	return all, err
}

// environment returns a process's arguments and variables, each ended by a zero byte.
func environment(pid int) []byte {
	both, _ := unix.SysctlRaw("kern.procargs2", pid)
	return both
}

// commandLine returns a process's arguments, each ended by a zero byte, among other things.
func commandLine(pid int) []byte { return environment(pid) }

// openPath returns the path of the file that a process has on a descriptor, or "". It makes
// the call behind libproc's proc_pidfdinfo, which would need cgo.
func openPath(pid, descriptor int) string {
	const (
		descriptorOf  = 3   // PROC_INFO_CALL_PIDFDINFO
		vnodeWithPath = 2   // PROC_PIDFDVNODEPATHINFO
	)
	var info struct { // vnode_fdinfowithpath
		_    [24 + 152]byte // proc_fileinfo and vnode_info
		path [1024]byte
	}
	_, _, errno := syscall.Syscall6(procInfo, descriptorOf, uintptr(pid), vnodeWithPath, uintptr(descriptor),
uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	if errno != 0 {
		return ""
	}
	return unix.ByteSliceToString(info.path[:])
}

func peerPID(fd int) (int, error) {
	return unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
}

// nameLimit is how much of a program's name the kernel keeps.
const nameLimit = 16

func shortName(pid int) string {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ""
	}
	return unix.ByteSliceToString(info.Proc.P_comm[:])
}

// Arguments returns a process's program and its arguments, or nil.
func Arguments(pid int) []string {
	// They follow their count and the program's path, and the variables follow them.
	const countSize = 4
	raw := commandLine(pid)
	if len(raw) < countSize {
		return nil
	}
	count := int(binary.NativeEndian.Uint32(raw))
	words := strings.FieldsFunc(string(raw[countSize:]), func(r rune) bool { return r == 0 })
	if len(words) == 0 {
		return nil
	}
	return words[1:min(1+count, len(words))]
}
