package supervisor

import (
	"cmp"
	"slices"
	"time"

	"crux/internal/router"
	"crux/internal/runner"
	"crux/internal/runner/local"
	"crux/internal/task"
	"crux/pkg/types"
)

// localRunner is the runner of an agent on this machine. It does nothing until its Start.
type localRunner interface {
	runner.Runner
	Start(spec runner.Spec, open *runner.Job, send func(...runner.Event), recalled ...runner.Job)
}

// agent is the supervisor's view of one runner.
type agent struct {
	spec      runner.Spec
	runner    runner.Runner
	status    runner.Status
	abilities runner.Abilities
	// state is what people see: the runner's state, or rate_limited while the router has parked the agent.
	state       types.State
	since       time.Time
	parkedUntil time.Time
	isStopping  bool
	// review is the id of the task in whose checkout the agent runs as a reviewer, or "".
	review string
	// runDenyAfter is the --deny-after of the `crux run` that its turn belongs to, or 0.
	runDenyAfter time.Duration
	// usage is the latest token count of its conversation.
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

// reconcile starts, updates and stops runners until they match the team. It runs again
// whenever a runner has stopped, since a new member may be waiting for that name.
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
	// A stopping agent stays in the router until its runner has reported how its turn ended.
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
		team.Members = append(team.Members, router.Member{
			Name: member.Name, Role: member.Role, Account: member.Account, Node: member.Node, CanMessage: member.CanMessage,
		})
	}
	return team
}

// ensureRunner starts or updates the runner of the member at a position, and returns its agent.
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
		a.runner.Update(a.currentSpec())
	}
	return a
}

func (s *supervisor) startRunner(spec runner.Spec) *agent {
	a := &agent{status: local.Starting}
	s.setSpec(a, spec)
	var open *runner.Job
	backlog := s.router.Backlog(spec.Agent.Name)
	if backlog.Node == spec.Agent.Node { // otherwise the job is still with the agent's previous machine
		open = backlog.Job
	}
	send := func(events ...runner.Event) { s.postEvents(a, events) }
	if spec.Agent.Node != "" {
		a.runner = s.hub.StartRunner(spec, open, send)
		return a
	}
	opened := s.prepared[spec.Agent.Name].runner
	opened.Start(spec, open, send)
	a.runner = opened
	return a
}

// postEvents hands a runner's events to the loop, for one commit. It runs outside the loop.
func (s *supervisor) postEvents(a *agent, events []runner.Event) {
	var steps []step
	for _, event := range events {
		next := step{stage: func() { s.handleEvent(a, event) }, retry: true}
		switch event := event.(type) {
		case runner.Status, runner.Stopped:
			next.retry = false // these take effect in memory, and a repeat would bring an old state back
		case runner.Report:
			if event.Reply != "" {
				next.onStored = func() { a.runner.Stored(event.ID, event.Attempt) }
			}
		}
		steps = append(steps, next)
	}
	s.post(steps...)
}

// setSpec records an agent's spec and abilities. An agent on a node gets its abilities from that node.
func (s *supervisor) setSpec(a *agent, spec runner.Spec) {
	a.spec = spec
	a.review = s.tasks.board.ReviewFolderTask(spec.Agent.Name)
	if spec.Agent.Node == "" {
		a.abilities = runner.NewAbilities(spec, s.config.Plugins)
	}
}

func (s *supervisor) specOf(team []types.AgentConfig, position int) runner.Spec {
	member := team[position]
	plugin := s.prepared[member.Name].plugin
	member.Reviewing = s.tasks.board.ReviewFolderTask(member.Name) != ""
	if member.Node == "" {
		member.Workdir = s.tasks.workdir(member)
	}
	spec := s.host.Spec(local.Member{
		Agent:        member,
		Position:     position,
		Brief:        brief(member, team, plugin.Script != ""),
		Token:        s.tokens.of(member.Name),
		TrafficLimit: s.config.Traffic.MaxSize,
		Budgeted:     cmp.Or(member.Budget, s.config.Budget) != types.Budget{},
		Withheld:     s.applied.Withheld,
	}, plugin, s.config)
	if member.Node != "" {
		spec.Agent = member // the node checks the settings as the user wrote them
	}
	return spec
}

func (a *agent) isInterpreter() bool { return a.abilities.IsInterpreter || a.status.IsInterpreter }

// taskMember describes the agent to the task board.
func (a *agent) taskMember(backlog router.Backlog) task.Member {
	status := a.status
	hasExitedForGood := status.State == types.StateExited && status.NeedsPerson
	isFailing := backlog.Hold != nil && backlog.Hold.Cause == types.WaitFailures
	m := task.Member{
		AgentConfig:       a.spec.Agent,
		IsRegexPlugin:     a.abilities.IsRegex,
		IsInterpreter:     a.isInterpreter(),
		IsIdle:            status.Obstacle == "" && backlog.Job == nil,
		IsWorking:         status.IsInTurn || backlog.Job != nil,
		IsConversationNew: status.IsConversationNew,
		IsDown:            hasExitedForGood || isFailing,
		StalledAt:         status.StalledAt,
		IsHeld:            backlog.Hold != nil && backlog.Hold.Cause != types.WaitTask,
		ParkedUntil:       backlog.ParkedUntil,
		Backlog:           backlog.Queued,
		IsOffline:         status.IsOffline,
	}
	if backlog.Job != nil {
		m.Message = backlog.Job.Message
	}
	if backlog.Job != nil && status.State == types.StateRateLimited && a.state == types.StateRateLimited {
		m.RetryingSince = a.since
	}
	return m
}

func (s *supervisor) stopRunner(a *agent, reason string) {
	if !a.isStopping {
		a.isStopping = true
		s.router.SetFree(a.spec.Agent.Name, false)
		a.runner.Stop(reason)
	}
}

// handleEvent handles one event from an agent's runner.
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
	case runner.PersonTurn:
		event.Error = s.redact(a, event.Error)
		s.router.OwnTurn(name, event)
	case runner.Notice:
		if event.LostConversation {
			s.tasks.board.HandleLostConversation(name)
		}
		s.notify(event.Cause, name, s.displayText(a, event.Text))
	case runner.Answer:
		s.logAnswer(a, event)
	case runner.ToolUse:
		s.logToolUse(a, event)
	case runner.UsageTotal:
		s.recordUsage(a, event)
	case runner.Abilities:
		a.abilities = event
		s.router.SetInterpreter(name, a.isInterpreter())
		s.version++
	case runner.Stopped:
		s.handleStopped(a, event)
	}
}

// handleStopped drops an agent whose runner has ended.
func (s *supervisor) handleStopped(a *agent, event runner.Stopped) {
	name := a.spec.Agent.Name
	a.status = runner.Status{State: types.StateExited, Detail: "stopped"}
	if event.IsOffline {
		detail := "node " + a.spec.Agent.Node + " is offline, so the agent may keep running there until the node is back"
		a.status = runner.Status{State: types.StateUnknown, Detail: detail}
		s.notify(types.CauseOther, name, detail)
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
