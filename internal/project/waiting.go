package project

import (
	"errors"
	"os"
	"syscall"
)

// An agent that waits for its team has not stalled. The process that waits for it says so with a shared lock on
// the agent's state folder. That ends with the process, and needs no right to write, which a sandbox withholds.

// MarkAgentWaiting records that an agent waits for its team, until done is called.
func (p Project) MarkAgentWaiting(agent string) (done func()) {
	dir, err := os.Open(p.State("agents", Key(agent)))
	if err != nil {
		return func() {} // the wait then counts as silence
	}
	_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_SH) // likewise
	return func() { _ = dir.Close() }
}

// IsAgentWaiting reports whether any process has marked the agent as waiting.
func (p Project) IsAgentWaiting(agent string) bool {
	dir, err := os.Open(p.State("agents", Key(agent)))
	if err != nil {
		return false
	}
	defer dir.Close()
	return errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
