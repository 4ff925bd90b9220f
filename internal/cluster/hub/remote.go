package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"reflect"

	"crux/internal/cluster/transport"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/pkg/types"
)

// remoteRunner is the runner of an agent on a node. It turns each call into an order for
// the real runner there. Its peer's mu guards all its fields.
type remoteRunner struct {
	peer *Peer
	spec transport.Spec
	send func(...runner.Event)
	// openJob is the job whose final report is not stored yet.
	openJob *runner.Job
	// epoch is a random id that changes with each startOrder. A status from an earlier epoch is out of date.
	epoch  string
	status runner.Status
	shown  types.State
	// stopReason is "" until Stop is called.
	stopReason string
	// screenChanged is made by Inspect, and closed at the next change of the screen.
	screenChanged chan struct{}
}

var _ runner.Runner = (*remoteRunner)(nil)

// StartRunner is pane.Runner.Start for an agent on a node, which need not be online.
func (h *Hub) StartRunner(spec runner.Spec, open *runner.Job, send func(...runner.Event)) runner.Runner {
	p := h.Peer(spec.Agent.Node)
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &remoteRunner{peer: p, spec: h.wireSpec(spec), send: send, openJob: open}
	if open != nil { // a released version of crux did not store running.json
		p.markRunning(spec.Agent.Name, p.running[spec.Agent.Name])
	}
	p.agents[spec.Agent.Name] = r
	if p.isOnline {
		p.send(r.startOrder())
	} else {
		r.handleOffline()
	}
	return r
}

// wireSpec returns the part of a spec that is sent to a node.
func (h *Hub) wireSpec(spec runner.Spec) transport.Spec {
	inside, err := filepath.Rel(string(h.Project), spec.Agent.Workdir)
	if err == nil && filepath.IsLocal(inside) {
		spec.Agent.Workdir = inside
	}
	return transport.Spec{
		Agent: spec.Agent, Position: spec.Position, Brief: spec.Brief, Token: spec.Env[project.TokenVariable],
		TrafficLimit: spec.TrafficLimit, Budgeted: spec.HasBudget, Withheld: spec.Withheld,
	}
}

// startOrder begins a new epoch, and returns the order that starts the agent, or stops it after a Stop.
func (r *remoteRunner) startOrder() transport.Order {
	r.epoch = rand.Text()
	name := r.spec.Agent.Name
	recalled := r.peer.recalledFrom(name)
	if r.stopReason != "" {
		if r.openJob != nil {
			recalled = append(recalled, *r.openJob)
		}
		return transport.Order{Verb: transport.VerbStop, Agent: name, Epoch: r.epoch, Argument: r.stopReason, Recalled: recalled}
	}
	r.peer.markRunning(name, r.peer.running[name])
	return transport.Order{
		Verb: transport.VerbStart, Agent: name, Epoch: r.epoch,
		Spec: new(r.spec), Job: r.openJob, Argument: string(r.shown), Recalled: recalled,
	}
}

// order sends an order for this agent.
func (r *remoteRunner) order(order transport.Order) {
	r.peer.mu.Lock()
	defer r.peer.mu.Unlock()
	r.orderLocked(order)
}

func (r *remoteRunner) orderLocked(order transport.Order) {
	order.Agent = r.spec.Agent.Name
	order.Epoch = r.epoch
	r.peer.send(order)
}

func (r *remoteRunner) Deliver(job runner.Job) {
	r.peer.mu.Lock()
	defer r.peer.mu.Unlock()
	if !r.peer.isOnline { // it went offline just after the router chose this agent
		r.giveBack(job)
		return
	}
	r.openJob = &job
	r.orderLocked(transport.Order{Verb: transport.VerbDeliver, Job: &job})
}

// giveBack reports that a job has not reached the node, and never will.
func (r *remoteRunner) giveBack(job runner.Job) {
	r.openJob = nil
	r.emit(runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Returned})
}

// withdrawJob takes back the order with the open job, if that is still being transferred. Otherwise the
// job would be typed as soon as it has arrived, however long before that it was cancelled. It returns that order's verb, or "".
func (r *remoteRunner) withdrawJob() transport.Verb {
	name := r.spec.Agent.Name
	withdrawn := r.peer.orders.Withdraw(func(order transport.Order) bool { return order.Agent == name && order.Job != nil })
	r.peer.giveBack(withdrawn)
	if len(withdrawn) == 0 {
		return ""
	}
	return withdrawn[0].Verb
}

