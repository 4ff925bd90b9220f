package proc

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Members lists a family's living processes, as far as they can be seen.
func (f Family) Members() []int {
	members, _ := f.members(map[int]int64{})
	return members
}

// Named reports whether a process runs a program with this file name.
func Named(pid int, name string) bool {
	return name != "" && shortName(pid) == name[:min(len(name), nameLimit)]
}

// Daemons lists, oldest first, the user's processes that lead a session and have
// exactly these arguments in a row.
func Daemons(arguments ...string) (pids []int) {
	wanted := []byte("\x00" + strings.Join(arguments, "\x00") + "\x00")
	// Every start of a team looks, so the cheapest test comes first. An error finds none.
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
