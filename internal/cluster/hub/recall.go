package hub

import (
	"maps"
	"slices"

	"crux/internal/cluster/transport"
	"crux/internal/runner"
)

// Recall takes a job back from a node, now or whenever that is next in reach. Its agent need
// not be there any more. One last report follows; it is of an abandoned job only if the
// node is no longer a member.
func (h *Hub) Recall(node string, job runner.Job) {
	p := h.Peer(node)
	p.mu.Lock()
	defer p.mu.Unlock()
	id := job.Message.ID
	agent := job.Message.Agent
	if r := p.agents[agent]; r != nil && r.openJob != nil && r.openJob.Message.ID == id {
		r.openJob = nil
	}
	p.recalled[id] = job
	if record, _ := h.members.get(node); record.SecretDigest == "" {
		p.abandonRecalled("its node was revoked")
		return
	}
	p.send(transport.Order{Verb: transport.VerbRecall, Agent: agent, Recalled: []runner.Job{job}}, true)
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
		p.callbacks.add(func() { p.hub.ReportRecalled(job.Message.Agent, job.Abandoned(why)) })
	}
	clear(p.recalled)
}

// removedAgents names the agents that have left while the node was out of reach.
func (p *Peer) removedAgents() []string {
	names := slices.Collect(maps.Keys(p.running))
	for _, job := range p.recalled {
		names = append(names, job.Message.Agent)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return p.agents[name] != nil })
}

// handleRemovedAgent takes the news of such an agent.
func (p *Peer) handleRemovedAgent(batch transport.EventBatch) {
	for _, event := range batch.Events {
		if report := event.Report; report != nil && p.isRecalled(*report) {
			p.callbacks.add(func() { p.hub.ReportRecalled(batch.Agent, *report) })
		}
		if event.Stopped != nil {
			p.markStopped(batch.Agent)
			p.callbacks.add(p.hub.OnChange)
		}
	}
}
