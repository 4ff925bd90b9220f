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

// remote stands for a runner on a node. Its peer's mu guards all of it.
type remote struct {
	peer *Peer
	spec transport.Spec
	send func(...runner.Event)
	// open is the job whose end is not stored yet.
	open *runner.Job
	// stint names its last hiring. A status from an earlier one is out of date.
	stint  string
	status runner.Status
	shown  types.State
	// leaving is the reason for a Stop.
	leaving string
	// changed, if anyone has inspected it, is closed at the next change of its screen.
	changed chan struct{}
}

var _ runner.Runner = (*remote)(nil)

// Start is pane.Start for an agent on a node, which need not be in reach.
func (h *Hub) Start(spec runner.Spec, open *runner.Job, send func(...runner.Event)) runner.Runner {
	p := h.Peer(spec.Agent.Node)
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &remote{peer: p, spec: h.travelling(spec), send: send, open: open}
	if open != nil { // an earlier crux kept no record of that
		p.noteRunning(spec.Agent.Name, p.running[spec.Agent.Name])
	}
	p.agents[spec.Agent.Name] = r
	if p.online {
		p.order(r.hire(), true)
	} else {
		r.miss()
	}
	return r
}

func (h *Hub) travelling(spec runner.Spec) transport.Spec {
	if inside, err := filepath.Rel(string(h.Project), spec.Agent.Workdir); err == nil && filepath.IsLocal(inside) {
		spec.Agent.Workdir = inside
	}
	return transport.Spec{
		Agent: spec.Agent, Position: spec.Position, Brief: spec.Brief, Token: spec.Env[project.TokenVariable],
		TrafficLimit: spec.TrafficLimit, Budgeted: spec.Budgeted,
	}
}

// hire returns the order that says all about the agent, and begins a stint.
func (r *remote) hire() transport.Order {
	r.stint = rand.Text()
	name := r.spec.Agent.Name
	recalled := r.peer.recalledFrom(name)
	if r.leaving != "" {
		if r.open != nil {
			recalled = append(recalled, *r.open)
		}
		return transport.Order{Verb: transport.Stop, Agent: name, Stint: r.stint, Text: r.leaving, Recalled: recalled}
	}
	r.peer.noteRunning(name, r.peer.running[name])
	return transport.Order{Verb: transport.Hire, Agent: name, Stint: r.stint, Spec: new(r.spec), Job: r.open, Text: string(r.shown), Recalled: recalled}
}

// do applies a change, and sends the order for it. A fenced order is one that the next hiring replaces.
func (r *remote) do(order transport.Order, fenced bool, apply func()) {
	r.peer.mu.Lock()
	defer r.peer.mu.Unlock()
	if apply != nil {
		apply()
	}
	order.Agent = r.spec.Agent.Name
	order.Stint = r.stint
	r.peer.order(order, fenced)
}

func (r *remote) Deliver(job runner.Job) {
	r.do(transport.Order{Verb: transport.Deliver, Job: &job}, true, func() {
		r.open = &job
		if !r.peer.online { // it went out of reach this instant
			r.emit(runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Returned})
			r.open = nil
		}
	})
}

func (r *remote) Stored(id string, attempt int) {
	r.do(transport.Order{Verb: transport.Stored, Text: id, Attempt: attempt}, true, nil)
}

// Cancel is not for what the node was handed; that needs a Recall.
func (r *remote) Cancel(id string) {
	r.do(transport.Order{Verb: transport.Cancel, Text: id}, true, nil)
}

func (r *remote) Interrupt() { r.do(transport.Order{Verb: transport.Interrupt}, false, nil) }
func (r *remote) Restart(fresh bool) {
	r.do(transport.Order{Verb: transport.Restart, Yes: fresh}, false, nil)
}
func (r *remote) Forget() { r.do(transport.Order{Verb: transport.Forget}, false, nil) }
func (r *remote) Revive() { r.do(transport.Order{Verb: transport.Revive}, true, nil) }

// Show sends only the state that the router adds. The node knows the others, and a turn
// would cost two more orders.
func (r *remote) Show(state types.State) {
	if state != types.StateRateLimited {
		state = ""
	}
	r.peer.mu.Lock()
	same := state == r.shown
	r.peer.mu.Unlock()
	if !same {
		r.do(transport.Order{Verb: transport.Show, Text: string(state)}, true, func() { r.shown = state })
	}
}

func (r *remote) Update(spec runner.Spec) {
	next := r.peer.hub.travelling(spec)
	r.peer.mu.Lock()
	same := reflect.DeepEqual(next, r.spec)
	r.peer.mu.Unlock()
	if !same {
		r.do(transport.Order{Verb: transport.Update, Spec: &next}, true, func() { r.spec = next })
	}
}

func (r *remote) Stop(reason string) {
	r.do(transport.Order{Verb: transport.Stop, Text: reason}, true, func() {
		r.leaving = reason
		if !r.peer.online {
			r.miss()
		}
	})
}

func (r *remote) Inspect(ctx context.Context) (runner.Inspection, error) {
	var changed chan struct{}
	reply, err := r.ask(ctx, transport.Order{Verb: transport.Inspect}, func() {
		if r.changed == nil {
			r.changed = make(chan struct{})
		}
		changed = r.changed
	})
	return runner.Inspection{Screen: reply.Screen, Seen: reply.Seen, Changed: changed}, err
}

func (r *remote) Answer(ctx context.Context, id string, approve bool) error {
	_, err := r.ask(ctx, transport.Order{Verb: transport.Answer, Text: id, Yes: approve}, func() {})
	return err
}

// ask goes the way of all orders and news, so that its reply follows what earlier orders caused.
func (r *remote) ask(ctx context.Context, order transport.Order, before func()) (transport.Reply, error) {
	p := r.peer
	replies := make(chan *transport.Reply, 1)
	p.mu.Lock()
	if p.online {
		before()
		p.asked++
		order.Agent = r.spec.Agent.Name
		order.Question = p.asked
		p.questions[p.asked] = replies
		p.order(order, true)
	} else {
		p.events.add(func() { close(replies) })
	}
	p.mu.Unlock()
	select {
	case reply := <-replies:
		if reply == nil {
			_, absent := p.Link()
			return transport.Reply{}, errors.Join(absent, errIf(absent == nil, transport.ErrDown.Error()))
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
