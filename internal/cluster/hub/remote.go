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

// remoteRunner stands for a runner on a node. Its peer's mu guards all of it.
type remoteRunner struct {
	peer *Peer
	spec transport.Spec
	send func(...runner.Event)
	// openJob is the job whose end is not stored yet.
	openJob *runner.Job
	// epoch names its last hiring. A status from an earlier one is out of date.
	epoch  string
	status runner.Status
	shown  types.State
	// stopReason is the reason for a Stop.
	stopReason string
	// changed, if anyone has inspected it, is closed at the next change of its screen.
	screenChanged chan struct{}
}

var _ runner.Runner = (*remoteRunner)(nil)

// StartRunner is pane.Start for an agent on a node, which need not be in reach.
func (h *Hub) StartRunner(spec runner.Spec, open *runner.Job, send func(...runner.Event)) runner.Runner {
	p := h.Peer(spec.Agent.Node)
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &remoteRunner{peer: p, spec: h.wireSpec(spec), send: send, openJob: open}
	if open != nil { // an earlier crux kept no record of that
		p.markRunning(spec.Agent.Name, p.running[spec.Agent.Name])
	}
	p.agents[spec.Agent.Name] = r
	if p.isOnline {
		p.send(r.startOrder(), true)
	} else {
		r.handleOffline()
	}
	return r
}

func (h *Hub) wireSpec(spec runner.Spec) transport.Spec {
	if inside, err := filepath.Rel(string(h.Project), spec.Agent.Workdir); err == nil && filepath.IsLocal(inside) {
		spec.Agent.Workdir = inside
	}
	return transport.Spec{
		Agent: spec.Agent, Position: spec.Position, Brief: spec.Brief, Token: spec.Env[project.TokenVariable],
		TrafficLimit: spec.TrafficLimit, Budgeted: spec.Budgeted,
	}
}

// startOrder returns the order that says all about the agent, and begins a stint.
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
	return transport.Order{Verb: transport.VerbStart, Agent: name, Epoch: r.epoch, Spec: new(r.spec), Job: r.openJob, Argument: string(r.shown), Recalled: recalled}
}

// do applies a change, and sends the order for it. A fenced order is one that the next hiring replaces.
func (r *remoteRunner) do(order transport.Order, thisTermOnly bool, apply func()) {
	r.peer.mu.Lock()
	defer r.peer.mu.Unlock()
	if apply != nil {
		apply()
	}
	order.Agent = r.spec.Agent.Name
	order.Epoch = r.epoch
	r.peer.send(order, thisTermOnly)
}

func (r *remoteRunner) Deliver(job runner.Job) {
	r.do(transport.Order{Verb: transport.VerbDeliver, Job: &job}, true, func() {
		r.openJob = &job
		if !r.peer.isOnline { // it went out of reach this instant
			r.emit(runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Returned})
			r.openJob = nil
		}
	})
}

func (r *remoteRunner) Stored(id string, attempt int) {
	r.do(transport.Order{Verb: transport.VerbStored, Argument: id, Attempt: attempt}, true, nil)
}

// Cancel is not for what the node was handed; that needs a Recall.
func (r *remoteRunner) Cancel(id string) {
	r.do(transport.Order{Verb: transport.VerbCancel, Argument: id}, true, nil)
}

func (r *remoteRunner) Interrupt() { r.do(transport.Order{Verb: transport.VerbInterrupt}, false, nil) }
func (r *remoteRunner) Restart(fresh bool) {
	r.do(transport.Order{Verb: transport.VerbRestart, FreshOrApprove: fresh}, false, nil)
}
func (r *remoteRunner) Forget() { r.do(transport.Order{Verb: transport.VerbForget}, false, nil) }
func (r *remoteRunner) Revive() { r.do(transport.Order{Verb: transport.VerbRevive}, true, nil) }

// Show sends only the state that the router adds. The node knows the others, and a turn
// would cost two more orders.
func (r *remoteRunner) Show(state types.State) {
	if state != types.StateRateLimited {
		state = ""
	}
	r.peer.mu.Lock()
	same := state == r.shown
	r.peer.mu.Unlock()
	if !same {
		r.do(transport.Order{Verb: transport.VerbShow, Argument: string(state)}, true, func() { r.shown = state })
	}
}

func (r *remoteRunner) Update(spec runner.Spec) {
	next := r.peer.hub.wireSpec(spec)
	r.peer.mu.Lock()
	same := reflect.DeepEqual(next, r.spec)
	r.peer.mu.Unlock()
	if !same {
		r.do(transport.Order{Verb: transport.VerbUpdate, Spec: &next}, true, func() { r.spec = next })
	}
}

func (r *remoteRunner) Stop(reason string) {
	r.do(transport.Order{Verb: transport.VerbStop, Argument: reason}, true, func() {
		r.stopReason = reason
		if !r.peer.isOnline {
			r.handleOffline()
		}
	})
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

// request goes the way of all orders and news, so that its reply follows what earlier orders caused.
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
		p.send(order, true)
	} else {
		p.callbacks.add(func() { close(replies) })
	}
	p.mu.Unlock()
	select {
	case reply := <-replies:
		if reply == nil {
			_, offline := p.Link()
			return transport.Reply{}, errors.Join(offline, errIf(offline == nil, transport.ErrDown.Error()))
		}
		return *reply, errIf(reply.Error != "", reply.Error)
	case <-ctx.Done():
		return transport.Reply{}, ctx.Err()
	}
}

func errIf(failed bool, text string) error {
	if failed {
		return errors.New(text)
	}
	return nil
}
