package supervisor

import (
	"cmp"
	"slices"
	"time"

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
	isStopping  bool
	// review is the task in whose checkout its spec has it run, if any.
	review string
	// usage is the last reading of its conversation.
	usage types.Usage
}

func (s *supervisor) find(name string) *agent {
	for _, a := range s.agents {
		if a.spec.Agent.Name == name {
			return a
		}
	}
	return nil
}

// reconcile starts, updates and dismisses runners until they match the lineup. It runs
// again when one has left, in case its name is wanted anew.
func (s *supervisor) reconcile() {
	var next []*agent
	team := s.members()
	for position := range team {
		next = append(next, s.ensureRunner(team, position))
	}
	for _, a := range s.agents {
		if !slices.Contains(next, a) {
			s.stopRunner(a, "its removal from the team")
			next = append(next, a)
		}
	}
	s.agents = next
	// One that is leaving stays a member until its runner has said how its turn ended.
	members := make([]types.AgentConfig, len(next))
	for i, a := range next {
		members[i] = a.spec.Agent
	}
	s.router.SetTeam(s.routerTeam(members))
	for _, a := range next {
		s.router.SetInterpreter(a.spec.Agent.Name, a.isInterpreter())
	}
	s.checkBudgets()
	s.version++
}

func (s *supervisor) routerTeam(members []types.AgentConfig) router.Team {
	team := router.Team{Routes: s.config.Routes, Limits: s.config.Limits}
	for _, member := range members {
		team.Members = append(team.Members, router.Member{Name: member.Name, Role: member.Role, Account: member.Account, Node: member.Node, CanMessage: member.CanMessage})
	}
	return team
}

// ensureRunner returns a member's agent, with a runner that has its current settings.
func (s *supervisor) ensureRunner(team []types.AgentConfig, position int) *agent {
	member := team[position]
	a := s.find(member.Name)
	if a == nil {
		return s.startRunner(s.specOf(team, position))
	}
	if a.spec.Agent.Node != member.Node {
		s.stopRunner(a, "its move to another machine")
	}
	if !a.isStopping {
		s.setSpec(a, s.specOf(team, position))
		a.runner.Update(a.spec)
	}
	return a
}

func (s *supervisor) startRunner(spec runner.Spec) *agent {
	a := &agent{status: starting}
	s.setSpec(a, spec)
	var open *runner.Job
	if backlog := s.router.Backlog(spec.Agent.Name); backlog.Node == spec.Agent.Node { // or else it has just moved
		open = backlog.Job
	}
	send := func(events ...runner.Event) {
		var steps []step
		for _, event := range events {
			_, isStatus := event.(runner.Status)
			_, isStopped := event.(runner.Stopped)
			next := step{stage: func() { s.handleEvent(a, event) }, retry: !isStatus && !isStopped}
			if report, ok := event.(runner.Report); ok && report.Reply != "" {
				next.onStored = func() { a.runner.Stored(report.ID, report.Attempt) }
			}
			steps = append(steps, next)
		}
		s.post(steps...)
	}
	if spec.Agent.Node != "" {
		a.runner = s.hub.StartRunner(spec, open, send)
		return a
	}
	opened := s.prepared[spec.Agent.Name].runner
	opened.Start(spec, open, send)
	a.runner = opened
	return a
}

// setSpec gives an agent a spec. What one on a node can do, only its node knows.
func (s *supervisor) setSpec(a *agent, spec runner.Spec) {
	a.spec = spec
	a.review = s.tasks.board.InReviewFolder(spec.Agent.Name)
	if spec.Agent.Node == "" {
		a.abilities = runner.NewAbilities(spec, s.config.Plugins)
	}
}

var starting = runner.Status{State: types.StateStarting, Obstacle: "the agent is starting"}

func (s *supervisor) specOf(team []types.AgentConfig, position int) runner.Spec {
	member := team[position]
	plugin := s.prepared[member.Name].plugin
	member.Reviewing = s.tasks.board.InReviewFolder(member.Name) != ""
	if member.Node == "" {
		member.Workdir = s.tasks.workdir(member)
	}
	spec := runner.NewSpec(member, plugin, s.config.Plugins[member.Plugin], s.host.Project, s.tokens.of(member.Name))
	if member.Node != "" {
		spec.Agent = member // as written, for the node to judge
	}
	spec.Position, spec.Brief, spec.TrafficLimit = position, brief(member, team, plugin.Script != ""), s.config.Traffic.MaxSize
	spec.Budgeted = cmp.Or(member.Budget, s.config.Budget) != types.Budget{}
	return spec
}

func (a *agent) isInterpreter() bool { return a.abilities.Interpreter || a.status.Interpreter }

func (s *supervisor) stopRunner(a *agent, reason string) {
	if !a.isStopping {
		a.isStopping = true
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
		s.router.SetInterpreter(name, a.isInterpreter())
		s.router.SetFree(name, event.Obstacle == "" && !a.isStopping)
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
		s.notify(event.Cause, name, s.displayText(a, event.Text))
	case runner.Answer:
		s.logAnswer(a, event)
	case runner.ToolUse:
		s.logToolUse(a, event)
	case runner.Used:
		s.recordUsage(a, event)
	case runner.Abilities:
		a.abilities = event
		s.router.SetInterpreter(name, a.isInterpreter())
		s.version++
	case runner.Stopped:
		a.status = runner.Status{State: types.StateExited, Detail: "stopped"}
		if event.Away {
			a.status = runner.Status{State: types.StateUnknown, Detail: "node " + a.spec.Agent.Node + " is out of reach, so it may run on there until that node is back"}
			s.notify(types.CauseOther, name, a.status.Detail)
		}
		s.showState(a)
		s.agents = slices.DeleteFunc(s.agents, func(other *agent) bool { return other == a })
		if s.isStopping {
			s.failures = append(s.failures, event.Err)
			return
		}
		if event.Err != nil {
			s.notify(types.CauseOther, name, event.Err.Error())
		}
		s.reconcile()
	}
}
