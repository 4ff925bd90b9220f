package node

import (
	"log"

	"crux/internal/cluster/transport"
	"crux/internal/pluginloader"
	"crux/internal/runner"
	"crux/pkg/types"
)

// The callers of all functions in this file hold the node's mu.

// recall ends some jobs, and has a runner report how far they came. With no runner, they wait for the next.
func (n *node) recall(a *agent, jobs []runner.Job) {
	for _, job := range jobs {
		if a.openJob != nil && a.openJob.Message.ID == job.Message.ID {
			a.openJob = nil
		}
		if a.runner != nil && !a.isStopping {
			a.runner.Recall(job)
		} else {
			a.recalled = append(a.recalled, job)
		}
	}
}

func (n *node) handleRecall(order transport.Order) {
	a := n.ensureAgent(order)
	n.recall(a, order.Recalled)
	switch {
	case a.runner != nil:
	case a.isRemoved:
		n.removeAgent(a, transport.ReasonRemoved)
	default:
		n.ensureRunner(a)
	}
}

// startReporter starts a runner for an agent that an earlier process has left. That runner only reports
// on the recalled jobs, and then stops the agent. It works from the journal, since the hub may no
// longer have the agent's settings, and fails if the journal is unusable.
func (n *node) startReporter(a *agent, reason string) error {
	name := a.wanted.Agent.Name
	opened, err := n.host.OpenRunner(name)
	if err != nil {
		return err
	}
	member := types.AgentConfig{Name: name, Plugin: opened.LastPlugin()}
	plugin, err := pluginloader.ForAgent(member.Plugin, n.config.Plugins)
	if err != nil {
		return err
	}
	log.Printf("%s: stopped by %s", types.StripControls(name), types.StripControls(reason))
	a.spec = runner.Spec{Agent: member, Plugin: plugin}
	a.isStopping = true
	opened.Stop(reason) // before Start, so that it launches nothing
	n.startRunner(a, opened)
	return nil
}

// abandonJobs ends the jobs of an agent that cannot have a runner.
func (n *node) abandonJobs(a *agent) {
	if a.openJob != nil {
		a.recalled = append(a.recalled, *a.openJob)
	}
	for _, job := range a.recalled {
		n.emit(a, job.AbandonedReport("its node no longer runs it"))
	}
	a.openJob = nil
	a.recalled = nil
}
