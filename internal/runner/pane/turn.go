package pane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// These are the rules for a turn and its message that hold for every kind of agent.

var outcomeInterrupted = plugins.Outcome{Ending: types.EndInterrupted}

// accept takes a job from the supervisor.
func (c *core) accept(job runner.Job) {
	id, t := job.Message.ID, c.Turn
	switch {
	case c.isDone(job):
		c.emit(*c.Done)
	case c.serves(job):
		c.job = &job
		if t.Phase == interrupted {
			c.report(runner.Report{Result: runner.Interrupted})
		} else if t.Phase == running || t.Line+t.Denials > 0 {
			c.report(runner.Report{Result: runner.Taken})
		}
	case t != nil || c.told.Obstacle != "":
		// Once given back, this attempt must never go in, though it be offered again.
		c.Done = &runner.Report{ID: id, Attempt: job.Attempt, Result: runner.Returned}
		c.emit(*c.Done)
	default:
		c.job = &job
		c.Done = nil
		c.Turn = &turn{ID: id, Attempt: job.Attempt, Phase: waiting}
		c.Turn.Continue = c.wasParked() && c.Session != "" && c.Session == c.Parked.Session
	}
}

func (c *core) isDone(job runner.Job) bool {
	return c.Done != nil && c.Done.ID == job.Message.ID && c.Done.Attempt == job.Attempt
}

// wasParked reports that the job is one that met a limit at this agent.
func (c *core) wasParked() bool {
	return c.Parked.ID == c.job.Message.ID && c.job.Previous == c.agent.Name
}

// resume compares the journal with the job that the store says is open, and with those that it has recalled.
func (c *core) resume(open *runner.Job, recalled ...runner.Job) {
	for _, job := range recalled {
		c.recall(job)
	}
	if t := c.Turn; t != nil && t.ID != "" && (open == nil || open.Message.ID != t.ID || open.Attempt != t.Attempt) {
		c.cancel(t.ID)
	}
	if open == nil {
		if !slices.ContainsFunc(recalled, c.isDone) {
			c.Done = nil // the store has it, or is a new one that will use its id again
		}
		return
	}
	known := c.isDone(*open) || c.Turn != nil && c.Turn.ID == open.Message.ID
	if !known && open.Message.Status == types.StatusDelivered {
		c.emit(lostRecord(*open))
		return
	}
	c.accept(*open)
}

func lostRecord(job runner.Job) runner.Report {
	return runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Died, Error: "crux lost its record of this turn; it may be partly done"}
}

func (c *core) enter(next phase) {
	c.Turn.Phase = next
	c.phaseSince = c.now
	c.Unused = false
}

// take notes that the agent has the turn's prompt.
func (c *core) take() {
	c.enter(running)
	c.Turn.Touched = false
	c.Last = ending{}
	resumed := c.Parked.ID == c.Turn.ID
	if resumed {
		c.Parked = parked{}
	}
	if resumed || c.Turn.Line == 0 {
		c.report(runner.Report{Result: runner.Taken})
	}
}

// free reports that a turn which starts now is a person's.
func (c *core) free() bool {
	return c.Turn == nil || c.Turn.Phase == interrupted || c.Turn.Phase == waiting && c.Turn.Denials > 0
}

// beginOwn starts a person's turn, which completes an interrupted message.
func (c *core) beginOwn(prompt string) {
	own := &turn{Own: true, Prompt: prompt, Began: c.wall}
	if c.Turn != nil {
		own.ID = c.Turn.ID
		own.Attempt = c.Turn.Attempt
		own.Input = c.Turn.Input
	}
	c.Turn = own
	c.enter(running)
}

// conclude ends the turn with an outcome that was known at the given time.
func (c *core) conclude(outcome plugins.Outcome, at time.Time) {
	t := c.Turn
	c.meterTurn(at)
	if outcome.Ending == types.EndInterrupted && c.endedByDenial() {
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: stoppedByDenial}
	}
	if outcome.Cut != "" && strings.TrimSpace(outcome.Reply) == "" {
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: "there is no reply, as " + outcome.Cut.Reason()}
	}
	report := c.reportOf(outcome, at)
	if t.Own && t.Prompt == "" && report.Result != runner.Limited {
		// Not a turn after all: a bare Enter, a menu, or output of the agent's own.
		c.holdMessage()
		return
	}
	c.Last = ending{outcome.Ending, outcome.Error}
	c.finishedTurn = true
	if t.Own && !t.Cancelled {
		c.emit(runner.OwnTurn{Prompt: t.Prompt, Report: report})
	}
	if parks(outcome) {
		c.Parked = parked{ID: t.ID, Session: c.Session}
		if outcome.Forgotten && !t.Continue {
			c.Parked.Session = "" // no conversation holds the message
		}
	}
	if report.Result == runner.Interrupted {
		c.report(report)
		c.holdMessage()
		return
	}
	c.finish(report)
}

