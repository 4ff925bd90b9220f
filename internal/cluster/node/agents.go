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
	"crux/internal/runner/local"
	"crux/internal/runner/pane"
	"crux/pkg/types"
)

// The callers of all functions in this file hold the node's mu.

// agent is an agent that the hub has placed on this node. The node's mu guards it.
type agent struct {
	// wanted is the spec as the hub sent it, before the node's limits are applied.
	wanted transport.Spec
	// epoch is that of the hub's last start or stop. It is sent back with each event.
	epoch string
	// openJob is the hub's open job, until a runner has taken it.
	openJob *runner.Job
	// recalled holds the jobs that the hub has taken back, until a runner has taken them.
	recalled []runner.Job
	// returned is the report on the last job that was given back because there was no runner. No journal has it.
	returned runner.Report
	// runner is nil while the node refuses the agent. spec is the last one that a runner was given.
	runner *pane.Runner
	spec   runner.Spec
	// isStopping is set while the runner stops, and isRemoved if no new runner is to follow it.
	isStopping, isRemoved bool
	// isMakingWorktree is set while its worktree is being made. worktreeErr is why that has failed.
	isMakingWorktree bool
	worktreeErr      error

	status runner.Status
	since  time.Time
	// shown is a state from the hub that overrides the runner's in tmux's status line, or "".
	shown     types.State
	abilities runner.Abilities
	// watched is the channel of screen changes that a goroutine already passes on to the hub.
	watched <-chan struct{}
}

