package node

import (
	"errors"
	"log"
	"slices"
	"strings"
	"time"

	"crux/internal/cluster/transport"
	"crux/internal/pluginloader"
	"crux/internal/runner"
	"crux/internal/runner/pane"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// agent is one that the hub has placed here. The node's mu guards it, and is held by
// the callers of all functions in this file.
type agent struct {
	wanted transport.Spec
	epoch  string
	// openJob is the hub's open job, until a runner has it.
	openJob *runner.Job
	// recalled are the jobs that the hub has taken back, until a runner has them.
	recalled []runner.Job
	// returned is the last job given back for want of a runner, and so in no journal.
	returned runner.Report
	// runner is nil while the node refuses the agent. spec is what it was last given.
	runner *pane.Runner
	spec   runner.Spec
	// isStopping says that the runner is stopping, and leaving that no other is to follow.
	isStopping, isRemoved bool
	// isMakingWorktree says that its worktree is being made, and unprovided why that has failed.
	isMakingWorktree bool
	worktreeErr      error

	status runner.Status
	since  time.Time
	// shown, if set, is the hub's word for its state.
	shown     types.State
	abilities runner.Abilities
	// watched is the change of its screen that the hub will hear of.
	watched <-chan struct{}
}

// handleStart begins a stint. A runner that is there already is squared with the hub's open job.
func (n *node) handleStart(order transport.Order) {
	if order.Spec == nil || order.Spec.Agent.Name != order.Agent {
		return
	}
	a := n.ensureAgent(order)
	if !slices.Contains(n.team, order.Agent) {
		n.team = append(n.team, order.Agent)
	}
	a.wanted = *order.Spec
	a.epoch = order.Epoch
	a.shown = types.State(order.Argument)
	a.isRemoved = false
	a.openJob = order.Job
	if n.refuseJob(a, a.openJob) {
		a.openJob = nil
	}
	a.recalled = order.Recalled
	if a.runner != nil && !a.isStopping {
		a.runner.Resume(a.openJob, a.recalled...)
		a.openJob = nil
		a.recalled = nil
	}
	n.ensureRunner(a)
	n.emit(a, a.abilities, a.status)
}

// ensureRunner starts, updates or stops an agent's runner, by what the node allows now.
func (n *node) ensureRunner(a *agent) {
	if a.isStopping {
		return // it is called again at the end
	}
	name := a.wanted.Agent.Name
	spec, err := n.specOf(a.wanted)
	if err == nil && a.runner == nil && spec.Plugin.Script != "" {
		err = n.checkScript(spec.Plugin.Script)
	}
	var opened *pane.Runner
	switch {
	case errors.Is(err, errMakingWorktree):
		if a.runner == nil {
			n.emit(a, runner.Status{State: types.StateStarting, Detail: err.Error(), Obstacle: err.Error()})
		}
		return
	case err != nil && a.runner != nil:
		a.isStopping = true
		a.runner.Stop("the limits of its node")
		return
	case a.runner != nil:
		a.spec = spec
		a.runner.Update(spec)
		return
	case err == nil:
		a.spec = spec
		opened, err = pane.Open(n.host, name)
	}
	if err == nil {
		log.Printf("%s: runs %s as %s in %s", name, spec.Agent.Plugin, spec.Agent.Permission, spec.Agent.Workdir)
		n.startRunner(a, opened)
		n.emit(a, runner.Status{State: types.StateStarting, Obstacle: "the agent is starting"})
		return
	}
	n.refuse(a, err)
}

func (n *node) refuse(a *agent, why error) {
	name := a.wanted.Agent.Name
	status := runner.Status{State: types.StateExited, Detail: "node " + n.membership.Node + " does not run it: " + why.Error(), Obstacle: "the agent has exited", NeedsPerson: true}
	if status != a.status {
		log.Printf("%s: refused: %s", types.Printable(name), types.Printable(why.Error()))
		n.sweep(a) // it may be running from before the limits changed
		n.emit(a, status, runner.Notice{Cause: types.CauseCrashLoop, Text: status.Detail})
	}
	n.abandonJobs(a)
}

// refuseJob fails a job that the limits forbid, and reports whether it did. One that was
// given back is refused too: the hub may offer it again before it has heard of that.
func (n *node) refuseJob(a *agent, job *runner.Job) bool {
	if job == nil {
		return false
	}
	if job.Message.ID == a.returned.ID && job.Attempt == a.returned.Attempt {
		n.emit(a, a.returned)
		return true
	}
	err := n.limits.admitMessage(job.Message, a.wanted.Agent.Plugin, n.config.Plugins)
	if err != nil {
		n.emit(a, runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Failed, Error: err.Error()})
	}
	return err != nil
}

