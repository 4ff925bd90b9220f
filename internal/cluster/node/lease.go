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

// refusedError is the reason why the hub has refused this node. It ends the node.
type refusedError string

func (e refusedError) Error() string { return string(e) }

func isRefused(err error) bool {
	_, ok := errors.AsType[refusedError](err)
	return ok
}

// keepLease holds the lease, one term after another, until ctx ends or the hub refuses the node.
func (n *node) keepLease(ctx context.Context) error {
	lease := transport.Lease{SecretDigest: transport.Digest(n.membership.Secret), Info: n.info, Instance: n.instance}
	if restart := n.monitor.Restart; restart != nil {
		lease.Crash = restart.Cause
	}
	hasLogged := false
	for ctx.Err() == nil {
		err := n.holdTerm(ctx, lease)
		n.mu.Lock()
		wasOnline := n.hasTeam
		n.term = ""
		n.hasTeam = false
		n.mu.Unlock()
		n.link.AbortCalls()
		if wasOnline {
			lease.Crash = "" // the hub has logged it
		}
		if isRefused(err) {
			return err
		}
		if ctx.Err() == nil && (wasOnline || !hasLogged) {
			hasLogged = true
			log.Printf("the hub is unreachable (%v); waiting for it", cmp.Or(n.conn.LastError(), err))
		}
		transport.WaitToRetry(ctx)
	}
	return nil
}

// sayHello asks the hub whether this process may act as the node.
func (n *node) sayHello(ctx context.Context) error {
	closed := n.conn.ClosedError()
	switch {
	case closed == nil:
	case n.membership.Pin == "":
		return refusedError("the NATS servers refuse this node (" + closed.Error() + "); " +
			"give --creds a file that their operator has issued for it")
	case errors.Is(closed, transport.ErrRefused):
		return refusedError(transport.RevokedMessage(n.membership.Node))
	default:
		return refusedError("the hub has closed the connection (" + closed.Error() + "); `crux node join` makes a new one")
	}
	ctx, cancel := context.WithTimeout(ctx, 3*transport.RenewInterval)
	defer cancel()
	request := transport.HelloRequest{SecretDigest: transport.Digest(n.membership.Secret), Info: n.info, Instance: n.instance}
	refusal, err := transport.Hello.Do(ctx, n.link, request)
	if refusal != "" {
		return refusedError(refusal)
	}
	return err
}

// holdTerm renews the lease for one term, and returns why that term ended.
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
	case <-changed: // the connection was made during the hello, which would end this term at once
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
		// The user's NATS servers accept a lease even if the hub is down, so there only a hello shows that it is up.
		if renewErr != nil || n.membership.Pin == "" {
			helloErr := n.sayHello(ctx)
			if isRefused(helloErr) {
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
	return errors.New("its lease has expired")
}

func (n *node) handleCheckTerm(ctx context.Context, asked transport.LeaseTerm) (none struct{}, err error) {
	if asked.Instance != n.instance {
		<-ctx.Done() // stay silent: the first answer counts, and must come from the process that was asked
		return none, ctx.Err()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch asked.Term {
	case "":
	case n.currentTerm():
		n.link.AbortCalls() // this may be a new hub, which will never answer the calls made to the old one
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

// currentTerm returns the term, or "" once the lease has expired. An expired term must not take orders,
// since a person may have cancelled a message that is still on its way. This goes by the wall
// clock, as the machine may have slept. The caller holds mu.
func (n *node) currentTerm() string {
	if time.Since(n.renewedAt) > transport.LeaseTimeout {
		n.term = "" // for good: a late renewal must not revive it
	}
	return n.term
}
