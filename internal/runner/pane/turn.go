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
	case c.hasFinalReport(job):
		c.emit(*c.FinalReport)
	case c.isServing(job):
		c.job = &job
		if t.Phase == phaseInterrupted {
			c.emitReport(runner.Report{Result: runner.Interrupted})
		} else if t.Phase == phaseRunning || t.Line+t.DenialCount > 0 {
			c.emitReport(runner.Report{Result: runner.Taken})
		}
	case t != nil || c.sentStatus.Obstacle != "":
		// Once given back, this attempt must never go in, though it be offered again.
		c.FinalReport = &runner.Report{ID: id, Attempt: job.Attempt, Result: runner.Returned}
		c.emit(*c.FinalReport)
	default:
		c.job = &job
		c.FinalReport = nil
		c.Turn = &turn{ID: id, Attempt: job.Attempt, Phase: phaseWaiting}
		c.Turn.ShouldContinue = c.wasParked() && c.Session != "" && c.Session == c.Parked.Session
	}
}

func (c *core) hasFinalReport(job runner.Job) bool {
	return c.FinalReport != nil && c.FinalReport.ID == job.Message.ID && c.FinalReport.Attempt == job.Attempt
}

// wasParked reports that the job is one that met a limit at this agent.
func (c *core) wasParked() bool {
	return c.Parked.ID == c.job.Message.ID && c.job.Previous == c.config.Name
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
		if !slices.ContainsFunc(recalled, c.hasFinalReport) {
			c.FinalReport = nil // the store has it, or is a new one that will use its id again
		}
		return
	}
	known := c.hasFinalReport(*open) || c.Turn != nil && c.Turn.ID == open.Message.ID
	if !known && open.Message.Status == types.StatusDelivered {
		c.emit(lostTurnReport(*open))
		return
	}
	c.accept(*open)
}

func lostTurnReport(job runner.Job) runner.Report {
	return runner.Report{ID: job.Message.ID, Attempt: job.Attempt, Result: runner.Died, Error: "crux lost its record of this turn; it may be partly done"}
}

func (c *core) setPhase(next phase) {
	c.Turn.Phase = next
	c.phaseSince = c.now
	c.IsSessionUnused = false
}

// markTaken notes that the agent has the turn's prompt.
func (c *core) markTaken() {
	c.setPhase(phaseRunning)
	c.Turn.IsEdited = false
	c.LastEnding = turnEnding{}
	resumed := c.Parked.ID == c.Turn.ID
	if resumed {
		c.Parked = parkedMessage{}
	}
	if resumed || c.Turn.Line == 0 {
		c.emitReport(runner.Report{Result: runner.Taken})
	}
}

// isFree reports that a turn which starts now is a person's.
func (c *core) isFree() bool {
	return c.Turn == nil || c.Turn.Phase == phaseInterrupted || c.Turn.Phase == phaseWaiting && c.Turn.DenialCount > 0
}

// beginPersonTurn starts a person's turn, which completes an interrupted message.
func (c *core) beginPersonTurn(prompt string) {
	own := &turn{IsByPerson: true, Prompt: prompt, BeganAt: c.wall}
	if c.Turn != nil {
		own.ID = c.Turn.ID
		own.Attempt = c.Turn.Attempt
		own.Input = c.Turn.Input
	}
	c.Turn = own
	c.setPhase(phaseRunning)
}