// parks reports an outcome after which the message is tried again.
func parks(outcome plugins.Outcome) bool {
	return outcome.Ending == types.EndLimited || outcome.Ending == types.EndUnreachable
}

// holdMessage drops the turn, and keeps its message, if any, open for a person's next one.
func (c *core) holdMessage() {
	t := c.Turn
	c.Turn = nil
	if t.ID != "" && !t.Cancelled {
		c.Turn = &turn{ID: t.ID, Attempt: t.Attempt, Phase: interrupted, typing: typing{Input: t.Input}}
	}
}

func (c *core) reportOf(outcome plugins.Outcome, at time.Time) runner.Report {
	report := runner.Report{Reply: outcome.Cut.Mark(outcome.Reply), Error: outcome.Error}
	switch outcome.Ending {
	case types.EndAnswered:
		report.Result = runner.Answered
	case types.EndInterrupted:
		report.Result = runner.Interrupted
		report.Error = ""
	case types.EndUnreachable:
		report.Result = runner.Unreachable
	case types.EndLimited:
		report.Result = runner.Limited
		report.Backoff = c.traits.Backoff
		if outcome.Wait > 0 {
			report.Until = at.Add(outcome.Wait)
		} else if reset, ok := plugins.ResetTime(outcome.Error, at.In(cmp.Or(c.zone, time.Local))); ok {
			report.Until = reset
		}
	default:
		report.Result = runner.Failed
		report.Error = cmp.Or(outcome.Error, "the turn ended in an error")
		report.TooLong = plugins.TooLong(report.Error)
	}
	return report
}

// report tells the supervisor about the turn's message, if it still has one.
func (c *core) report(report runner.Report) *runner.Report {
	if c.Turn.ID == "" || c.Turn.Cancelled {
		return nil
	}
	report.ID = c.Turn.ID
	report.Attempt = c.Turn.Attempt
	c.emit(report)
	return &report
}

// finish ends the turn with a final report.
func (c *core) finish(report runner.Report) {
	if done := c.report(report); done != nil {
		c.Done = done
	}
	c.Turn = nil
	c.job = nil
}

// giveBack ends a turn whose prompt did not go in. Unless an earlier prompt of the
// same message did, another agent may then have the message.
func (c *core) giveBack() {
	switch t := c.Turn; {
	case t.Line > 0:
		c.finish(runner.Report{Result: runner.Unconfirmed, Error: fmt.Sprintf("the agent took the lines before line %d, but not that one", t.Line+1)})
	case t.Denials > 0:
		c.finish(runner.Report{Result: runner.Failed, Error: stoppedByDenial})
	default:
		c.finish(runner.Report{Result: runner.Returned})
	}
}

// cancel gives up a message.
func (c *core) cancel(id string) {
	switch t := c.Turn; {
	case t == nil || t.ID != id:
	case t.Phase == interrupted:
		c.Turn = nil
	case t.Own && id != "":
		t.ID = "" // the person's own turn goes on
	default:
		t.Cancelled = true
		t.Stop = true
	}
}

// interrupt stops the turn as soon as it runs.
func (c *core) interrupt() {
	if c.Turn != nil && c.Turn.Phase != interrupted {
		c.Turn.Stop = true
		c.Turn.Stops = 0
	}
}

// died implements machine.
func (c *core) died(reason string) {
	switch t := c.Turn; {
	case t == nil:
	case (t.Phase == waiting || t.Phase == offered || t.Phase == pasted) && t.Line == 0:
		c.giveBack()
	default:
		c.finish(runner.Report{Result: runner.Died, Error: reason + " during this message; it may be partly done"})
	}
	c.commonRecord = commonRecord{
		Plugin: c.Plugin, Session: c.Session, Unused: c.Unused, Restarts: c.Restarts, Done: c.Done,
		Parked: parked{ID: c.Parked.ID, Session: c.Parked.Session},
	}
	c.settleAnswer(errGoneDialog)
	c.answeredAt = 0
	c.finishedTurn = false
}
