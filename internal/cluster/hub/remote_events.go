package hub

import (
	"fmt"

	"crux/internal/cluster/transport"
	"crux/internal/runner"
	"crux/pkg/types"
)

// The methods in this file turn a node's events, and its going offline, into a runner's
// events. Their callers hold the peer's mu.

func (r *remoteRunner) emit(events ...runner.Event) {
	if len(events) > 0 {
		r.peer.callbacks.add(func() { r.send(events...) })
	}
}

// handleBatch passes a batch on to the supervisor. key identifies the batch, even if it is delivered twice.
func (r *remoteRunner) handleBatch(key string, batch transport.EventBatch) {
	if batch.ScreenChanged {
		r.wakeViewers()
	}
	var events []runner.Event
	isCurrent := batch.Epoch == r.epoch && r.peer.isOnline
	for i, e := range batch.Events {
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
		case e.Status != nil && isCurrent:
			r.status = *e.Status
			r.peer.markRunning(batch.Agent, r.status.Request)
			events = append(events, r.status)
		case e.Stopped != nil && isCurrent:
			r.peer.markStopped(batch.Agent)
			if r.stopReason != "" {
				r.remove()
				events = append(events, runner.Stopped{Err: errorFrom(*e.Stopped)})
			}
		}
	}
	r.emit(events...)
}

// handleStored updates the open job from a report that is now stored.
func (r *remoteRunner) handleStored(report runner.Report) {
	switch {
	case r.openJob == nil || r.openJob.Message.ID != report.ID || r.openJob.Attempt != report.Attempt:
	case !report.IsFinal():
		r.openJob = new(*r.openJob) // copy it, as a queued order may still point to the old one
		r.openJob.Message.Status = types.StatusDelivered
	default:
		r.openJob = nil
	}
}

// handleOffline reports that the node is offline. The agent keeps its job, since it may still be working on it.
func (r *remoteRunner) handleOffline() {
	r.wakeViewers()
	p := r.peer
	status := runner.Status{
		State: types.StateUnknown, Detail: p.offlineReason(), Obstacle: "its node is offline", IsOffline: true, Restarts: r.status.Restarts,
	}
	request, mayRun := p.running[r.spec.Agent.Name]
	status.Request = request
	status.NeedsInvitation = !p.hasJoined()
	if status.NeedsInvitation || p.refusal != "" {
		status.NeedsPerson = true
	} else if p.isExpected {
		status.State = types.StateStarting
		status.Detail = "waiting for node " + p.name
	}
	if status != r.status {
		r.status = status
		r.emit(status)
	}
	if r.stopReason != "" && status.State != types.StateStarting {
		if r.openJob != nil {
			p.recalled[r.openJob.Message.ID] = *r.openJob
		}
		r.remove()
		r.emit(runner.Stopped{IsOffline: mayRun})
	}
}

// handleOnline corrects the agent's detail. Its first status may be some time behind a long message or reply.
func (r *remoteRunner) handleOnline() {
	r.status.Detail = "waiting for node " + r.peer.name
	r.emit(r.status)
}

// abandonJob ends the open job, when no report on it can come any more.
func (r *remoteRunner) abandonJob(why string) {
	if r.openJob != nil {
		r.emit(r.openJob.AbandonedReport(why))
		r.openJob = nil
	}
}

func (r *remoteRunner) remove() {
	r.wakeViewers()
	delete(r.peer.agents, r.spec.Agent.Name)
}

func (r *remoteRunner) wakeViewers() {
	if r.screenChanged != nil {
		close(r.screenChanged)
		r.screenChanged = nil
	}
}
