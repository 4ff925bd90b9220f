package hub

import (
	"context"
	"log"
	"reflect"
	"sync"
	"time"

	"crux/internal/cluster/transport"
	"crux/internal/connector/catalog"
)

// sentScripts is what a node has of the hub's scripts.
type sentScripts struct {
	// mu is held from reading the scripts until the node has them, so that it ends with the newest.
	mu sync.Mutex
	// set is nil when that is not known.
	set *catalog.Set
	// isFailing keeps a fault that lasts from filling the log.
	isFailing bool
}

// sendScripts begins a term, in which the node may be another than before.
func (p *Peer) sendScripts(ctx context.Context, l *transport.Link) error {
	p.scripts.mu.Lock()
	defer p.scripts.mu.Unlock()
	p.scripts.set = nil
	return p.sendChangedScripts(ctx, l)
}

// sendChangedScripts is called with scripts.mu held.
func (p *Peer) sendChangedScripts(ctx context.Context, l *transport.Link) error {
	p.mu.Lock()
	accepts := p.lease.Info.AcceptConnectors
	p.mu.Unlock()
	if !accepts {
		return nil
	}
	set, _ := catalog.Export(string(p.hub.Project)) // a folder that cannot be read has no scripts here either
	if reflect.DeepEqual(&set, p.scripts.set) {
		return nil
	}
	p.scripts.set = nil
	_, err := transport.Scripts.Do(ctx, l, set)
	if err == nil {
		p.scripts.set = &set
	}
	return err
}

func (p *Peer) shareScripts(ctx context.Context) {
	l, offline := p.Link()
	if offline != nil {
		return
	}
	p.scripts.mu.Lock()
	defer p.scripts.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, transport.LeaseTimeout)
	defer cancel()
	err := p.sendChangedScripts(ctx, l)
	if err != nil && !p.scripts.isFailing {
		log.Printf("node %s has not got the changed scripts: %v", p.name, err)
	}
	p.scripts.isFailing = err != nil
}

// ShareScripts returns once the accepting nodes in reach have the scripts as they are
// saved now, or have failed to take them.
func (h *Hub) ShareScripts(ctx context.Context) {
	var all sync.WaitGroup
	for _, p := range h.sortedPeers() {
		all.Go(func() { p.shareScripts(ctx) })
	}
	all.Wait()
}

// watchScripts polls: scripts may be links, in folders that do not exist yet, and
// the same look makes up for a failed sending.
func (h *Hub) watchScripts(ctx context.Context) {
	tick := time.NewTicker(2 * time.Second)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			h.ShareScripts(ctx)
		case <-ctx.Done():
			return
		}
	}
}
