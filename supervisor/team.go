package supervisor

import (
	"errors"
	"slices"
	"time"

	"crux/internal/pane"
	"crux/internal/pluginloader"
	"crux/internal/router"
	"crux/internal/runner"
	"crux/pkg/types"
)

// agent is the supervisor's view of one runner.
type agent struct {
	spec      runner.Spec
	runner    runner.Runner
	status    runner.Status
	abilities runner.Abilities
	// state is what people are shown: the runner's, unless the router has parked it.
	state       types.State
	since       time.Time
	parkedUntil time.Time
	leaving     bool
	// review is the task in whose checkout its spec has it run, if any.
	review string
	// used is the last reading of its conversation.
	used types.Usage
}

func (s *supervisor) find(name string) *agent {
	for _, a := range s.agents {
		if a.spec.Agent.Name == name {
			return a
		}
	}
	return nil
}

// reconcile starts, updates and dismisses runners until they match the config
// and the roster. It runs again when one has left, in case its name is wanted anew.
func (s *supervisor) reconcile() error {
	var next []*agent
	var failures []error
	team := s.roster.members(s.config)
	if err := s.tasks.configure(team); err != nil {
		return err
	}
	for position := range team {
		a, err := s.employ(team, position)
		if failures = append(failures, err); a != nil {
			next = append(next, a)
		}
	}
	for _, a := range s.agents {
		if !slices.Contains(next, a) {
			s.dismiss(a, "its removal from the team")
			next = append(next, a)
		}
	}
	s.agents = next
	// One that is leaving stays a member until its runner has said how its turn ended.
	members := make([]types.AgentConfig, len(next))
	for i, a := range next {
		members[i] = a.spec.Agent
	}
	s.router.SetTeam(s.teamOf(members))
	s.checkBudgets()
	s.version++
	return errors.Join(failures...)
}

func (s *supervisor) teamOf(members []types.AgentConfig) router.Team {
	team := router.Team{Routes: s.config.Routes, Limits: s.config.Limits}
	for _, member := range members {
		team.Members = append(team.Members, router.Member{Name: member.Name, Role: member.Role, Account: member.Account, Node: member.Node, CanMessage: member.CanMessage})
	}
	return team
}

// employ returns a member's agent, with a runner that has its current settings.
func (s *supervisor) employ(team []types.AgentConfig, position int) (*agent, error) {
	member := team[position]
	a := s.find(member.Name)
	spec, err := s.specOf(team, position)
	if a != nil && a.spec.Agent.Node != member.Node {
		s.dismiss(a, "its move to another machine")
	}
	if err != nil || a != nil && a.leaving {
		return a, err
	}
	if a != nil {
		s.equip(a, spec)
		a.runner.Update(spec)
		return a, nil
	}
	a = &agent{status: starting}
	s.equip(a, spec)
	open, send := s.router.Backlog(member.Name).Job, func(events ...runner.Event) {
		var steps []step
		for _, event := range events {
			_, isStatus := event.(runner.Status)
			_, isStopped := event.(runner.Stopped)
			steps = append(steps, step{stage: func() { s.handleEvent(a, event) }, keep: !isStatus && !isStopped})
		}
		s.post(steps...)
	}
	switch {
	case member.Node == "":
		a.runner, err = pane.Start(s.host, spec, open, send)
	case s.hub == nil:
		err = errNoHub
	default:
		a.runner = s.hub.Start(spec, open, send)
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

// equip gives an agent a spec. What one on a node can do, only its node knows.
func (s *supervisor) equip(a *agent, spec runner.Spec) {
	a.spec = spec
	a.review = s.tasks.board.InReviewFolder(spec.Agent.Name)
	if spec.Agent.Node == "" {
		_, plain := s.config.Plugins[spec.Agent.Plugin]
		a.abilities = runner.Abilities{Capabilities: spec.Plugin.Capabilities(), Plain: plain}
	}
}

var starting = runner.Status{State: types.StateStarting, Obstacle: "the agent is starting"}

func (s *supervisor) specOf(team []types.AgentConfig, position int) (runner.Spec, error) {
	member := team[position]
	plugin, err := pluginloader.ForMember(member.Plugin, s.config.Plugins)
	member.Reviewing = s.tasks.board.InReviewFolder(member.Name) != ""
	if err == nil && member.Node == "" {
		member.Workdir, err = s.tasks.workdir(member)
	}
	spec := runner.NewSpec(member, plugin, s.config.Plugins[member.Plugin], s.host.Project, s.tokens.of(member.Name))
	if member.Node != "" {
		spec.Agent = member // as written, for the node to judge
	}
	spec.Position, spec.Brief, spec.TrafficLimit = position, brief(member, team, plugin.Script != ""), s.config.Traffic.MaxSize
	return spec, err
}

func (s *supervisor) dismiss(a *agent, reason string) {
	if !a.leaving {
		a.leaving = true
		s.router.SetFree(a.spec.Agent.Name, false)
		a.runner.Stop(reason)
	}
}

// handleEvent takes one event from an agent's runner.
func (s *supervisor) handleEvent(a *agent, event runner.Event) {
	name := a.spec.Agent.Name
	switch event := event.(type) {
	case runner.Status:
		a.status = event
		s.router.SetFree(name, event.Obstacle == "" && !a.leaving)
		s.showState(a)
		s.version++
	case runner.Report:
		event.Error = s.redact(a, event.Error)
		s.router.Report(name, event)
	case runner.OwnTurn:
		event.Error = s.redact(a, event.Error)
		s.router.OwnTurn(name, event)
	case runner.Notice:
		if event.Forgot {
			s.tasks.board.Forgot(name)
		}
		s.notify(event.Cause, name, s.redact(a, event.Text))
	case runner.Answer:
		s.logAnswer(a, event)
	case runner.ToolUse:
		s.logToolUse(a, event)
	case runner.Used:
		s.meter(a, event)
	case runner.Abilities:
		a.abilities = event
		s.version++
	case runner.Stopped:
		a.status = runner.Status{State: types.StateExited, Detail: "stopped"}
		s.showState(a)
		s.agents = slices.DeleteFunc(s.agents, func(other *agent) bool { return other == a })
		if s.stopping {
			s.failures = append(s.failures, event.Err)
		} else if err := errors.Join(event.Err, s.reconcile()); err != nil {
			s.notify(types.CauseOther, name, err.Error())
		}
	}
}
