package pane

import (
	"context"
	"errors"
	"time"

	"crux/internal/runner"
	"crux/internal/runner/rules"
	"crux/pkg/types"
)

// post queues a request for the runner's goroutine. It never blocks.
func (r *Runner) post(request func()) {
	r.mu.Lock()
	r.requests = append(r.requests, request)
	r.mu.Unlock()
	select {
	case r.requested <- struct{}{}:
	default:
	}
}

func (r *Runner) handleRequests() {
	r.mu.Lock()
	requests := r.requests
	r.requests = nil
	r.mu.Unlock()
	for _, request := range requests {
		if !r.isStopped {
			request()
		}
	}
}

// Deliver implements runner.Runner.
func (r *Runner) Deliver(job runner.Job) {
	r.post(func() {
		if r.agent.NeedsConversationFor(job) {
			r.agent.StartedFor = job.Message.ID
			r.forget() // after a restart the job is returned, and comes again once the agent is ready
		}
		r.agent.Accept(job)
	})
}

// Stored implements runner.Runner.
func (r *Runner) Stored(id string, attempt int) { r.post(func() { r.agent.DropReply(id, attempt) }) }

// Resume reconciles a running runner's journal with the store's jobs, as Start does.
func (r *Runner) Resume(open *runner.Job, recalled ...runner.Job) {
	r.post(func() { r.agent.Resume(open, recalled...) })
}

// Cancel implements runner.Runner.
func (r *Runner) Cancel(id string) { r.post(func() { r.agent.Cancel(id) }) }

// Recall is like Cancel, for a caller that may have missed the job's end. A final report always follows.
func (r *Runner) Recall(job runner.Job) { r.post(func() { r.agent.Recall(job) }) }

// Interrupt implements runner.Runner.
func (r *Runner) Interrupt() { r.post(r.agent.Interrupt) }

// Restart implements runner.Runner.
func (r *Runner) Restart(fresh bool) { r.post(func() { r.restart("crux restart", fresh) }) }

// Forget implements runner.Runner.
func (r *Runner) Forget() { r.post(r.forget) }

func (r *Runner) forget() {
	if r.agent.IsSessionUnused {
		return
	}
	// This is saved first, or after a crash the next runner would take the exit for the agent's own.
	r.agent.IsDroppingSession = true
	_ = r.flush(false)
	r.restart("a new task", true)
}

// Revive implements runner.Runner.
func (r *Runner) Revive() {
	r.post(func() {
		if r.agent.Status().State == types.StateExited {
			r.restart("crux up", false)
		}
	})
}

// Update implements runner.Runner.
func (r *Runner) Update(spec runner.Spec) {
	r.post(func() {
		before := r.settingsHash()
		r.configure(spec)
		needsRestart := r.settingsHash() != before
		if r.agent.Status().IsInterpreter && (!spec.MayInterpret || needsRestart) {
			r.agent.SetInterpreter(false)
		}
		if needsRestart {
			r.restart("a change to its settings", false)
		}
		r.updateLabel()
	})
}

// labelDelay keeps short-lived states out of the status line, since a new label makes tmux redraw everything.
const labelDelay = 100 * time.Millisecond

// Show implements runner.Runner.
func (r *Runner) Show(state types.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.labelState = state
	r.labelTimer.Reset(labelDelay)
}

// Stop implements runner.Runner.
func (r *Runner) Stop(reason string) { r.post(func() { r.stop(reason) }) }

// Inspect implements runner.Runner.
func (r *Runner) Inspect(ctx context.Context) (runner.Inspection, error) {
	var inspection runner.Inspection
	done := make(chan error, 1)
	r.post(func() {
		var err error
		inspection, err = r.inspect()
		done <- err
	})
	select {
	case err := <-done:
		return inspection, err
	case <-r.done:
		return runner.Inspection{}, errors.New("the agent has left the team")
	case <-ctx.Done():
		return runner.Inspection{}, ctx.Err()
	}
}

func (r *Runner) inspect() (runner.Inspection, error) {
	_ = r.flush(false) // the events of earlier requests go out first; the next step reports any error
	if r.pane == nil {
		return runner.Inspection{}, errors.New("the agent has no pane now")
	}
	view, err := r.pane.Capture()
	if err == nil && r.isLineProgram() {
		view.Screen.Wraps, err = r.pane.Wraps(view)
	}
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	seen := r.spec.Plugin.Read(view.Screen)
	if r.agent.IsConnector {
		status := r.agent.Status()
		seen.State = status.State
		seen.Detail = status.Detail
		seen.Draft = status.Draft
	}
	return runner.Inspection{Screen: view.Screen, Seen: seen, Changed: r.changed}, err
}

// Answer implements runner.Runner.
func (r *Runner) Answer(ctx context.Context, id string, approve bool) error {
	done := make(chan error, 1)
	r.post(func() { r.agent.RequestAnswer(id, approve, done) })
	select {
	case err := <-done:
		return err
	case <-r.done:
		return rules.ErrDialogGone
	case <-ctx.Done():
		r.post(func() { r.agent.CancelAnswer(done) })
		return ctx.Err()
	}
}
