package project

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// Supervisor returns the id of the other process that holds the project's lock, or 0.
func (p Project) Supervisor() (pid int) {
	file, err := os.Open(p.State(lockFile))
	if err != nil {
		return 0
	}
	defer file.Close()
	// Trying the lock could keep a new supervisor from it, so that comes last.
	if _, err := fmt.Fscan(file, &pid); err != nil || pid <= 0 || pid == os.Getpid() || syscall.Kill(pid, 0) != nil {
		return 0
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return 0
	}
	return pid
}
