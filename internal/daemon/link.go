package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"syscall"
	"time"

	"crux/internal/proc"
	"crux/internal/project"
)

const (
	// linkVariable tells a child that linkDescriptor is a socket to its monitor.
	linkVariable   = "CRUX_MONITORED"
	linkDescriptor = 3
	// linkTimeout keeps a monitor that a person has suspended from holding up its child.
	linkTimeout = 10 * time.Second
)

// Settings is what a process passes on to its successor. They stay in the monitor's memory, since the
// environment holds secrets.
type Settings struct {
	// Environ is the environment of the latest `crux up`, and AllEnviron the variables of every one.
	Environ, AllEnviron []string
	Watch               bool
}

// Restart describes the crash that a process follows.
type Restart struct {
	// Cause says how the last process ended, as in "signal: killed".
	Cause    string
	Settings Settings
}

// report is what a child that has started tells its monitor.
type report struct {
	Project project.Project
	// Executable is a copy of the child's program that no upgrade touches.
	Executable string
	Settings   Settings
}

// Link is a process's connection to its monitor. The zero Link is for a process in the foreground.
type Link struct {
	// Restart is nil at the first start.
	Restart *Restart

	socket  *os.File
	answers *json.Decoder
}

// OpenLink returns this process's Link. Call it once, before the process starts any other.
func OpenLink() (Link, error) {
	if os.Getenv(linkVariable) == "" {
		return Link{}, nil
	}
	_ = os.Unsetenv(linkVariable) // it cannot fail on Unix
	syscall.CloseOnExec(linkDescriptor)
	_ = syscall.SetNonblock(linkDescriptor, true) // deadlines need it
	link := Link{socket: os.NewFile(linkDescriptor, "monitor")}
	link.answers = json.NewDecoder(link.socket)
	if err := link.answers.Decode(&link.Restart); err != nil {
		return Link{}, fmt.Errorf("the monitor has gone: %w", err)
	}
	return link, nil
}

// IsBackground reports whether the process was started by a monitor.
func (l Link) IsBackground() bool { return l.socket != nil }

// CheckWanted fails if this process is a restart that `crux down` has overtaken. The caller holds the
// project's lock, without which no `crux down` can finish.
func (l Link) CheckWanted(p project.Project) error {
	if l.Restart != nil && !p.HasMonitor() {
		return errors.New("not starting again, as the team has been stopped")
	}
	return nil
}

// Started puts this process's monitor, or none, in the place of any earlier one. From then on,
// a crash is followed by a restart with these settings. The caller holds the project's lock.
func (l Link) Started(p project.Project, settings Settings) {
	p.ClearFailure()
	if !l.IsBackground() {
		p.DismissMonitor()
	}
	l.send(report{Project: p, Settings: settings})
}

// Update changes the settings for a restart. It returns once the monitor has them.
func (l Link) Update(p project.Project, settings Settings) {
	l.send(report{Project: p, Settings: settings})
}

func (l Link) send(r report) {
	if !l.IsBackground() {
		return
	}
	r.Executable, _ = proc.Executable() // without one, the monitor runs its own program
	_ = l.socket.SetDeadline(time.Now().Add(linkTimeout))
	err := json.NewEncoder(l.socket).Encode(r)
	if err == nil {
		err = l.answers.Decode(new(struct{}))
	}
	if err != nil {
		log.Printf("the monitor does not answer, so no restart may follow a crash: %v", err)
	}
}
