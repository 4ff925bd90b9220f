package hub

import (
	"cmp"
	"context"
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
