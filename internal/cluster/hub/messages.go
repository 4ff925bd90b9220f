package hub

import (
	"context"
	"fmt"

	"crux/internal/cluster/transport"
)

// sendTeam says all that the node should be doing. The caller holds mu.
func (p *Peer) sendTeam() {
	team := transport.Order{Verb: transport.VerbTeam}
	for _, r := range p.sortedAgents() {
		team.Team = append(team.Team, r.startOrder())
	}
	for _, name := range p.removedAgents() {
		team.Team = append(team.Team, transport.Order{Verb: transport.VerbStop, Agent: name, Argument: transport.ReasonRemoved, Recalled: p.recalledFrom(name)})
	}
	p.send(team, true)
}

// send is for the node's process as last seen, and if fenced for its present term
// alone. The caller holds mu.
func (p *Peer) send(order transport.Order, thisTermOnly bool) {
	order.Instance = p.lease.Instance
	if thisTermOnly {
		order.Term = p.lease.Term
	}
	if p.isOnline || !thisTermOnly && order.Instance != "" {
		p.orders.Add(order)
	}
}

// handleBatches passes news on, and reports whether it is stored.
func (p *Peer) handleBatches(ctx context.Context, id string, batches []transport.EventBatch) bool {
	p.mu.Lock()
	if id != p.lastMessageID { // or else the supervisor has it, and waits for room on the disk
		p.lastMessageID = id
		p.dispatch(id, batches)
	}
	stored := make(chan bool, 1)
	p.callbacks.add(func() { stored <- p.hub.AwaitStored() })
	p.mu.Unlock()
	select {
	case ok := <-stored:
		if ok {
			p.handleStored(batches)
		}
		return ok
	case <-ctx.Done():
		return false
	}
}

// dispatch gives each agent its news, and each question its reply. The caller holds mu.
func (p *Peer) dispatch(id string, batches []transport.EventBatch) {
	if batches == nil && p.isOnline { // what it said is in the journals too
		p.sendTeam()
	}
	for i, batch := range batches {
		if r := p.agents[batch.Agent]; r != nil {
			r.handleBatch(fmt.Sprint("node:", id, ".", i), batch)
		} else {
			p.handleRemovedAgent(batch)
		}
		if reply := batch.Reply; reply != nil && p.replies[reply.ID] != nil {
			replies := p.replies[reply.ID]
			delete(p.replies, reply.ID)
			p.callbacks.add(func() { replies <- reply }) // after the events that came before it
		}
	}
}

// handleStored forgets the jobs whose ends are stored.
func (p *Peer) handleStored(batches []transport.EventBatch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, batch := range batches {
		for _, event := range batch.Events {
			report := event.Report
			if report == nil {
				continue
			}
			if r := p.agents[batch.Agent]; r != nil {
				r.handleStored(*report)
			}
			if report.Final() && p.isRecalled(*report) {
				delete(p.recalled, report.ID)
				p.callbacks.add(p.hub.OnChange)
			}
		}
	}
}
