package hub

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"crux/internal/cluster/transport"
)

// startWatching watches a member's lease and reads its news, until unfollow. The caller holds admitting.
func (p *Peer) startWatching() {
	ctx, cancel := context.WithCancel(p.hub.ctx)
	var both sync.WaitGroup
	both.Go(func() {
		select {
		case <-p.hub.ready:
		case <-ctx.Done():
			return
		}
		both.Go(func() { p.watchLease(ctx) })
		transport.Receive(ctx, p.link, func(id string, batches []transport.EventBatch) bool { return p.handleBatches(ctx, id, batches) })
	})
	p.hub.goroutines.Go(both.Wait)
	p.stopWatching = func() { cancel(); both.Wait() }
}

func (p *Peer) watchLease(ctx context.Context) {
	for hasStreams := false; ctx.Err() == nil; {
		var err error
		if !hasStreams {
			err = p.link.CreateStreams(ctx)
		}
		if err == nil {
			p.setLinkError(nil)
			err = p.link.WatchLease(ctx, func(lease transport.Lease) { p.handleLease(ctx, lease) })
		}
		if _, offline := p.Link(); offline == nil && ctx.Err() == nil {
			p.update(p.setOffline)
		}
		hasStreams = err == nil
		if !hasStreams && ctx.Err() == nil {
			p.setLinkError(cmp.Or(p.hub.conn.LastError(), err))
			transport.Rest(ctx)
		}
	}
}

func (p *Peer) setLinkError(err error) {
	text := ""
	if err != nil {
		text = err.Error()
	}
	p.mu.Lock()
	changed := p.linkError != text
	p.mu.Unlock()
	if changed {
		p.update(func() { p.linkError = text })
	}
}

// handleLease takes a lease. At each new term, the node gets its whole team again.
func (p *Peer) handleLease(ctx context.Context, lease transport.Lease) {
	if record, _ := p.hub.members.get(p.name); lease.SecretDigest != record.SecretDigest || lease.Info.Protocol != transport.Protocol {
		return
	}
	p.mu.Lock()
	last, online := p.lease, p.isOnline
	p.lease = lease
	p.mu.Unlock()
	// A new watch begins with the renewal that the last one ended with.
	if lease.Term == last.Term && (online || lease.Count == last.Count) {
		return
	}
	if lease.Term == "" { // it has stopped its agents, and leaves
		p.update(func() {
			p.setOffline()
			p.markAllStopped()
		})
		return
	}
	if online {
		p.update(p.setOffline)
	}
	p.link.AbortCalls()
	if !p.confirmsTerm(ctx, 2*transport.RenewInterval, transport.LeaseTerm{Instance: lease.Instance, Term: lease.Term}) {
		return // the lease may be the last of a process that has died since
	}
	limited, cancel := context.WithTimeout(ctx, transport.LeaseTimeout)
	defer cancel()
	if err := p.sendScripts(limited, p.link); err != nil {
		log.Printf("node %s has not got the scripts: %v", p.name, err)
		return // the next renewal tries again
	}
	p.update(func() {
		log.Printf("node %s is in reach", p.name)
		p.isOnline = true
		p.isExpected = false
		p.since = time.Now()
		close(p.nextOnline)
		p.sendTeam()
	})
}

func (p *Peer) confirmsTerm(ctx context.Context, timeout time.Duration, term transport.LeaseTerm) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := transport.CheckTerm.Do(ctx, p.link, term)
	return err == nil
}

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
