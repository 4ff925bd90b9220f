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

// follow watches a member's lease and reads its news, until unfollow. The caller holds admitting.
func (p *Peer) follow() {
	ctx, cancel := context.WithCancel(p.hub.ctx)
	var both sync.WaitGroup
	both.Go(func() {
		select {
		case <-p.hub.begun:
		case <-ctx.Done():
			return
		}
		both.Go(func() { p.watch(ctx) })
		transport.Receive(ctx, p.link, func(id string, batch []transport.News) bool { return p.hear(ctx, id, batch) })
	})
	p.hub.working.Go(both.Wait)
	p.unfollow = func() { cancel(); both.Wait() }
}

func (p *Peer) watch(ctx context.Context) {
	for provided := false; ctx.Err() == nil; {
		var err error
		if !provided {
			err = p.link.Provide(ctx)
		}
		if err == nil {
			p.complain(nil)
			err = p.link.Leases(ctx, func(lease transport.Lease) { p.renew(ctx, lease) })
		}
		if _, absent := p.Link(); absent == nil && ctx.Err() == nil {
			p.change(p.lose)
		}
		provided = err == nil
		if !provided && ctx.Err() == nil {
			p.complain(cmp.Or(p.hub.conn.Fault(), err))
			transport.Rest(ctx)
		}
	}
}

func (p *Peer) complain(err error) {
	fault := ""
	if err != nil {
		fault = err.Error()
	}
	p.mu.Lock()
	changed := p.fault != fault
	p.mu.Unlock()
	if changed {
		p.change(func() { p.fault = fault })
	}
}

// renew takes a lease. At each new term, the node gets its whole team again.
func (p *Peer) renew(ctx context.Context, lease transport.Lease) {
	if record, _ := p.hub.members.get(p.name); lease.Key != record.Key || lease.About.Protocol != transport.Protocol {
		return
	}
	p.mu.Lock()
	last, online := p.lease, p.online
	p.lease = lease
	p.mu.Unlock()
	// A new watch begins with the renewal that the last one ended with.
	if lease.Term == last.Term && (online || lease.Count == last.Count) {
		return
	}
	if lease.Term == "" { // it has stopped its agents, and leaves
		p.change(func() {
			p.lose()
			p.noteAllStopped()
		})
		return
	}
	if online {
		p.change(p.lose)
	}
	p.link.Break()
	if !p.answers(ctx, 2*transport.Beat, transport.Tenure{Run: lease.Run, Term: lease.Term}) {
		return // the lease may be the last of a process that has died since
	}
	patience, cancel := context.WithTimeout(ctx, transport.Lapse)
	defer cancel()
	if err := p.sendScripts(patience, p.link); err != nil {
		log.Printf("node %s has not got the scripts: %v", p.name, err)
		return // the next renewal tries again
	}
	p.change(func() {
		log.Printf("node %s is in reach", p.name)
		p.online = true
		p.awaited = false
		p.since = time.Now()
		close(p.arrived)
		p.sendTeam()
	})
}

func (p *Peer) answers(ctx context.Context, within time.Duration, called transport.Tenure) bool {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	_, err := transport.Roll.Do(ctx, p.link, called)
	return err == nil
}

// sendTeam says all that the node should be doing. The caller holds mu.
func (p *Peer) sendTeam() {
	team := transport.Order{Verb: transport.Team}
	for _, r := range p.placed() {
		team.Team = append(team.Team, r.hire())
	}
	for _, name := range p.departed() {
		team.Team = append(team.Team, transport.Order{Verb: transport.Stop, Agent: name, Text: transport.Removal, Recalled: p.recalledFrom(name)})
	}
	p.order(team, true)
}

// order is for the node's process as last seen, and if fenced for its present term
// alone. The caller holds mu.
func (p *Peer) order(order transport.Order, fenced bool) {
	order.Run = p.lease.Run
	if fenced {
		order.Term = p.lease.Term
	}
	if p.online || !fenced && order.Run != "" {
		p.orders.Add(order)
	}
}

// hear passes news on, and reports whether it is stored.
func (p *Peer) hear(ctx context.Context, id string, batch []transport.News) bool {
	p.mu.Lock()
	if id != p.heard { // or else the supervisor has it, and waits for room on the disk
		p.heard = id
		p.pass(id, batch)
	}
	stored := make(chan bool, 1)
	p.events.add(func() { stored <- p.hub.Stored() })
	p.mu.Unlock()
	select {
	case ok := <-stored:
		if ok {
			p.settle(batch)
		}
		return ok
	case <-ctx.Done():
		return false
	}
}

// pass gives each agent its news, and each question its reply. The caller holds mu.
func (p *Peer) pass(id string, batch []transport.News) {
	if batch == nil && p.online { // what it said is in the journals too
		p.sendTeam()
	}
	for i, news := range batch {
		if r := p.agents[news.Agent]; r != nil {
			r.hear(fmt.Sprint("node:", id, ".", i), news)
		} else {
			p.hearDeparted(news)
		}
		if reply := news.Reply; reply != nil && p.questions[reply.Question] != nil {
			replies := p.questions[reply.Question]
			delete(p.questions, reply.Question)
			p.events.add(func() { replies <- reply }) // after the events that came before it
		}
	}
}

// settle forgets the jobs whose ends are stored.
func (p *Peer) settle(batch []transport.News) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, news := range batch {
		for _, event := range news.Events {
			report := event.Report
			if report == nil {
				continue
			}
			if r := p.agents[news.Agent]; r != nil {
				r.settle(*report)
			}
			if report.Final() && p.isRecalled(*report) {
				delete(p.recalled, report.ID)
				p.events.add(p.hub.Changed)
			}
		}
	}
}
