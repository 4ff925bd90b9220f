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

// refusedError is the hub's reason for having no more to do with the node.
type refusedError string

func (t refusedError) Error() string { return string(t) }

// keepLease keeps the node's lease, term after term, until ctx ends or the hub turns it away.
func (n *node) keepLease(ctx context.Context) error {
	lease := transport.Lease{SecretDigest: transport.Digest(n.membership.Secret), Info: n.info, Instance: n.instance}
	for hasLogged := false; ctx.Err() == nil; transport.Rest(ctx) {
		err := n.holdTerm(ctx, lease)
		n.mu.Lock()
		wasOnline := n.hasTeam
		n.term = ""
		n.hasTeam = false
		n.mu.Unlock()
		n.link.AbortCalls()
		if _, final := errors.AsType[refusedError](err); final {
			return err
		}
		if ctx.Err() == nil && (wasOnline || !hasLogged) {
			hasLogged = true
			log.Printf("the hub is out of reach (%v); waiting for it", cmp.Or(n.conn.LastError(), err))
		}
	}
	return nil
}

// sayHello asks the hub whether this process is the node.
func (n *node) sayHello(ctx context.Context) error {
	switch closed := n.conn.ClosedError(); {
	case closed == nil:
	case n.membership.Pin == "":
		return refusedError("the NATS servers refuse this node (" + closed.Error() + "); give --creds a file that their operator has issued for it")
	case errors.Is(closed, transport.ErrRefused):
		return refusedError(transport.RevokedMessage(n.membership.Node))
	default:
		return refusedError("the hub has closed the connection (" + closed.Error() + "); `crux node join` makes a new one")
	}
	ctx, cancel := context.WithTimeout(ctx, 3*transport.RenewInterval)
	defer cancel()
	refusal, err := transport.Hello.Do(ctx, n.link, transport.HelloRequest{SecretDigest: transport.Digest(n.membership.Secret), Info: n.info, Instance: n.instance})
	if refusal != "" {
		return refusedError(refusal)
	}
	return err
}

// holdTerm keeps the lease for one term, and returns why that ended.
func (n *node) holdTerm(ctx context.Context, lease transport.Lease) error {
	changed := n.conn.Changed()
	if err := n.sayHello(ctx); err != nil {
		return err
	}
	renew, err := n.link.LeaseWriter(ctx)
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
	n.renewedAt = time.Now().Round(0)
	n.mu.Unlock()
	ticker := time.NewTicker(transport.RenewInterval)
	defer ticker.Stop()
	for n.isOnline() {
		lease.Count++
		sent := time.Now().Round(0)
		renewErr := renew(ctx, lease)
		// The user's own servers take a lease whether or not the hub is there.
		if renewErr != nil || n.membership.Pin == "" {
			helloErr := n.sayHello(ctx)
			if _, final := errors.AsType[refusedError](helloErr); final {
				return helloErr
			}
			renewErr = cmp.Or(renewErr, helloErr)
		}
		if renewErr == nil {
			n.mu.Lock()
			n.renewedAt = sent
			n.mu.Unlock()
		}
		select {
		case <-ticker.C:
		case <-changed:
			return errors.New("the connection was lost")
		case <-ctx.Done():
			lease.Term = ""
			return renew(context.WithoutCancel(ctx), lease)
		}
	}
	return errors.New("its lease has lapsed")
}

func (n *node) handleCheckTerm(ctx context.Context, asked transport.LeaseTerm) (none struct{}, err error) {
	if asked.Instance != n.instance {
		<-ctx.Done() // the first answer counts, and must be the other's
		return none, ctx.Err()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch asked.Term {
	case "":
	case n.currentTerm():
		n.link.AbortCalls() // it may be a new hub, which will never answer the last one's calls
	default:
		err = errors.New("that term is over")
	}
	return none, err
}

func (n *node) isOnline() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.currentTerm() != ""
}

// currentTerm returns the term, unless it has lapsed: by then a person may have cancelled
// a message that is still on its way. The wall clock counts, as the machine may have
// slept. The caller holds mu.
func (n *node) currentTerm() string {
	if time.Since(n.renewedAt) > transport.LeaseTimeout {
		n.term = ""
	}
	return n.term
}
