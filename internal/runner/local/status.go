package local

import (
	"os"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/redact"
	"crux/internal/runner"
	"crux/internal/waits"
	"crux/pkg/types"
)

// DescribeTeam returns what `crux status` shows of this process. Its lists are empty, but not nil.
func (h Host) DescribeTeam(name string) api.Team {
	team := api.Team{Project: name, Agents: []api.Agent{}, Pending: []string{}, Problems: []string{}, Notices: []types.Event{}}
	team.Supervisor.PID = os.Getpid()
	team.Tmux.Socket = h.Project.TmuxSocket()
	team.Tmux.Session = h.Tmux.Session()
	return team
}

// DescribeAgent returns the part of an agent's row in `crux status` that both the supervisor
// and a node know. clean is applied to each text that may quote the agent's output.
func DescribeAgent(agent types.AgentConfig, abilities runner.Abilities, facts waits.Agent, clean func(string) string) api.Agent {
	detail, waitsFor := facts.Describe()
	if waitsFor != nil {
		waitsFor.Text = clean(waitsFor.Text)
	}
	status := facts.Status
	return api.Agent{
		Name: agent.Name, Role: agent.Role, Plugin: agent.Plugin, Intercept: agent.Intercept, Worktree: agent.Worktree,
		Capabilities: append([]types.Capability{}, abilities.Capabilities...),
		State:        facts.State, Detail: clean(detail), WaitsFor: waitsFor, NeedsPerson: facts.NeedsPerson(),
		Draft: status.Draft, Pane: status.Pane, PID: status.PID, Restarts: status.Restarts, Sandbox: status.IsConfined,
	}
}

// Redact masks the secrets of an agent's environment in a text. environ is what the agent inherits.
func Redact(text string, agent types.AgentConfig, environ []string) string {
	if text == "" {
		return ""
	}
	return redact.Command(text, config.Environ(agent, environ))
}
