package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log"
	"time"

	"crux/internal/cluster/transport"
)

// turnedAway is the hub's reason for having no more to do with the node.
type turnedAway string

func (t turnedAway) Error() string { return string(t) }

// attend keeps the node's lease, term after term, until ctx ends or the hub turns it away.
func (n *node) attend(ctx context.Context) error {
	lease := transport.Lease{Key: transport.Digest(n.membership.Secret), About: n.about, Run: n.run}
	for told := false; ctx.Err() == nil; transport.Rest(ctx) {
		err := n.hold(ctx, lease)
		n.mu.Lock()
		reached := n.hired
		n.term = ""
		n.hired = false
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

// greet asks the hub whether this process is the node.
func (n *node) greet(ctx context.Context) error {
	switch closed := n.conn.Closed(); {
	case closed == nil:
	case n.membership.Pin == "":
		return turnedAway("the NATS servers refuse this node (" + closed.Error() + "); give --creds a file that their operator has issued for it")
	case errors.Is(closed, transport.ErrRefused):
		return turnedAway(transport.Revoked(n.membership.Node))
	default:
		return turnedAway("the hub has closed the connection (" + closed.Error() + "); `crux node join` makes a new one")
	}
	ctx, cancel := context.WithTimeout(ctx, 3*transport.Beat)
	defer cancel()
	refusal, err := transport.Hello.Do(ctx, n.link, transport.Greeting{Key: transport.Digest(n.membership.Secret), About: n.about, Run: n.run})
	if refusal != "" {
		return turnedAway(refusal)
	}
	return err
}

// hold keeps the lease for one term, and returns why that ended.
func (n *node) hold(ctx context.Context, lease transport.Lease) error {
	changed := n.conn.Changed()
	if err := n.greet(ctx); err != nil {
		return err
	}
	renew, err := n.link.Renewer(ctx)
	if err != nil {
		return err
	}
	select {
	case <-changed: // the greeting waited for the connection, whose making would end the term at once
		return errors.New("the connection is new")
	default:
	}
	lease.Term = rand.Text()
	n.mu.Lock()
	n.term = lease.Term
	n.renewed = time.Now().Round(0)
	n.mu.Unlock()
	beat := time.NewTicker(transport.Beat)
	defer beat.Stop()
	for n.inReach() {
		lease.Count++
		sent := time.Now().Round(0)
		failed := renew(ctx, lease)
		// The user's own servers take a lease whether or not the hub is there.
		if failed != nil || n.membership.Pin == "" {
			answer := n.greet(ctx)
			if _, final := errors.AsType[turnedAway](answer); final {
				return answer
			}
			failed = cmp.Or(failed, answer)
		}
		if failed == nil {
			n.mu.Lock()
			n.renewed = sent
			n.mu.Unlock()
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

func (n *node) answerRoll(ctx context.Context, called transport.Tenure) (none struct{}, err error) {
	if called.Run != n.run {
		<-ctx.Done() // the first answer counts, and must be the other's
		return none, ctx.Err()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch called.Term {
	case "":
	case n.current():
		n.link.Break() // it may be a new hub, which will never answer the last one's calls
	default:
		err = errors.New("that term is over")
	}
	return none, err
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
	if time.Since(n.renewed) > transport.Lapse {
		n.term = ""
	}
	return n.term
}
