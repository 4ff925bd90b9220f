package supervisor

import (
	"fmt"
	"os"
	"time"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/redact"
	"crux/internal/router"
	"crux/internal/waits"
	"crux/pkg/types"
)

func (s *supervisor) showStates() {
	for _, a := range s.agents {
		s.showState(a)
	}
}

// showState logs a change in the state that people see, and puts it in the status line.
func (s *supervisor) showState(a *agent) {
	state := a.status.State
	a.parkedUntil = s.router.ParkedUntil(a.spec.Agent.Name)
	if !a.parkedUntil.IsZero() && (state == types.StateReady || state == types.StateError) {
		state = types.StateRateLimited
	}
	if state != a.state {
		a.state = state
		a.since = time.Now()
		a.runner.Show(state)
		s.logWithRetry(types.Event{Kind: types.EventState, Agent: a.spec.Agent.Name, State: state, Detail: s.describe(a).Detail})
	}
}

func (s *supervisor) describe(a *agent) api.Agent {
	member, status := a.spec.Agent, a.status
	backlog := s.router.Backlog(member.Name)
	facts := a.facts(backlog)
	described := api.Agent{
		Name: member.Name, Role: member.Role, Plugin: member.Plugin,
		Capabilities: append([]types.Capability{}, a.abilities.Capabilities...),
		State:        a.state, Draft: status.Draft, Pane: status.Pane, PID: status.PID,
		Queued: backlog.Queued, Restarts: status.Restarts, Since: a.since, Overdue: status.Overdue,
		NeedsPerson: facts.NeedsPerson(), Paused: backlog.Paused, Intercept: member.Intercept,
		Held: backlog.Held, Interrupted: backlog.Interrupted, Worktree: member.Worktree, Node: member.Node,
	}
	described.Context.Tokens = a.usage.Context
	described.Context.Window = a.usage.Window
	described.Context.Full = backlog.TooLong
	if backlog.Job != nil {
		described.Message = backlog.Job.Message.ID
	}
	if !backlog.Until.IsZero() {
		described.Until = &backlog.Until
	} else if !status.Until.IsZero() {
		described.Until = &status.Until
	}
	described.Detail, described.WaitsFor = facts.Describe()
	described.Detail = s.displayText(a, described.Detail)
	if w := described.WaitsFor; w != nil {
		w.Text = s.displayText(a, w.Text)
	}
	return described
}

// redact takes the secrets of the agent's environment out of something that it printed.
func (s *supervisor) redact(a *agent, text string) string {
	if text == "" {
		return ""
	}
	return redact.Command(text, config.Environ(a.spec.Agent, s.environ))
}

// displayText is redact for what may quote a request. Every view of one gets it from here.
func (s *supervisor) displayText(a *agent, text string) string {
	return types.Visible(s.redact(a, text))
}

func (s *supervisor) team() api.Team {
	team := api.Team{
		Project: s.config.Project.Name, Agents: []api.Agent{}, Nodes: s.nodes(), Version: s.version,
		Pending: append([]string{}, s.pending...), Problems: append([]string{}, s.problems...), Notices: append([]types.Event{}, s.notices...),
	}
	team.Supervisor.PID = os.Getpid()
	team.Tmux.Socket, team.Tmux.Session = s.host.Project.TmuxSocket(), s.host.Tmux.Session()
	if s.storeErr != nil {
		team.Problems = append(team.Problems, s.storeErr.Error()+"; sends are refused until that is mended")
	}
	if written, base := s.config.Work.Base, s.applied.Base; written != "" && base != "" && written != base {
		team.Problems = append(team.Problems, fmt.Sprintf("worktrees.base names %q, which was renamed; tasks go to %q, so write that name, and run `crux reload`", written, base))
	}
	for _, a := range s.agents {
		team.Agents = append(team.Agents, s.describe(a))
	}
	return team
}

// facts returns what decides whether the agent waits, and for what.
func (a *agent) facts(backlog router.Backlog) waits.Agent {
	isDelivering := backlog.Job != nil && backlog.Job.Message.Status == types.StatusDelivering
	return waits.Agent{
		Name: a.spec.Agent.Name, State: a.state, Status: a.status, Hold: backlog.Hold, LimitReason: backlog.Reason,
		HasMessages: backlog.Queued > 0 || isDelivering, HasDenyAfter: a.spec.Agent.DenyAfter > 0,
	}
}
