package hub

import (
	"fmt"

	"crux/internal/cluster/transport"
	"crux/internal/runner"
	"crux/pkg/types"
)

// The methods here turn what a node says, and its silence, into a runner's events.
// Their caller holds the peer's mu.

func (r *remote) emit(events ...runner.Event) {
	if len(events) > 0 {
		r.peer.events.add(func() { r.send(events...) })
	}
}

func (r *remote) hear(key string, news transport.News) {
	if news.Changed {
		r.wakeViewers()
	}
	var events []runner.Event
	current := news.Stint == r.stint && r.peer.online
	for i, e := range news.Events {
		switch {
		case e.Report != nil:
			events = append(events, *e.Report)
		case e.OwnTurn != nil:
			e.OwnTurn.Key = fmt.Sprint(key, ".", i)
			events = append(events, *e.OwnTurn)
		case e.Answer != nil:
			events = append(events, *e.Answer)
		case e.ToolUse != nil:
			events = append(events, *e.ToolUse)
		case e.Used != nil:
			events = append(events, *e.Used)
		case e.Notice != nil:
			events = append(events, *e.Notice)
		case e.Abilities != nil:
			events = append(events, *e.Abilities)
		case e.Status != nil && current:
			r.status = *e.Status
			r.peer.noteRunning(news.Agent, r.status.Request)
			events = append(events, r.status)
		case e.Stopped != nil && current:
			r.peer.noteStopped(news.Agent)
			if r.leaving != "" {
				r.leave()
				events = append(events, runner.Stopped{Err: errIf(*e.Stopped != "", *e.Stopped)})
			}
		}
	}
	r.emit(events...)
}

// settle takes a report that is stored.
func (r *remote) settle(report runner.Report) {
	switch {
	case r.open == nil || r.open.Message.ID != report.ID || r.open.Attempt != report.Attempt:
	case !report.Final():
		r.open = new(*r.open) // an order may still hold the old one
		r.open.Message.Status = types.StatusDelivered
	default:
		r.open = nil
	}
}

// miss says that the node is not in reach. Its job stays its own: it may be hard at work.
func (r *remote) miss() {
	r.wakeViewers()
	p := r.peer
	status := runner.Status{State: types.StateUnknown, Detail: p.absence(), Obstacle: "its node is not in reach", Away: true, Restarts: r.status.Restarts}
	request, mayRun := p.running[r.spec.Agent.Name]
	status.Request = request
	if record, _ := p.hub.members.get(p.name); record.Key == "" || p.refusal != "" {
		status.NeedsPerson = true
	} else if p.awaited {
		status.State = types.StateStarting
		status.Detail = "waiting for node " + p.name
	}
	if status != r.status {
		r.status = status
		r.emit(status)
	}
	if r.leaving != "" && status.State != types.StateStarting {
		if r.open != nil {
			p.recalled[r.open.Message.ID] = *r.open
		}
		r.leave()
		r.emit(runner.Stopped{Away: mayRun})
	}
}

// giveUp ends a job of which no news can come any more.
func (r *remote) giveUp(why string) {
	if r.open != nil {
		r.emit(r.open.Abandoned(why))
		r.open = nil
	}
}

func (r *remote) leave() {
	r.wakeViewers()
	delete(r.peer.agents, r.spec.Agent.Name)
}

func (r *remote) wakeViewers() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}
