package setup

import (
	"errors"
	"os"
	"sync"
	"time"

	"crux/internal/proc"
	"crux/internal/runner"
	"crux/internal/runner/local"
	"crux/internal/runner/pane"
	"crux/internal/tmux"
)

// TempHost runs agents in a temporary project, with the same runner as a team.
type TempHost struct{ pane.Host }

// NewTempHost returns a host whose project's name includes purpose. From now on, Remove also ends what this
// process starts without a mark of its own.
func NewTempHost(purpose string) (TempHost, error) {
	executable, err := proc.Executable()
	if err != nil {
		return TempHost{}, err
	}
	p, err := NewTempProject(purpose)
	if err != nil {
		return TempHost{}, err
	}
	// With this variable, Remove finds even a tmux server that does not listen yet.
	if err := os.Setenv(proc.MarkVariable, p.MarkPrefix()+"tmux"); err != nil {
		return TempHost{}, errors.Join(err, RemoveTempProject(p))
	}
	return TempHost{pane.Host{Project: p, Tmux: tmux.NewServer(p.TmuxSocket(), purpose), Executable: executable, Starting: &sync.Map{}}}, nil
}

// Remove ends the host's processes, and deletes its project.
func (h TempHost) Remove() error {
	h.Tmux.Close()
	return errors.Join(os.Unsetenv(proc.MarkVariable), RemoveTempProject(h.Project))
}

// TempRunner is the runner of an agent on a TempHost.
type TempRunner struct {
	runner.Runner
	// Events has a buffer, which lets the runner continue while its caller waits for Inspect.
	Events chan runner.Event
	server *tmux.Server
}

// Start launches an agent.
func (h TempHost) Start(spec runner.Spec) (*TempRunner, error) {
	r := &TempRunner{Events: make(chan runner.Event, 256), server: h.Tmux}
	started, err := pane.Start(h.Host, spec, nil, func(events ...runner.Event) {
		for _, event := range events {
			r.Events <- event
		}
	})
	r.Runner = started
	return r, err
}

// End returns once the runner has ended. TempHost.Remove reports any process that is left.
func (r *TempRunner) End(reason string) {
	r.Stop(reason)
	stuck := time.AfterFunc(local.StopTimeout, r.server.Close)
	defer stuck.Stop()
	for event := range r.Events {
		if _, stopped := event.(runner.Stopped); stopped {
			return
		}
	}
}
