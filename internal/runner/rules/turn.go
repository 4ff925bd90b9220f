package rules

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

// This file has the rules for a turn that hold for every kind of agent.

var outcomeInterrupted = plugins.Outcome{Ending: types.EndInterrupted}

func (a *Agent) setPhase(next phase) {
	a.Turn.Phase = next
	a.phaseSince = a.now
	a.IsSessionUnused = false
}

// isInPhase reports whether there is a turn, and it is in one of these phases.
func (a *Agent) isInPhase(phases ...phase) bool {
	return a.Turn != nil && slices.Contains(phases, a.Turn.Phase)
}

// isPartlyDelivered reports whether the agent has had part of the turn's message: its
// first lines, or all of it before a denial ended the turn.
func (t *turn) isPartlyDelivered() bool { return t.Line > 0 || t.DenialCount > 0 }

// HasTurn reports whether there is a turn in any phase, even an interrupted one.
func (r *turnRecord) HasTurn() bool { return r.Turn != nil }

// IsMidTurn reports whether a restart now would cut a turn short.
func (a *Agent) IsMidTurn() bool {
	return a.Turn != nil && (a.Turn.Phase != phaseWaiting || a.Turn.DenialCount > 0)
}

// IsMessageInFlight reports whether the agent may be working on a message that is still wanted.
func (a *Agent) IsMessageInFlight() bool {
	return a.isInPhase(phaseOffered, phaseEntered, phaseRunning) && a.Turn.ID != "" && !a.Turn.IsCancelled
}

// IsInTaskTurn reports whether the agent may be working on a task's message.
func (a *Agent) IsInTaskTurn() bool { return a.IsMessageInFlight() && a.job != nil && a.job.IsForTask }

// markTaken records that the agent has taken the turn's text.
func (a *Agent) markTaken() {
	a.setPhase(phaseRunning)
	a.noteProgress()
	a.Turn.IsEdited = false
	a.LastEnding = turnEnding{}
	wasParked := a.Parked.ID == a.Turn.ID
	if wasParked {
		a.Parked = parkedMessage{}
	}
	if wasParked || a.Turn.Line == 0 {
		a.emitReport(runner.Report{Result: runner.Taken})
	}
}

// isFree reports whether crux has no turn under way, so that one which starts now is a person's.
func (a *Agent) isFree() bool {
	return a.Turn == nil || a.Turn.Phase == phaseInterrupted || a.Turn.Phase == phaseWaiting && a.Turn.DenialCount > 0
}

// beginPersonTurn starts a turn that a person typed. It takes over an interrupted message, if there is one.
func (a *Agent) beginPersonTurn(prompt string) {
	next := &turn{IsByPerson: true, Prompt: prompt, BeganAt: a.wall}
	if a.Turn != nil {
		next.ID = a.Turn.ID
		next.Attempt = a.Turn.Attempt
		next.Input = a.Turn.Input
	}
	a.Turn = next
	a.setPhase(phaseRunning)
}

// endTurn ends the turn with an outcome that was known at the given time.
func (a *Agent) endTurn(outcome plugins.Outcome, at time.Time) {
	t := a.Turn
	a.requestTurnUsage(at)
	if outcome.Ending == types.EndInterrupted && a.wasEndedByDenial() {
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: stoppedByDenial}
	}
	if outcome.Cut != "" && strings.TrimSpace(outcome.Reply) == "" {
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: "there is no reply, as " + outcome.Cut.Reason()}
	}
	report := a.reportOf(outcome, at)
	report.IsTimedOut = t.HasTimedOut && report.Result == runner.Failed
	if t.IsByPerson && t.Prompt == "" && report.Result != runner.Limited {
		// It was no turn: only a bare Enter, a menu, or output that the agent printed by itself.
		a.keepMessageOpen()
		return
	}
	a.LastEnding = turnEnding{outcome.Ending, outcome.Error}
	a.hasFinishedTurn = true
	if t.IsByPerson && !t.IsCancelled {
		a.Emit(runner.PersonTurn{Prompt: t.Prompt, Report: report})
	}
	if isRetried(outcome) {
		a.Parked = parkedMessage{ID: t.ID, Session: a.Session}
		if outcome.Forgotten && !t.ShouldContinue {
			a.Parked.Session = "" // no conversation holds the message
		}
	}
	if report.Result == runner.Interrupted {
		a.emitReport(report)
		a.keepMessageOpen()
		return
	}
	a.finishJob(report)
}

// isRetried reports whether the message is tried again after this outcome.
func isRetried(outcome plugins.Outcome) bool {
	return outcome.Ending == types.EndLimited || outcome.Ending == types.EndUnreachable
}

// keepMessageOpen drops the turn, and keeps its message, if any, open for a person's next turn.
func (a *Agent) keepMessageOpen() {
	t := a.Turn
	a.Turn = nil
	if t.ID != "" && !t.IsCancelled {
		a.Turn = &turn{ID: t.ID, Attempt: t.Attempt, Phase: phaseInterrupted, pasteState: pasteState{Input: t.Input}}
	}
}

// reportOf turns an outcome that was known at the given time into a report, as yet for no message.
func (a *Agent) reportOf(outcome plugins.Outcome, at time.Time) runner.Report {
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
		report.Backoff = a.settings.Traits.Backoff
		zone := cmp.Or(a.settings.Zone, time.Local)
		if outcome.Wait > 0 {
			report.Until = at.Add(outcome.Wait)
		} else if reset, ok := plugins.ResetTime(outcome.Error, at.In(zone)); ok {
			report.Until = reset
		}
	default:
		report.Result = runner.Failed
		report.Error = cmp.Or(outcome.Error, "the turn ended in an error")
		report.IsContextFull = plugins.IsContextOverflow(report.Error)
		report.HasCrashed = outcome.HasCrashed
	}
	return report
}

// emitReport emits a report about the turn's message and returns it. It returns nil if the turn has no open message.
func (a *Agent) emitReport(report runner.Report) *runner.Report {
	if a.Turn.ID == "" || a.Turn.IsCancelled {
		return nil
	}
	report.ID = a.Turn.ID
	report.Attempt = a.Turn.Attempt
	a.Emit(report)
	return &report
}

// finishJob ends the turn with a final report.
func (a *Agent) finishJob(report runner.Report) {
	emitted := a.emitReport(report)
	if emitted != nil {
		a.FinalReport = emitted
	}
	a.Turn = nil
	a.job = nil
}

// failJob ends the turn with a final report that has an error.
func (a *Agent) failJob(result runner.Result, problem string) {
	a.finishJob(runner.Report{Result: result, Error: problem})
}

// returnMessage ends a turn whose text the agent did not take. Another agent may then
// get the message, unless this one has had part of it.
func (a *Agent) returnMessage() {
	t := a.Turn
	switch {
	case t.Line > 0:
		a.failJob(runner.Unconfirmed, fmt.Sprintf("the agent took the lines before line %d, but not that one", t.Line+1))
	case t.DenialCount > 0:
		a.failJob(runner.Failed, stoppedByDenial)
	default:
		a.finishJob(runner.Report{Result: runner.Returned})
	}
}
