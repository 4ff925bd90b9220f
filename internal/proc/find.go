package proc

import (
	"bytes"
	"cmp"
	"net"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// HasName reports whether a process runs a program with this file name.
func HasName(pid int, name string) bool {
	return name != "" && shortName(pid) == name[:min(len(name), nameLimit)]
}

// Daemons lists, oldest first, the user's processes that lead a session and have
// exactly these arguments in a row.
func Daemons(arguments ...string) (pids []int) {
	wanted := []byte("\x00" + strings.Join(arguments, "\x00") + "\x00")
	// This runs at every start of a team, so the cheapest test comes first. After an error the list is empty.
	found, _ := processes(func(pid int) bool {
		session, _ := unix.Getsid(pid)
		return session == pid && bytes.Contains(commandLine(pid), wanted)
	})
	isFound := map[int]bool{}
	for _, p := range found {
		isFound[p.pid] = true
	}
	// A daemon's child looks the same until it has started its own program.
	found = slices.DeleteFunc(found, func(p process) bool { return isFound[p.parent] })
	slices.SortFunc(found, func(a, b process) int { return cmp.Compare(a.started, b.started) })
	for _, p := range found {
		pids = append(pids, p.pid)
	}
	return pids
}

// ListenerPID returns the id of the process that listens on a Unix socket.
func ListenerPID(socket string) (pid int, err error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	if failed := raw.Control(func(fd uintptr) { pid, err = peerPID(int(fd)) }); failed != nil {
		return 0, failed
	}
	return pid, err
}
