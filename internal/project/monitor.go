package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"crux/internal/fileutil"
)

// A monitor is the process that starts a supervisor or a node again after a crash (see package daemon).
// It does that only while its file is in place. The file is in RunningDir, so whatever stops a team
// also dismisses its monitor, and so does moving or deleting the project.

func (p Project) monitorFile() string { return filepath.Join(p.RunningDir(), "monitor") }

func (p Project) failureFile() string { return p.State("failure") }

// MonitorLock makes a process the monitor of a project.
type MonitorLock struct{ file *os.File }

// LockMonitor makes this process the project's monitor, in place of any other.
func (p Project) LockMonitor() (*MonitorLock, error) {
	_ = os.Mkdir(p.RunningDir(), 0o700) // if it is missing, the next step says so
	path := p.monitorFile()
	if err := os.RemoveAll(path); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	// This waits only for a client that is testing the lock.
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// The process id is only informative, so a full disk need not prevent the lock.
	_, _ = fmt.Fprintln(file, os.Getpid())
	return &MonitorLock{file}, nil
}

// IsDismissed reports whether the monitor's file has been removed, moved or replaced.
func (l *MonitorLock) IsDismissed() bool {
	locked, lockedErr := l.file.Stat()
	found, foundErr := os.Stat(l.file.Name())
	return lockedErr != nil || foundErr != nil || !os.SameFile(locked, found)
}

// Close releases the lock.
func (l *MonitorLock) Close() error { return l.file.Close() }

// Monitor reports whether the project has a monitor. pid is 0 if its id could not be stored.
func (p Project) Monitor() (pid int, found bool) {
	file, err := os.Open(p.monitorFile())
	if err != nil {
		return 0, false
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return 0, false
	}
	_, _ = fmt.Fscan(file, &pid)
	return pid, true
}

// HasMonitor reports whether the project's supervisor or node comes back after a crash.
func (p Project) HasMonitor() bool {
	_, found := p.Monitor()
	return found
}

// DismissMonitor makes sure that no restart follows. The monitor ends as soon as it has no child.
func (p Project) DismissMonitor() {
	_ = os.Remove(p.monitorFile()) // there may be none
}

// Failure returns why the project's supervisor or node has ended for good in the background, or "".
func (p Project) Failure() string {
	data, _ := fileutil.ReadSettings(p.failureFile())
	return strings.TrimSpace(string(data))
}

// SetFailure stores what Failure returns, until ClearFailure.
func (p Project) SetFailure(text string) {
	_ = os.WriteFile(p.failureFile(), []byte(text+"\n"), 0o600) // the log says the same
}

// ClearFailure forgets a failure, once a person has started or stopped the team.
func (p Project) ClearFailure() {
	_ = os.Remove(p.failureFile()) // there may be none
}

// Daemon names the process that runs the project's agents: "supervisor" or "node".
func (p Project) Daemon() string {
	if fileutil.Exists(p.MembershipFile()) {
		return "node"
	}
	return "supervisor"
}

// StartCommand returns the command that starts the project's supervisor or node in the background.
func (p Project) StartCommand() string {
	if fileutil.Exists(p.MembershipFile()) {
		return "crux node join --background"
	}
	return "crux up"
}