func (r *remoteRunner) Stored(id string, attempt int) {
	r.order(transport.Order{Verb: transport.VerbStored, Argument: id, Attempt: attempt})
}

// Cancel is not for a job that the node was handed. That needs Hub.Recall.
func (r *remoteRunner) Cancel(id string) {
	r.order(transport.Order{Verb: transport.VerbCancel, Argument: id})
}

func (r *remoteRunner) Interrupt() { r.order(transport.Order{Verb: transport.VerbInterrupt}) }
func (r *remoteRunner) Forget()    { r.order(transport.Order{Verb: transport.VerbForget}) }
func (r *remoteRunner) Revive()    { r.order(transport.Order{Verb: transport.VerbRevive}) }

func (r *remoteRunner) Restart(fresh bool) {
	r.order(transport.Order{Verb: transport.VerbRestart, FreshOrApprove: fresh})
}

// Show sends only rate_limited, the one state that the router adds. The node knows the
// others, and sending them would cost two more orders in each turn.
func (r *remoteRunner) Show(state types.State) {
	if state != types.StateRateLimited {
		state = ""
	}
	r.peer.mu.Lock()
	defer r.peer.mu.Unlock()
	if state != r.shown {
		r.shown = state
		r.orderLocked(transport.Order{Verb: transport.VerbShow, Argument: string(state)})
	}
}

func (r *remoteRunner) Update(spec runner.Spec) {
	next := r.peer.hub.wireSpec(spec)
	r.peer.mu.Lock()
	defer r.peer.mu.Unlock()
	if !reflect.DeepEqual(next, r.spec) {
		r.spec = next
		r.orderLocked(transport.Order{Verb: transport.VerbUpdate, Spec: &next})
	}
}

func (r *remoteRunner) Stop(reason string) {
	r.peer.mu.Lock()
	defer r.peer.mu.Unlock()
	r.stopReason = reason
	if !r.peer.isOnline {
		r.handleOffline()
		return
	}
	if r.withdrawJob() == transport.VerbStart {
		r.peer.send(r.startOrder())
		return
	}
	r.orderLocked(transport.Order{Verb: transport.VerbStop, Argument: reason})
}

func (r *remoteRunner) Inspect(ctx context.Context) (runner.Inspection, error) {
	var changed chan struct{}
	reply, err := r.request(ctx, transport.Order{Verb: transport.VerbInspect}, func() {
		if r.screenChanged == nil {
			r.screenChanged = make(chan struct{})
		}
		changed = r.screenChanged
	})
	return runner.Inspection{Screen: reply.Screen, Seen: reply.Seen, Changed: changed}, err
}

func (r *remoteRunner) Answer(ctx context.Context, id string, approve bool) error {
	_, err := r.request(ctx, transport.Order{Verb: transport.VerbAnswer, Argument: id, FreshOrApprove: approve}, func() {})
	return err
}

// request sends an order and waits for its reply. It uses the streams and not a call, so that the
// reply comes after the events of earlier orders, unless those wait for a transfer.
// before runs under mu, just before the order is sent.
func (r *remoteRunner) request(ctx context.Context, order transport.Order, before func()) (transport.Reply, error) {
	p := r.peer
	replies := make(chan *transport.Reply, 1)
	p.mu.Lock()
	if p.isOnline {
		before()
		p.lastReplyID++
		order.Agent = r.spec.Agent.Name
		order.ReplyID = p.lastReplyID
		p.replies[p.lastReplyID] = replies
		p.send(order)
	} else {
		p.callbacks.add(func() { close(replies) })
	}
	p.mu.Unlock()
	select {
	case reply := <-replies:
		if reply != nil {
			return *reply, errorFrom(reply.Error)
		}
		if _, err := p.Link(); err != nil {
			return transport.Reply{}, err
		}
		return transport.Reply{}, errors.New(transport.ErrDown.Error()) // the node went offline, and is back already
	case <-ctx.Done():
		return transport.Reply{}, ctx.Err()
	}
}

// errorFrom returns the error that a node has sent as text, or nil for "".
func errorFrom(text string) error {
	if text == "" {
		return nil
	}
	return errors.New(text)
}
