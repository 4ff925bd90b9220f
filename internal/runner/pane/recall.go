package pane

import (
	"slices"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// reviewPatience bounds the wait for a turn that shows a prompt and does not end. It outlasts listeningPause.
const reviewPatience = 4 * time.Second

// Recall is Cancel for one who may have missed the job's end. One last report always follows.
func (r *Runner) Recall(job runner.Job) { r.post(func() { r.recall(job) }) }

// LastPlugin names the plugin of the agent's last launch, for a runner that has not started.
func (r *Runner) LastPlugin() string { return r.Plugin }

func (c *core) serves(job runner.Job) bool {
	return c.Turn != nil && c.Turn.ID == job.Message.ID && c.Turn.Attempt == job.Attempt
}

// recall says how a job has ended, and ends it first if need be. It never starts one.
func (c *core) recall(job runner.Job) {
	report := runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Returned}
	switch t := c.Turn; {
	case c.isDone(job):
		report = *c.Done
	case c.serves(job):
		if t.Phase != waiting || t.Line+t.Denials > 0 {
			report.Result = runner.Died
			report.Error = "the agent was stopped during this message, once its node was in reach; it may be partly done"
		}
		c.cancel(t.ID)
		c.Done = &report
	case job.Message.Status == types.StatusDelivered:
		report = lostRecord(job)
	}
	c.emit(report)
}

// begin compares the journal with the store's jobs. A turn may have ended while no runner
// watched, so it is looked at before any request, or a change of settings, can cut it off.
func (r *Runner) begin(open *runner.Job, recalled []runner.Job) {
	if at := slices.IndexFunc(recalled, r.serves); at >= 0 {
		r.job = &recalled[at]
		r.reviewTurn()
		r.resume(open, recalled...)
	} else {
		r.resume(open, recalled...)
		r.reviewTurn()
	}
	r.readMail()
	if !r.stopped && r.pane != nil && r.Tag != "" {
		r.takeOver()
	}
}

// reviewTurn returns once a message's turn has ended, or is seen to go on.
func (r *Runner) reviewTurn() {
	r.reviewing = true
	defer func() { r.reviewing = false }()
	deadline := time.After(reviewPatience)
	for r.inTurn() && r.Tag != "" && r.Plugin == r.agent.Plugin {
		if r.step() {
			continue
		}
		if !r.inTurn() || r.turnGoesOn() {
			return
		}
		select {
		case <-time.After(shortestPoll):
		case <-deadline:
			return
		}
	}
}

// inTurn reports that the agent may have a message which is still wanted.
func (c *core) inTurn() bool {
	t := c.Turn
	return t != nil && t.ID != "" && !t.Cancelled && (t.Phase == offered || t.Phase == entered || t.Phase == running)
}

// turnGoesOn reports that the last step has left no doubt of it.
func (r *Runner) turnGoesOn() bool {
	var last observation
	switch m := r.machine.(type) {
	case *fullScreenMachine:
		last = m.obs
	case *lineMachine:
		last = m.obs
	default:
		return true // a host has said all that it knows
	}
	return !last.wall.IsZero() && (!last.seen.Idle || isWorking(last.seen))
}
