package pane

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"sync"

	"crux/internal/connector/catalog"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/tmux"
)

// Host is what all the runners of a team share on one machine.
type Host struct {
	Project project.Project
	// Origin, if set, is the project whose worktrees and connectors the agents use. A temporary Project has none.
	Origin project.Project
	Tmux   *tmux.Server
	// Executable is the crux binary, which launches agents and records their hooks.
	Executable string
	// Starting maps a plugin whose agents must start one at a time to the runner that
	// is starting one now. It may be nil if there is only one runner.
	Starting *sync.Map
	// Received holds the connectors that a node has received from its hub, if it accepts them.
	Received catalog.HubScripts
}

func (h Host) origin() project.Project { return cmp.Or(h.Origin, h.Project) }

// NewHost returns the host of a project's agents. name is the name of their tmux session.
// From now until Clean, they and this process run a copy of crux that an upgrade does not touch.
func NewHost(p project.Project, name string) (Host, error) {
	executable, err := proc.PinExecutable(p.RunningDir())
	return Host{Project: p, Tmux: tmux.NewServer(p.TmuxSocket(), name), Executable: executable, Starting: &sync.Map{}}, err
}

// Claim makes this process the supervisor or the node of a project.
func Claim(p project.Project) (*project.Lock, error) {
	lock, err := p.Lock()
	if err != nil {
		return nil, err
	}
	if err := lock.Start(func() bool { return !IsRunning(p) }); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// IsRunning reports whether a project's tmux server is alive, or any process of its agents or gates.
func IsRunning(p project.Project) bool {
	return tmux.IsRunning(p.TmuxSocket()) || len(proc.Family{Mark: p.MarkPrefix()}.Members()) > 0
}

// HasRunningAgents reports whether any process of a project's agents is alive.
func HasRunningAgents(p project.Project) bool {
	return len(proc.Family{Mark: p.MarkPrefix() + commonTagPrefix}.Members()) > 0
}

// StopAgentsNotIn stops the agents that an earlier supervisor left running and that are no longer in the team.
func StopAgentsNotIn(host Host, team []string) error {
	panes, err := host.Tmux.Panes()
	wanted := map[string]bool{}
	for _, name := range team {
		wanted[tagPrefix(name)] = true
	}
	for _, pane := range panes {
		prefix := pane.Tag[:strings.LastIndexByte(pane.Tag, '-')+1]
		if wanted[prefix] {
			continue
		}
		family := proc.Family{Mark: host.Project.MarkPrefix() + prefix}
		view, captureErr := pane.Capture()
		if captureErr == nil && !view.Dead {
			family.Root = view.PID
		}
		err = errors.Join(err, proc.Terminate(family), pane.Close())
	}
	return err
}

// Clean stops all of a project's agents, and removes the files that they need only while they run.
func Clean(p project.Project) error {
	return errors.Join(
		proc.Terminate(proc.Family{Mark: p.MarkPrefix()}),
		tmux.Kill(p.TmuxSocket()),
		p.RemoveRuntime(),
		os.RemoveAll(p.RunningDir()),
	)
}
