// Package proc finds and ends processes, and reads a terminal's mode. What
// differs between systems is in one small file for each.
package proc

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

// grace is how long a process may take to end by itself.
const grace = 2 * time.Second

// maxKills is how many times, a tenth of a second apart, a process is killed before End
// gives up. It is a count, as an overloaded machine can take any time over one round.
const maxKills = 80

// Family selects processes: Root with its descendants and its session, and all
// whose mark starts with Mark. Either may be left out. Ids are reused, so give a
// Root only if it was seen alive a moment ago.
type Family struct {
	Root int
	Mark string
	// Alone leaves out Root's descendants and session.
	Alone bool
}

// End asks a family to end, kills what is left after a grace period, and
// returns once all of it is gone.
func End(family Family) error {
	known := map[int]int64{} // orphans lose their parent, but stay in the family
	asked := map[int]bool{}
	var askedAt time.Time
	for pause, kills := 2*time.Millisecond, 0; ; pause = min(2*pause, 100*time.Millisecond) {
		members, err := family.members(known)
		if err != nil || len(members) == 0 {
			return err
		}
		if askedAt.IsZero() {
			askedAt = time.Now()
		} else if time.Since(askedAt) > grace {
			kills++
		}
		if kills > maxKills {
			return fmt.Errorf("processes %v do not end, even when killed", members)
		}
		spared := kept(members)
		for _, pid := range members {
			if kills > 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			} else if !asked[pid] && !slices.Contains(spared, pid) {
				asked[pid] = true
				// Shells ignore SIGTERM, and a stopped process acts on neither.
				for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGCONT} {
					_ = syscall.Kill(pid, signal)
				}
			}
		}
		time.Sleep(pause)
	}
}

func (f Family) members(known map[int]int64) ([]int, error) {
	all, err := living()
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

// Await returns once a process has ended by itself.
func Await(pid int, patience time.Duration) error {
	for start := time.Now(); time.Since(start) < patience; time.Sleep(5 * time.Millisecond) {
		if members, err := (Family{Root: pid, Alone: true}).members(map[int]int64{}); err != nil || len(members) == 0 {
			return err
		}
	}
	return fmt.Errorf("process %d has not ended", pid)
}

// Listener returns the id of the process that listens on a Unix socket.
func Listener(socket string) (pid int, err error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	if failed := raw.Control(func(fd uintptr) { pid, err = peer(int(fd)) }); failed != nil {
		return 0, failed
	}
	return pid, err
}
