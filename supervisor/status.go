package supervisor

import (
	"fmt"
	"time"

	"crux/internal/api"
	"crux/internal/router"
	"crux/internal/runner/local"
	"crux/internal/waits"
	"crux/pkg/types"
)

func (s *supervisor) showStates() {
	for _, a := range s.agents {
		s.showState(a)
	}
}

// showState updates the state that people see. It logs a change, and shows it in tmux's status line.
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

// describe returns an agent's row in `crux status`.
func (s *supervisor) describe(a *agent) api.Agent {
	status := a.status
	backlog := s.router.Backlog(a.spec.Agent.Name)
	clean := func(text string) string { return s.displayText(a, text) }
	described := local.DescribeAgent(a.spec.Agent, a.abilities, a.facts(backlog), clean)
	described.Node = a.spec.Agent.Node
	described.Since = a.since
	described.Overdue = status.IsOverdue
	described.Queued = backlog.Queued
	described.Paused = backlog.IsPaused
	described.Held = backlog.IsHeld
	described.Interrupted = backlog.InterruptedID
	described.Context.Tokens = a.usage.Context
	described.Context.Window = a.usage.Window
	described.Context.Full = backlog.IsContextFull
	if backlog.Job != nil {
		described.Message = backlog.Job.Message.ID
	}
	if !backlog.ParkedUntil.IsZero() {
		described.Until = &backlog.ParkedUntil
	} else if !status.Until.IsZero() {
		described.Until = &status.Until
	}
	return described
}

// redact masks the secrets of an agent's environment in a text that it printed.
func (s *supervisor) redact(a *agent, text string) string {
	return local.Redact(text, a.spec.Agent, s.environ)
}

// displayText is redact for a text that may quote a request. It also makes hidden characters visible.
func (s *supervisor) displayText(a *agent, text string) string {
	return types.EscapeHidden(s.redact(a, text))
}

func (s *supervisor) team() api.Team {
	team := s.host.DescribeTeam(s.config.Project.Name)
	team.Version = s.version
	team.Nodes = s.nodes()
	team.Pending = append(team.Pending, s.pending...)
	team.Problems = append(team.Problems, s.problems...)
	team.Notices = append(team.Notices, s.notices...)
	if s.storeErr != nil {
		team.Problems = append(team.Problems, s.storeErr.Error()+"; sends are refused until that is fixed")
	}
	written := s.config.Work.Base
	if written != "" && s.applied.Base != "" && written != s.applied.Base {
		team.Problems = append(team.Problems, fmt.Sprintf(
			"worktrees.base names %q, which was renamed; tasks go to %q, so write that name, and run `crux reload`",
			written, s.applied.Base))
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
		Node: a.spec.Agent.Node,
		Name: a.spec.Agent.Name, State: a.state, Status: a.status, Hold: backlog.Hold, LimitReason: backlog.ParkReason,
		HasMessages: backlog.Queued > 0 || isDelivering, HasDenyAfter: a.denyAfter() > 0,
	}
}
