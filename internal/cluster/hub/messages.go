package hub

import (
	"context"
	"fmt"

	"crux/internal/cluster/transport"
)

// sendTeam sends the node all of its agents and their open jobs. Each agent has an order
// of its own, so that a long message holds up no other. The caller holds mu.
func (p *Peer) sendTeam() {
	team := transport.Order{Verb: transport.VerbTeam}
	var orders []transport.Order
	for _, r := range p.sortedAgents() {
		team.Team = append(team.Team, transport.Order{Agent: r.spec.Agent.Name, Unset: r.spec.Agent.Unset, Withheld: r.spec.Withheld})
		orders = append(orders, r.startOrder())
	}
	for _, name := range p.removedAgents() {
		team.Team = append(team.Team, transport.Order{Agent: name})
		orders = append(orders, transport.Order{
			Verb: transport.VerbStop, Agent: name, Argument: transport.ReasonRemoved, Recalled: p.recalledFrom(name),
		})
	}
	p.send(team)
	for _, order := range orders {
		p.send(order)
	}
}

// giveBack returns the jobs of withdrawn deliveries to the router, since the node has never seen them. The caller holds mu.
func (p *Peer) giveBack(withdrawn []transport.Order) {
	for _, order := range withdrawn {
		if r := p.agents[order.Agent]; r != nil && order.Verb == transport.VerbDeliver {
			r.giveBack(*order.Job)
		}
	}
}

// send queues an order for the node's current process. The caller holds mu.
//
// Most orders are valid for the current term only, and are dropped while the node is offline,
// because the next term's team makes up for them. It cannot make up for an interrupt or
// a restart, so those stay valid for as long as the process lives.
func (p *Peer) send(order transport.Order) {
	order.Instance = p.lease.Instance
	switch order.Verb {
	case transport.VerbInterrupt, transport.VerbRestart, transport.VerbForget:
		if p.isOnline || order.Instance != "" {
			p.orders.Add(order)
		}
	default:
		order.Term = p.lease.Term
		if p.isOnline {
			p.orders.Add(order)
		}
	}
}

// handleBatches passes one message from the node to the supervisor, and returns true once that has stored it.
func (p *Peer) handleBatches(ctx context.Context, id string, batches []transport.EventBatch) bool {
	p.mu.Lock()
	if id != p.lastMessageID { // on a repeat, the supervisor has the events already, and is waiting for disk space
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

// dispatch gives each runner its events, and each waiting request its reply. The caller holds mu.
func (p *Peer) dispatch(id string, batches []transport.EventBatch) {
	if batches == nil && p.isOnline { // the message was unreadable; the node's journals will report the same again
		p.giveBack(p.orders.Withdraw(func(order transport.Order) bool { return order.Job != nil }))
		p.sendTeam()
	}
	for i, batch := range batches {
		if r := p.agents[batch.Agent]; r != nil {
			r.handleBatch(fmt.Sprint("node:", id, ".", i), batch)
		} else {
			p.handleRemovedAgent(batch)
		}
		reply := batch.Reply
		if reply != nil && p.replies[reply.ID] != nil {
			replies := p.replies[reply.ID]
			delete(p.replies, reply.ID)
			p.callbacks.add(func() { replies <- reply }) // queued, so that it follows the earlier events
		}
	}
}

// handleStored updates the open and the recalled jobs from reports that are now stored.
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
			if report.IsFinal() && p.isRecalled(*report) {
				delete(p.recalled, report.ID)
				p.callbacks.add(p.hub.OnChange)
			}
		}
	}
}
