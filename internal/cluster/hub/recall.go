package hub

import (
	"maps"
	"slices"

	"crux/internal/cluster/transport"
	"crux/internal/runner"
)

// Recall takes a job back from a node, now or when that is next online. The job's agent may have
// left the node. One final report follows, which says "abandoned" only if the node is no longer a member.
func (h *Hub) Recall(node string, job runner.Job) {
	p := h.Peer(node)
	p.mu.Lock()
	defer p.mu.Unlock()
	id := job.Message.ID
	agent := job.Message.Agent
	r := p.agents[agent]
	var withdrawn transport.Verb
	if r != nil && r.openJob != nil && r.openJob.Message.ID == id {
		withdrawn = r.withdrawJob()
		r.openJob = nil
	}
	if withdrawn == transport.VerbDeliver { // it has been given back, which is its final report
		return
	}
	p.recalled[id] = job
	switch {
	case !p.hasJoined():
		p.abandonRecalled("its node was revoked")
	case withdrawn == transport.VerbStart:
		p.send(r.startOrder())
	default:
		p.send(transport.Order{Verb: transport.VerbRecall, Agent: agent, Recalled: []runner.Job{job}})
	}
}

// The caller of each method below holds mu.

func (p *Peer) recalledFrom(agent string) (jobs []runner.Job) {
	for _, job := range p.recalled {
		if job.Message.Agent == agent {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (p *Peer) isRecalled(report runner.Report) bool {
	job, found := p.recalled[report.ID]
	return found && job.Attempt == report.Attempt
}

func (p *Peer) abandonRecalled(why string) {
	for _, job := range p.recalled {
		p.callbacks.add(func() { p.hub.ReportRecalled(job.Message.Agent, job.AbandonedReport(why)) })
	}
	clear(p.recalled)
}

// removedAgents names the agents that were removed while the node was offline, and that it may still run.
func (p *Peer) removedAgents() []string {
	names := slices.Collect(maps.Keys(p.running))
	for _, job := range p.recalled {
		names = append(names, job.Message.Agent)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return p.agents[name] != nil })
}

// handleRemovedAgent handles the events of an agent that no longer has a runner on the hub.
func (p *Peer) handleRemovedAgent(batch transport.EventBatch) {
	for _, event := range batch.Events {
		report := event.Report
		if report != nil && p.isRecalled(*report) {
			p.callbacks.add(func() { p.hub.ReportRecalled(batch.Agent, *report) })
		}
		if event.Stopped != nil {
			p.markStopped(batch.Agent)
			p.callbacks.add(p.hub.OnChange)
		}
	}
}
