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

// sentScripts tracks which of the hub's scripts a node has.
type sentScripts struct {
	// mu is held from reading the scripts until the node has them, so that it ends up with the newest.
	mu sync.Mutex
	// set is what the node has, or nil if that is not known.
	set *catalog.Set
	// isFailing keeps a lasting error from filling the log.
	isFailing bool
}

// sendScripts sends all scripts at the start of a term, as the node may now be another machine.
func (p *Peer) sendScripts(ctx context.Context, l *transport.Link) error {
	p.scripts.mu.Lock()
	defer p.scripts.mu.Unlock()
	p.scripts.set = nil
	return p.sendChangedScripts(ctx, l)
}

// sendChangedScripts sends the scripts unless the node has them. The caller holds scripts.mu.
func (p *Peer) sendChangedScripts(ctx context.Context, l *transport.Link) error {
	p.mu.Lock()
	accepts := p.lease.Info.AcceptConnectors
	p.mu.Unlock()
	if !accepts {
		return nil
	}
	set, _ := catalog.Export(string(p.hub.Project)) // an unreadable folder gives the hub itself no scripts either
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
	l, err := p.Link()
	if err != nil {
		return
	}
	p.scripts.mu.Lock()
	defer p.scripts.mu.Unlock()
	err = p.sendChangedScripts(ctx, l)
	if err != nil && !p.scripts.isFailing {
		log.Printf("node %s did not receive the changed scripts: %v", p.name, err)
	}
	p.scripts.isFailing = err != nil
}

// ShareScripts sends changed scripts to the online nodes that accept them. It returns
// once each has them or has failed.
func (h *Hub) ShareScripts(ctx context.Context) {
	var all sync.WaitGroup
	for _, p := range h.sortedPeers() {
		all.Go(func() { p.shareScripts(ctx) })
	}
	all.Wait()
}

// watchScripts polls, because scripts may be links or be in folders that do not exist
// yet. Polling also retries a failed transfer.
func (p *Peer) watchScripts(ctx context.Context) {
	tick := time.NewTicker(2 * time.Second)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			p.shareScripts(ctx)
		case <-ctx.Done():
			return
		}
	}
}
