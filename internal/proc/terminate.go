// Package proc finds and ends processes, reads a terminal's mode, and holds the rest of what crux
// needs from the operating system. What differs between systems is in the _linux and _darwin files.
//
// Start with Family (family.go), which selects processes, and Terminate, which ends them.
package proc

import (
	"fmt"
	"slices"
	"syscall"
	"time"
)

// gracePeriod is how long a process may take to end by itself.
const gracePeriod = 2 * time.Second

// maxKills is how many times, a tenth of a second apart, Terminate kills a process before it gives up.
// It is a count and not a timeout, since one round can take any time on an overloaded machine.
const maxKills = 80

// Terminate signals a family to end, kills what is left after a grace period, and
// returns once all of it is gone.
func Terminate(family Family) error {
	known := map[int]int64{} // orphans lose their parent, but stay in the family
	return terminate(func() ([]int, error) { return family.members(known) })
}

// terminate ends the processes that list returns, until it returns none.
func terminate(list func() ([]int, error)) error {
	isSignalled := map[int]bool{}
	var signalledAt time.Time
	kills := 0
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		members, err := list()
		if err != nil || len(members) == 0 {
			return err
		}
		if signalledAt.IsZero() {
			signalledAt = time.Now()
		} else if time.Since(signalledAt) > gracePeriod {
			kills++
		}
		if kills > maxKills {
			return fmt.Errorf("processes %v do not end, even when killed", members)
		}
		leftToKeepers := childrenOfKeepers(members)
		for _, pid := range members {
			if kills > 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			} else if !isSignalled[pid] && !slices.Contains(leftToKeepers, pid) {
				isSignalled[pid] = true
				// Shells ignore SIGTERM, and a stopped process acts on neither.
				for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGCONT} {
					_ = syscall.Kill(pid, signal)
				}
			}
		}
		time.Sleep(pause)
	}
}

// WaitForExit returns once a process has ended by itself, or fails after timeout.
func WaitForExit(pid int, timeout time.Duration) error {
	family := Family{Root: pid, RootOnly: true}
	for start := time.Now(); time.Since(start) < timeout; time.Sleep(5 * time.Millisecond) {
		members, err := family.members(map[int]int64{})
		if err != nil || len(members) == 0 {
			return err
		}
	}
	return fmt.Errorf("process %d has not ended", pid)
}
