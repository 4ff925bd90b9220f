// Package local has what the supervisor and a node both do to run agents on their own
// machine. Start reading at Host.
//
// Both go the same way: Open the host, Sweep away the agents that are no longer wanted,
// and then for each agent build a Spec, call OpenRunner, and start that runner, which
// adopts the agent's pane or launches a new one. Runner.Update applies a changed Spec.
package local

import (
	"time"

	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/internal/runner/pane"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// StopTimeout is how long runners get to stop before their connection to tmux is closed.
const StopTimeout = 8 * time.Second

// Starting is the status of an agent whose runner has not reported one yet.
var Starting = runner.Status{State: types.StateStarting, Obstacle: "the agent is starting"}

// Host runs one project's agents in that project's tmux server.
type Host struct{ pane.Host }

// Open returns the host of a project. The team's name goes in tmux's status line.
func Open(p project.Project, team string) (Host, error) {
	host, err := pane.NewHost(p, team)
	return Host{host}, err
}

// Close closes the connection to tmux, and leaves the agents running. It accepts a zero Host.
func (h Host) Close() {
	if h.Tmux != nil {
		h.Tmux.Close()
	}
}

// CloseAfterTimeout calls Close after StopTimeout, which unblocks runners that wait for a stuck tmux.
func (h Host) CloseAfterTimeout() *time.Timer { return time.AfterFunc(StopTimeout, h.Close) }

// Sweep ends every agent on this machine except those in keep.
func (h Host) Sweep(keep []types.AgentConfig) error {
	var names []string
	for _, agent := range keep {
		names = append(names, agent.Name)
		h.Tmux.WithholdEnv(agent.Unset...) // pane.StopAgentsNotIn may start tmux, which must not inherit these variables
	}
	return pane.StopAgentsNotIn(h.Host, names)
}

// SweepOrphans ends the agents in a tmux server that no supervisor or node uses.
func SweepOrphans(p project.Project) error {
	h := Host{pane.Host{Project: p, Tmux: tmux.NewServer(p.TmuxSocket(), "")}} // enough, as nothing is launched
	defer h.Close()
	defer h.CloseAfterTimeout().Stop()
	return h.Sweep(nil)
}

// OpenRunner reads an agent's journal. The runner does nothing until its Start, so it may be dropped.
func (h Host) OpenRunner(name string) (*pane.Runner, error) { return pane.Open(h.Host, name) }

// Member is what the supervisor decides about an agent, on whichever machine it runs.
// Token is the agent's API token. The other fields are those of runner.Spec.
type Member struct {
	Agent        types.AgentConfig
	Position     int
	Brief        string
	Token        string
	TrafficLimit int64
	Budgeted     bool
	Withheld     []string
}

// Spec returns a member's spec on this machine, whose team file is cfg.
func (h Host) Spec(m Member, plugin pluginloader.Plugin, cfg *config.Config) runner.Spec {
	spec := runner.NewSpec(m.Agent, plugin, cfg.Plugins[m.Agent.Plugin], h.Project, m.Token)
	spec.Writable = cfg.Work.Writable
	spec.Position = m.Position
	spec.Brief = m.Brief
	spec.TrafficLimit = m.TrafficLimit
	spec.HasBudget = m.Budgeted
	spec.Withheld = m.Withheld
	return spec
}
