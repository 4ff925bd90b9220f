package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log"
	"time"

	"crux/internal/link"
)

// turnedAway is the hub's reason for having no more to do with the node.
type turnedAway string

func (t turnedAway) Error() string { return string(t) }

// attend keeps the node's lease, term after term, until ctx ends or the hub turns it away.
func (n *node) attend(ctx context.Context) error {
	lease := link.Lease{Key: link.Digest(n.membership.Secret), About: n.about, Run: rand.Text()}
	n.mu.Lock()
	n.run = lease.Run
	n.mu.Unlock()
	for told := false; ctx.Err() == nil; link.Rest(ctx) {
		err := n.hold(ctx, lease)
		n.mu.Lock()
		reached := n.hired
		n.term, n.hired = "", false
		n.mu.Unlock()
		n.link.Break()
		if _, final := errors.AsType[turnedAway](err); final {
			return err
		}
		if ctx.Err() == nil && (reached || !told) {
			told = true
			log.Printf("the hub is out of reach (%v); waiting for it", cmp.Or(n.conn.Fault(), err))
		}
	}
	return nil
}

func (n *node) greet(ctx context.Context, key string) error {
	if n.conn.Closed() && n.membership.Pin != "" {
		return turnedAway(link.Revoked(n.membership.Node))
	} else if n.conn.Closed() {
		return turnedAway("the NATS servers refuse this node's credentials; give --creds a file that their operator has issued for it")
	}
	ctx, cancel := context.WithTimeout(ctx, 2*link.Beat)
	defer cancel()
	refusal, err := link.Hello.Do(ctx, n.link, link.Greeting{Key: key, About: n.about})
	if refusal != "" {
		return turnedAway(refusal)
	}
	return err
}

// hold keeps the lease for one term, and returns why that ended.
func (n *node) hold(ctx context.Context, lease link.Lease) error {
	changed := n.conn.Changed()
	if err := n.greet(ctx, lease.Key); err != nil {
		return err
	}
	renew, err := n.link.Renewer(ctx)
	if err != nil {
		return err
	}
	lease.Term = rand.Text()
	n.mu.Lock()
	n.term, n.renewed = lease.Term, time.Now().Round(0)
	n.mu.Unlock()
	beat := time.NewTicker(link.Beat)
	defer beat.Stop()
	for n.inReach() {
		lease.Count++
		if sent := time.Now().Round(0); renew(ctx, lease) == nil {
			n.mu.Lock()
			n.renewed = sent
			n.mu.Unlock()
		} else if refusal, final := errors.AsType[turnedAway](n.greet(ctx, lease.Key)); final {
			return refusal
		}
		select {
		case <-beat.C:
		case <-changed:
			return errors.New("the connection was lost")
		case <-ctx.Done():
			lease.Term = ""
			return renew(context.WithoutCancel(ctx), lease)
		}
	}
	return errors.New("its lease has lapsed")
}

func (n *node) inReach() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.current() != ""
}

// current returns the term, unless it has lapsed: by then a person may have cancelled
// a message that is still on its way. The wall clock counts, as the machine may have
// slept. The caller holds mu.
func (n *node) current() string {
	if time.Since(n.renewed) > link.Lapse {
		n.term = ""
	}
	return n.term
}
