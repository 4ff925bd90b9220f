package hub

import (
	"cmp"
	"context"
	"log"
	"sync"
	"time"

	"crux/internal/cluster/transport"
)

// startWatching watches a member's lease, reads its events and sends it changed scripts, until stopWatching.
// The caller holds membershipMu.
func (p *Peer) startWatching() {
	ctx, cancel := context.WithCancel(p.hub.ctx)
	var all sync.WaitGroup
	all.Go(func() {
		select {
		case <-p.hub.ready:
		case <-ctx.Done():
			return
		}
		all.Go(func() { p.watchLease(ctx) })
		all.Go(func() { p.watchScripts(ctx) })
		transport.Receive(ctx, p.link, func(id string, batches []transport.EventBatch) bool { return p.handleBatches(ctx, id, batches) })
	})
	p.hub.goroutines.Go(all.Wait)
	p.stopWatching = func() {
		cancel()
		all.Wait()
	}
}

// watchLease sets the node online and offline as its lease comes and goes, until ctx ends.
func (p *Peer) watchLease(ctx context.Context) {
	hasStreams := false
	for ctx.Err() == nil {
		var err error
		if !hasStreams {
			err = p.link.CreateStreams(ctx)
		}
		if err == nil {
			p.setLinkError(nil)
			err = p.link.WatchLease(ctx, func(lease transport.Lease) { p.handleLease(ctx, lease) })
		}
		_, linkErr := p.Link()
		if linkErr == nil && ctx.Err() == nil {
			p.update(p.setOffline)
		}
		hasStreams = err == nil
		if !hasStreams && ctx.Err() == nil {
			p.setLinkError(cmp.Or(p.hub.conn.LastError(), err))
			transport.WaitToRetry(ctx)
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

// handleLease handles one renewal. At the start of each term, it sends the node its whole team again.
func (p *Peer) handleLease(ctx context.Context, lease transport.Lease) {
	record := p.hub.members.get(p.name)
	if lease.SecretDigest != record.SecretDigest || lease.Info.Protocol != transport.Protocol {
		return
	}
	p.mu.Lock()
	last := p.lease
	wasOnline := p.isOnline
	p.lease = lease
	p.mu.Unlock()
	// A new watch begins by repeating the last renewal, which does not show that the node is alive.
	if lease.Term == last.Term && (wasOnline || lease.Count == last.Count) {
		return
	}
	if lease.Term == "" { // the node has stopped its agents, and is exiting
		p.update(func() {
			p.setOffline()
			p.markAllStopped()
		})
		return
	}
	if wasOnline {
		p.update(p.setOffline)
	}
	p.link.AbortCalls()
	term := transport.LeaseTerm{Instance: lease.Instance, Term: lease.Term}
	if err := p.checkTerm(ctx, 2*transport.RenewInterval, term); err != nil {
		return // the process that wrote the lease may have died since
	}
	if err := p.sendScripts(ctx, p.link); err != nil {
		log.Printf("node %s did not receive the scripts: %v", p.name, err)
		return // the next renewal tries again
	}
	p.update(func() {
		log.Printf("node %s is online", p.name)
		p.isOnline = true
		p.isExpected = false
		p.since = time.Now()
		close(p.nextOnline)
		p.sendTeam()
		for _, r := range p.agents {
			r.handleOnline()
		}
	})
	if lease.Crash != "" {
		p.hub.OnRestart(p.name, lease.Crash)
	}
}

// checkTerm asks the node's process to confirm a term.
func (p *Peer) checkTerm(ctx context.Context, timeout time.Duration, term transport.LeaseTerm) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := transport.CheckTerm.Do(ctx, p.link, term)
	return err
}