// handleStart begins an epoch. If the agent has a runner already, that compares the hub's jobs with its journal.
func (n *node) handleStart(order transport.Order) {
	if order.Spec == nil || order.Spec.Agent.Name != order.Agent {
		return
	}
	a := n.ensureAgent(order)
	if !slices.ContainsFunc(n.team, named(order.Agent)) {
		n.team = append(n.team, types.AgentConfig{Name: order.Agent})
	}
	a.wanted = *order.Spec
	a.epoch = order.Epoch
	a.shown = types.State(order.Argument)
	a.isRemoved = false
	a.openJob = order.Job
	if report, isRefused := n.refusalOf(a, a.openJob); isRefused {
		n.emit(a, report)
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

func named(name string) func(types.AgentConfig) bool {
	return func(member types.AgentConfig) bool { return member.Name == name }
}

// ensureRunner starts, updates or stops an agent's runner, according to what the node allows now.
func (n *node) ensureRunner(a *agent) {
	if a.isStopping {
		return // handleStopped calls it again
	}
	spec, err := n.specOf(a.wanted)
	switch {
	case errors.Is(err, errMakingWorktree):
		if a.runner == nil {
			n.emit(a, runner.Status{State: types.StateStarting, Detail: err.Error(), Obstacle: err.Error()})
		}
	case err != nil && a.runner != nil:
		a.isStopping = true
		a.runner.Stop("the limits of its node")
	case err != nil:
		n.refuse(a, err)
	case a.runner != nil:
		a.spec = spec
		a.runner.Update(spec)
	default:
		if err := n.startAgent(a, spec); err != nil {
			n.refuse(a, err)
		}
	}
}

// startAgent opens and starts the runner of an agent that has none.
func (n *node) startAgent(a *agent, spec runner.Spec) error {
	if spec.Plugin.Script != "" {
		if err := n.checkScript(spec.Plugin.Script); err != nil {
			return err
		}
	}
	a.spec = spec
	member := spec.Agent
	opened, err := n.host.OpenRunner(member.Name)
	if err != nil {
		return err
	}
	log.Printf("%s: starting %s in %s, with permission %s", member.Name, member.Plugin, member.Workdir, member.Permission)
	n.startRunner(a, opened)
	n.emit(a, local.Starting)
	return nil
}

// refuse tells the hub why the node does not run an agent, and ends that agent's jobs.
func (n *node) refuse(a *agent, why error) {
	name := a.wanted.Agent.Name
	status := runner.Status{
		State: types.StateExited, Detail: "node " + n.membership.Node + " does not run it: " + why.Error(),
		Obstacle: "the agent has exited", NeedsPerson: true,
	}
	if status != a.status {
		log.Printf("%s: refused: %s", types.StripControls(name), types.StripControls(why.Error()))
		n.sweep(a) // it may be running from before the limits changed
		n.emit(a, status, runner.Notice{Cause: types.CauseCrashLoop, Text: status.Detail})
	}
	n.abandonJobs(a)
}

// refusalOf returns the report for a job that must not reach the runner. That is one that the limits
// forbid, or one that was given back, which the hub may offer again before it has learned of that.
func (n *node) refusalOf(a *agent, job *runner.Job) (report runner.Report, isRefused bool) {
	if job == nil {
		return runner.Report{}, false
	}
	if job.Message.ID == a.returned.ID && job.Attempt == a.returned.Attempt {
		return a.returned, true
	}
	if err := n.limits.admitMessage(job.Message, a.wanted.Agent.Plugin, n.config.Plugins); err != nil {
		return runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Failed, Error: err.Error()}, true
	}
	return runner.Report{}, false
}

// specOf applies the node's limits and folders to a spec from the hub. It may start making a worktree.
func (n *node) specOf(wanted transport.Spec) (runner.Spec, error) {
	member, err := n.limits.admit(wanted.Agent, string(n.project))
	if err != nil {
		return runner.Spec{}, err
	}
	n.withholdToken(wanted.Withheld)
	wanted.Withheld = n.config.Withheld
	if member.Worktree {
		if member.Workdir, err = n.ensureWorktree(member); err != nil {
			return runner.Spec{}, err
		}
		// Check the workdir again: the hub's commits may have a link where the node's own folder has none.
		top := n.project.WorktreeAround(member.Workdir)
		if _, err := resolveInside(top, "."+strings.TrimPrefix(member.Workdir, top)); err != nil {
			return runner.Spec{}, err
		}
	}
	plugin, err := pluginloader.ForAgent(member.Plugin, n.config.Plugins)
	if err != nil {
		return runner.Spec{}, err
	}
	wanted.Agent = member
	wanted.TrafficLimit = min(wanted.TrafficLimit, n.config.Traffic.MaxSize)
	spec := n.host.Spec(local.Member(wanted), plugin, n.config.Config)
	if plugin.Script != "" && n.limits.AcceptConnectors {
		// A changed Program restarts an agent. So a node that comes back without the flag drops the hub's script.
		spec.Program = append(spec.Program, "--accept-connectors")
	}
	return spec, nil
}

func (n *node) handleStop(order transport.Order) {
	a := n.ensureAgent(order)
	a.epoch = order.Epoch
	n.recall(a, order.Recalled)
	n.removeAgent(a, order.Argument)
}

// removeAgent stops an agent for good, after its jobs have been reported.
func (n *node) removeAgent(a *agent, reason string) {
	a.isRemoved = true
	if a.openJob != nil {
		n.recall(a, []runner.Job{*a.openJob})
	}
	if a.runner != nil {
		if !a.isStopping {
			log.Printf("%s: stopped by %s", a.wanted.Agent.Name, types.StripControls(reason))
			a.isStopping = true
			a.runner.Stop(reason)
		}
		return
	}
	if len(a.recalled) > 0 {
		if err := n.startReporter(a, reason); err == nil {
			return
		}
	}
	n.sweep(a) // an earlier process may have left it running
	n.abandonJobs(a)
	delete(n.agents, a.wanted.Agent.Name)
	n.emit(a, runner.Stopped{})
	n.tearDownAfter(a.wanted.Agent.Name)
}

// ensureAgent returns the agent that an order is for. A new one counts as removed until handleStart.
func (n *node) ensureAgent(order transport.Order) *agent {
	if n.agents[order.Agent] == nil {
		n.agents[order.Agent] = &agent{wanted: transport.Spec{Agent: types.AgentConfig{Name: order.Agent}}, isRemoved: true}
	}
	return n.agents[order.Agent]
}

// startRunner starts an opened runner, and hands it the jobs that have waited for one.
func (n *node) startRunner(a *agent, opened *pane.Runner) {
	a.runner = opened
	n.runners.Add(1)
	opened.Start(a.spec, a.openJob, func(events ...runner.Event) { n.handleEvents(a, events) }, a.recalled...)
	a.openJob = nil
	a.recalled = nil
}

// sweep ends the processes of an agent that has no runner.
func (n *node) sweep(a *agent) {
	others := slices.DeleteFunc(slices.Clone(n.team), named(a.wanted.Agent.Name))
	if err := n.host.Sweep(others); err != nil {
		log.Print(err)
	}
}
