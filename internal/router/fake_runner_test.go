package router

import (
	"fmt"

	"crux/internal/runner"
)

// fakeRunner simulates a runner and its agent, as package runner specifies them. Everything but
// the outbox survives a crash of the supervisor, as it would in the journal or in the pane.
type fakeRunner struct {
	job   *runner.Job
	taken bool
	// done is the last job's final report.
	done   runner.Report
	outbox []runner.Event

	// By message id: how many turns began, how many of them hit a limit, and the answer.
	entered, limits map[string]int
	answers         map[string]string
}

// adopt compares the journal with the job that the store says is open.
func (a *fakeRunner) adopt(open *runner.Job) {
	a.outbox = nil
	if open == nil || !a.has(open) {
		a.job = nil
	}
	if open != nil {
		a.handleOrder(Order{Job: open})
	}
	a.publish()
}

func (a *fakeRunner) has(job *runner.Job) bool {
	return a.job != nil && a.job.Message.ID == job.Message.ID && a.job.Attempt == job.Attempt
}

func (a *fakeRunner) handleOrder(order Order) {
	switch job := order.Job; {
	case job == nil:
		if a.job != nil && a.job.Message.ID == order.Message {
			a.job = nil
		}
	case a.done.ID == job.Message.ID && a.done.Attempt == job.Attempt:
		a.outbox = append(a.outbox, a.done)
	case a.has(job):
		if a.taken {
			a.outbox = append(a.outbox, reportOn(job, runner.Taken))
		}
	case a.job != nil:
		a.outbox = append(a.outbox, reportOn(job, runner.Returned))
	default:
		a.job = job
		a.taken = false
	}
	a.publish()
}

// work advances the job by one step: first it is taken, and then it ends with result.
func (a *fakeRunner) work(result runner.Result) {
	if a.job == nil || a.taken && result == runner.Returned {
		return
	}
	id := a.job.Message.ID
	if !a.taken && result != runner.Returned {
		a.taken = true
		a.entered[id]++
		a.outbox = append(a.outbox, reportOn(a.job, runner.Taken))
		return
	}
	a.done = reportOn(a.job, result)
	switch result {
	case runner.Answered:
		a.done.Reply = fmt.Sprintf("answer to %s, attempt %d", id, a.job.Attempt)
		a.answers[id] = a.done.Reply
	case runner.Limited, runner.Unreachable:
		a.limits[id]++
	}
	a.job = nil
	a.outbox = append(a.outbox, a.done)
	a.publish()
}

func (a *fakeRunner) publish() {
	var status runner.Status
	if a.job != nil {
		status.Obstacle = "a turn is running"
	}
	a.outbox = append(a.outbox, status)
}

func reportOn(job *runner.Job, result runner.Result) runner.Report {
	return runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: result}
}
