package pane

import (
	"slices"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// adoptedTurnTimeout bounds the wait for a turn that shows a prompt and does not end. It outlasts listeningDelay.
const adoptedTurnTimeout = 4 * time.Second

// Recall is Cancel for one who may have missed the job's end. One last report always follows.
func (r *Runner) Recall(job runner.Job) { r.post(func() { r.recall(job) }) }

// LastPlugin names the plugin of the agent's last launch, for a runner that has not started.
func (r *Runner) LastPlugin() string { return r.Plugin }

func (c *core) isServing(job runner.Job) bool {
	return c.Turn != nil && c.Turn.ID == job.Message.ID && c.Turn.Attempt == job.Attempt
}

// recall says how a job has ended, and ends it first if need be. It never starts one.
func (c *core) recall(job runner.Job) {
	report := runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Returned}
	switch t := c.Turn; {
	case c.hasFinalReport(job):
		report = *c.FinalReport
	case c.isServing(job):
		if t.Phase != phaseWaiting || t.Line+t.DenialCount > 0 {
			report.Result = runner.Died
			report.Error = "the agent was stopped during this message, once its node was in reach; it may be partly done"
		}
		c.cancel(t.ID)
		c.FinalReport = &report
	case job.Message.Status == types.StatusDelivered:
		report = lostTurnReport(job)
	}
	c.emit(report)
}

// begin compares the journal with the store's jobs. A turn may have ended while no runner
// watched, so it is looked at before any request, or a change of settings, can cut it off.
func (r *Runner) begin(open *runner.Job, recalled []runner.Job) {
	if at := slices.IndexFunc(recalled, r.isServing); at >= 0 {
		r.job = &recalled[at]
		r.checkAdoptedTurn()
		r.resume(open, recalled...)
	} else {
		r.resume(open, recalled...)
		r.checkAdoptedTurn()
	}
	r.handleRequests()
	if !r.isStopped && r.pane != nil && r.Tag != "" {
		r.keepOrRestart()
	}
}

// checkAdoptedTurn returns once a message's turn has ended, or is seen to go on.
func (r *Runner) checkAdoptedTurn() {
	r.isCheckingTurn = true
	defer func() { r.isCheckingTurn = false }()
	deadline := time.After(adoptedTurnTimeout)
	for r.isMessageInFlight() && r.Tag != "" && r.Plugin == r.config.Plugin {
		if r.step() {
			continue
		}
		if !r.isMessageInFlight() || r.turnGoesOn() {
			return
		}
		select {
		case <-time.After(MinPollInterval):
		case <-deadline:
			return
		}
	}
}

// isMessageInFlight reports that the agent may have a message which is still wanted.
func (c *core) isMessageInFlight() bool {
	t := c.Turn
	return t != nil && t.ID != "" && !t.IsCancelled && (t.Phase == phaseOffered || t.Phase == phaseEntered || t.Phase == phaseRunning)
}

// turnGoesOn reports that the last step has left no doubt of it.
func (r *Runner) turnGoesOn() bool {
	var last Observation
	switch m := r.machine.(type) {
	case *FullScreenMachine:
		last = m.obs
	case *LineMachine:
		last = m.obs
	default:
		return true // a host has said all that it knows
	}
	return !last.Wall.IsZero() && (!last.Seen.Idle || isWorking(last.Seen))
}
