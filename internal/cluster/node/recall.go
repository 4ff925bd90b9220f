package node

import (
	"log"

	"crux/internal/cluster/transport"
	"crux/internal/pluginloader"
	"crux/internal/runner"
	"crux/internal/runner/pane"
	"crux/pkg/types"
)

// The callers of all functions in this file hold the node's mu.

// recall has the hub told how some jobs have ended, as soon as a runner can say.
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

// startReporter starts a runner that only reports on the recalled jobs of an agent that an earlier
// process has left, and then stops it. The hub may no longer have that agent's settings.
// It reports false if the journal is of no use.
func (n *node) startReporter(a *agent, reason string) bool {
	name := a.wanted.Agent.Name
	opened, err := pane.Open(n.host, name)
	if err != nil {
		return false
	}
	member := types.AgentConfig{Name: name, Plugin: opened.LastPlugin()}
	plugin, err := pluginloader.ForMember(member.Plugin, n.config.Plugins)
	if err != nil {
		return false
	}
	log.Printf("%s: stopped by %s", types.Printable(name), types.Printable(reason))
	a.spec = runner.Spec{Agent: member, Plugin: plugin}
	a.isStopping = true
	opened.Stop(reason) // before its start, so that it launches nothing
	n.startRunner(a, opened)
	return true
}

// abandonJobs ends the jobs of an agent for which there can be no runner.
func (n *node) abandonJobs(a *agent) {
	if a.openJob != nil {
		a.recalled = append(a.recalled, *a.openJob)
	}
	for _, job := range a.recalled {
		n.emit(a, job.Abandoned("its node no longer runs it"))
	}
	a.openJob = nil
	a.recalled = nil
}