// endTurn ends the turn with an outcome that was known at the given time.
func (c *core) endTurn(outcome plugins.Outcome, at time.Time) {
	t := c.Turn
	c.requestTurnUsage(at)
	if outcome.Ending == types.EndInterrupted && c.wasEndedByDenial() {
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: stoppedByDenial}
	}
	if outcome.Cut != "" && strings.TrimSpace(outcome.Reply) == "" {
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: "there is no reply, as " + outcome.Cut.Reason()}
	}
	report := c.reportOf(outcome, at)
	if t.IsByPerson && t.Prompt == "" && report.Result != runner.Limited {
		// Not a turn after all: a bare Enter, a menu, or output of the agent's own.
		c.keepMessageOpen()
		return
	}
	c.LastEnding = turnEnding{outcome.Ending, outcome.Error}
	c.hasFinishedTurn = true
	if t.IsByPerson && !t.IsCancelled {
		c.emit(runner.OwnTurn{Prompt: t.Prompt, Report: report})
	}
	if isRetried(outcome) {
		c.Parked = parkedMessage{ID: t.ID, Session: c.Session}
		if outcome.Forgotten && !t.ShouldContinue {
			c.Parked.Session = "" // no conversation holds the message
		}
	}
	if report.Result == runner.Interrupted {
		c.emitReport(report)
		c.keepMessageOpen()
		return
	}
	c.finishJob(report)
}

// isRetried reports an outcome after which the message is tried again.
func isRetried(outcome plugins.Outcome) bool {
	return outcome.Ending == types.EndLimited || outcome.Ending == types.EndUnreachable
}

// keepMessageOpen drops the turn, and keeps its message, if any, open for a person's next one.
func (c *core) keepMessageOpen() {
	t := c.Turn
	c.Turn = nil
	if t.ID != "" && !t.IsCancelled {
		c.Turn = &turn{ID: t.ID, Attempt: t.Attempt, Phase: phaseInterrupted, pasteState: pasteState{Input: t.Input}}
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

// emitReport tells the supervisor about the turn's message, if it still has one.
func (c *core) emitReport(report runner.Report) *runner.Report {
	if c.Turn.ID == "" || c.Turn.IsCancelled {
		return nil
	}
	report.ID = c.Turn.ID
	report.Attempt = c.Turn.Attempt
	c.emit(report)
	return &report
}

// finishJob ends the turn with a final report.
func (c *core) finishJob(report runner.Report) {
	if done := c.emitReport(report); done != nil {
		c.FinalReport = done
	}
	c.Turn = nil
	c.job = nil
}

// returnMessage ends a turn whose prompt did not go in. Unless an earlier prompt of the
// same message did, another agent may then have the message.
func (c *core) returnMessage() {
	switch t := c.Turn; {
	case t.Line > 0:
		c.finishJob(runner.Report{Result: runner.Unconfirmed, Error: fmt.Sprintf("the agent took the lines before line %d, but not that one", t.Line+1)})
	case t.DenialCount > 0:
		c.finishJob(runner.Report{Result: runner.Failed, Error: stoppedByDenial})
	default:
		c.finishJob(runner.Report{Result: runner.Returned})
	}
}

// cancel gives up a message.
func (c *core) cancel(id string) {
	switch t := c.Turn; {
	case t == nil || t.ID != id:
	case t.Phase == phaseInterrupted:
		c.Turn = nil
	case t.IsByPerson && id != "":
		t.ID = "" // the person's own turn goes on
	default:
		t.IsCancelled = true
		t.ShouldStop = true
	}
}

// interrupt stops the turn as soon as it runs.
func (c *core) interrupt() {
	if c.Turn != nil && c.Turn.Phase != phaseInterrupted {
		c.Turn.ShouldStop = true
		c.Turn.StopCount = 0
	}
}

// handleExit implements machine.
func (c *core) handleExit(reason string) {
	switch t := c.Turn; {
	case t == nil:
	case (t.Phase == phaseWaiting || t.Phase == phaseOffered || t.Phase == phasePasted) && t.Line == 0:
		c.returnMessage()
	default:
		c.finishJob(runner.Report{Result: runner.Died, Error: reason + " during this message; it may be partly done"})
	}
	c.commonRecord = commonRecord{
		Plugin: c.Plugin, Session: c.Session, IsSessionUnused: c.IsSessionUnused, Restarts: c.Restarts, FinalReport: c.FinalReport,
		Parked: parkedMessage{ID: c.Parked.ID, Session: c.Parked.Session},
	}
	c.settleAnswer(ErrDialogGone)
	c.answeredAt = 0
	c.hasFinishedTurn = false
}
