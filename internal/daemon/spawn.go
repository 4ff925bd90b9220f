// Package daemon runs a supervisor or a node in the background, and starts it again after a crash.
//
// Spawn starts a monitor (monitor.go), which starts the real command as its child, and waits for it.
// The child tells the monitor through a Link (link.go) once it has started. Only from then on is its
// end a crash, and only while the monitor has not been dismissed (see project.MonitorLock).
// backoff.go decides when a restart is due, and when to give up.
package daemon

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"crux/internal/proc"
	"crux/internal/project"
)

const (
	// ExitLocked is the exit status of a child whose project has a supervisor or a node already.
	ExitLocked = 75
	maxLogSize = 4 << 20
)

// Spawn runs crux with args in the background, under a monitor. Both write to the project's log.
// If the monitor ends, the channel gets the reason.
func Spawn(p project.Project, args ...string) (<-chan error, error) {
	executable, err := proc.Executable()
	if err = errors.Join(err, p.PrepareState()); err != nil {
		return nil, err
	}
	if info, err := os.Stat(p.LogFile()); err == nil && info.Size() > maxLogSize {
		_ = os.Rename(p.LogFile(), p.LogFile()+".old") // a long log is no reason not to start
	}
	log, err := os.OpenFile(p.LogFile(), os.O_CREATE|os.O_APPEND|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	start, _ := log.Seek(0, io.SeekEnd)
	cmd := exec.Command(executable, append([]string{"monitor", "--"}, args...)...)
	cmd.Dir = "/"
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// If it inherited the mark of another team's agent, it would be ended along with that agent.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, proc.MarkVariable+"=") })
	proc.CloseMarkOnExec()
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	exited := make(chan error, 1)
	go func() {
		defer log.Close()
		_ = cmd.Wait() // its state says how it ended
		output, _ := io.ReadAll(io.NewSectionReader(log, start, 4<<10))
		if cmd.ProcessState.ExitCode() == ExitLocked {
			exited <- fmt.Errorf("%w, but does not answer; end the process named in %s; its agents keep running",
				project.ErrLocked, p.State("lock"))
		} else {
			reason := strings.TrimPrefix(strings.TrimSpace(string(output)), "crux: ")
			exited <- fmt.Errorf("the %s did not start (%s): %s", p.Daemon(), cmd.ProcessState, reason)
		}
	}()
	return exited, nil
}