func (n *node) specOf(wanted transport.Spec) (spec runner.Spec, err error) {
	member, err := n.limits.admit(wanted.Agent, string(n.project))
	if err != nil {
		return spec, err
	}
	if member.Worktree {
		if member.Workdir, err = n.workdir(member); err != nil {
			return spec, err
		}
		// The hub's commits may have a link where the node's own folder has none.
		top := worktree.TopOnNode(n.project, member.Workdir)
		if _, err := resolveInside(top, "."+strings.TrimPrefix(member.Workdir, top)); err != nil {
			return spec, err
		}
	}
	plugin, err := pluginloader.ForMember(member.Plugin, n.config.Plugins)
	spec = runner.NewSpec(member, plugin, n.config.Plugins[member.Plugin], n.project, wanted.Token)
	if plugin.Script != "" && n.limits.AcceptConnectors {
		// So that one adopted without the flag starts anew, and drops the hub's script.
		spec.Program = append(spec.Program, "--accept-connectors")
	}
	spec.Position = wanted.Position
	spec.Brief = wanted.Brief
	spec.TrafficLimit = min(wanted.TrafficLimit, n.config.Traffic.MaxSize)
	spec.Budgeted = wanted.Budgeted
	return spec, err
}

// handleStop takes the hub's Stop.
func (n *node) handleStop(order transport.Order) {
	a := n.ensureAgent(order)
	a.epoch = order.Epoch
	n.recall(a, order.Recalled)
	n.removeAgent(a, order.Argument)
}

func (n *node) removeAgent(a *agent, reason string) {
	a.isRemoved = true
	if a.openJob != nil {
		n.recall(a, []runner.Job{*a.openJob})
	}
	switch {
	case a.runner == nil && len(a.recalled) > 0 && n.startReporter(a, reason):
	case a.runner == nil:
		n.sweep(a) // an earlier process may have left it
		n.abandonJobs(a)
		delete(n.agents, a.wanted.Agent.Name)
		n.emit(a, runner.Stopped{})
	case !a.isStopping:
		log.Printf("%s: stopped by %s", a.wanted.Agent.Name, types.Printable(reason))
		a.isStopping = true
		a.runner.Stop(reason)
	}
}

// ensureAgent returns the agent that an order is for. One that was not hired is leaving.
func (n *node) ensureAgent(order transport.Order) *agent {
	if n.agents[order.Agent] == nil {
		n.agents[order.Agent] = &agent{wanted: transport.Spec{Agent: types.AgentConfig{Name: order.Agent}}, isRemoved: true}
	}
	return n.agents[order.Agent]
}

// startRunner hands a new runner the jobs that have waited for one.
func (n *node) startRunner(a *agent, opened *pane.Runner) {
	a.runner = opened
	n.runners.Add(1)
	opened.Start(a.spec, a.openJob, func(events ...runner.Event) { n.handleEvents(a, events) }, a.recalled...)
	a.openJob = nil
	a.recalled = nil
}

// sweep ends an agent that has no runner.
func (n *node) sweep(a *agent) {
	var others []string
	for _, name := range n.team {
		if name != a.wanted.Agent.Name {
			others = append(others, name)
		}
	}
	if err := pane.Sweep(n.host, others); err != nil {
		log.Print(err)
	}
}
