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
	if r := p.agents[agent]; r != nil && r.open != nil && r.open.Message.ID == id {
		r.open = nil
	}
	p.recalled[id] = job
	if record, _ := h.members.get(node); record.Key == "" {
		p.abandonRecalled("its node was revoked")
		return
	}
	p.order(transport.Order{Verb: transport.Recall, Agent: agent, Recalled: []runner.Job{job}}, true)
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
		p.events.add(func() { p.hub.Report(job.Message.Agent, job.Abandoned(why)) })
	}
	clear(p.recalled)
}

// departed names the agents that have left while the node was out of reach.
func (p *Peer) departed() []string {
	names := slices.Collect(maps.Keys(p.running))
	for _, job := range p.recalled {
		names = append(names, job.Message.Agent)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return p.agents[name] != nil })
}

// hearDeparted takes the news of such an agent.
func (p *Peer) hearDeparted(news transport.News) {
	for _, event := range news.Events {
		if report := event.Report; report != nil && p.isRecalled(*report) {
			p.events.add(func() { p.hub.Report(news.Agent, *report) })
		}
		if event.Stopped != nil {
			p.noteStopped(news.Agent)
			p.events.add(p.hub.Changed)
		}
	}
}
