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

const (
	// hookGrace is how long an idle screen waits for the hook that ends its turn.
	// It also covers the gap between an Enter and the first sign of work.
	hookGrace = 2 * time.Second
	// transcriptGrace lets an agent without hooks finish writing its transcript.
	transcriptGrace = 500 * time.Millisecond
	spoolPoll       = 50 * time.Millisecond
	maxStops        = 3
	// lagPatience is how many times its usual lag an agent gets to show a turn.
	lagPatience = 6
)

var outcomeInterrupted = plugins.Outcome{Ending: types.EndInterrupted}

func isDialog(seen types.Observation) bool { return seen.State == types.StateBlocked }

// isWorking includes an agent that retries a limit by itself.
func isWorking(seen types.Observation) bool {
	return seen.State == types.StateBusy || seen.State == types.StateRateLimited && !seen.Idle
}

// awaitEnd watches a running turn.
func (m *machine) awaitEnd() action {
	t, seen := m.Turn, m.in.seen
	t.Active = t.Active || isWorking(seen) || isDialog(seen)
	// At a prompt, the interrupt key could end the program. A second one can too,
	// so only a full-screen agent that still shows its work gets another.
	if t.Stop && !seen.Idle && t.Ended == nil &&
		(t.Stops == 0 || m.traits.FullScreen && isWorking(seen) && t.Stops < maxStops && m.passed(m.stopSince, hookGrace)) {
		t.Stops++
		m.stopSince = m.in.now
		return action{verb: force, words: m.traits.InterruptKeys}
	}
	if !m.traits.FullScreen {
		// Output can imitate the prompt, but then ends its line, which a prompt does not.
		imitation := t.Before.X > 0 && m.in.at.X == 0
		if m.in.at != t.Echo && !imitation && m.atPrompt() {
			return action{verb: collect}
		}
		return action{}
	}
	if t.Ended != nil {
		// A hook of the user's can make a turn go on after it has answered.
		goesOn := isWorking(seen) || isDialog(seen) && t.Ended.Ending == types.EndAnswered
		if !goesOn && m.passed(m.stateSince, m.traits.Settle) {
			if seen.Ending == types.EndInterrupted && t.Ended.Ending == types.EndAnswered && t.Stops > 0 {
				t.Ended = &outcomeInterrupted // the hook took half a reply for the answer
			}
			m.conclude(*t.Ended, t.EndedAt)
		}
		return action{}
	}
	if !seen.Idle {
		return action{}
	}
	if t.Active && m.restored(t.Input) {
		m.conclude(outcomeInterrupted, m.in.wall) // the agent has put the prompt back
		return action{}
	}
	m.lookAt(m.in.now + spoolPoll)
	grace := hookGrace
	if t.Active && (t.Stops > 0 || seen.Ending == types.EndInterrupted || t.Own && t.Prompt == "") {
		grace = m.traits.Settle // no hook will come
	} else if t.Active && !m.Hooked {
		grace = transcriptGrace
	}
	if m.passed(max(m.stateSince, m.phaseSince), grace) {
		return action{verb: collect}
	}
	return action{}
}

// collectedScreen ends a full-screen agent's turn that no hook ended, by its
// transcript if that knows, and else by the screen.
func (m *machine) collectedScreen(recorded *plugins.Outcome, shown string) {
	t, seen := m.Turn, m.in.seen
	outcome := plugins.Outcome{Ending: seen.Ending, Reply: shown}
	switch {
	case recorded != nil:
		outcome = *recorded
	case !t.Active && !m.command() && m.in.now-m.phaseSince < m.patienceForTurn():
		m.stateSince = m.in.now // it may not have begun: look again after another grace
		return
	case !t.Own && m.raw() && !t.Confirmed && t.Stops == 0:
		outcome.Ending = types.EndAnswered // one of the agent's own commands
	case !t.Own && !t.Active && !t.Confirmed && (m.Hooked || seen.Ending == ""):
		m.finish(runner.Report{Result: runner.Unconfirmed, Error: "the agent's input emptied, but no turn was seen to start"})
		return
	case t.Stops > 0 || seen.Ending == "" || t.Confirmed && (seen.Draft || seen.Ending == types.EndAnswered):
		// Agents are silent on an interrupt, and may erase the turn, which leaves the
		// end of the one before on the screen. A hook would have told of an answer.
		outcome = outcomeInterrupted
	case seen.Ending != types.EndAnswered:
		outcome.Reply, outcome.Error = "", seen.Detail
	}
	m.conclude(outcome, m.in.wall)
}

// patienceForTurn is how long a turn may take to show on the screen. An agent
// can freeze for minutes over a large message, after its hook has announced it.
func (m *machine) patienceForTurn() time.Duration {
	t, seen := m.Turn, m.in.seen
	if t.Confirmed && !t.Own && !t.Stop && !seen.Draft && (seen.Ending == "" || seen.Ending == types.EndAnswered) {
		return 10 * time.Minute
	}
	return lagPatience * m.traits.Lag
}

// collectedOutput ends a line-based agent's turn, given what it printed and, for
// a person's turn, what they typed.
func (m *machine) collectedOutput(typed, output string, outcome plugins.Outcome) {
	t := m.Turn
	if t.Own && !strings.HasSuffix(typed, "^C") {
		t.Prompt = typed
	}
	if t.Stops > 0 || showsInterrupt(output) && (t.Own || m.job == nil || !strings.Contains(m.job.Message.Text, "^C")) {
		outcome.Ending = types.EndInterrupted
	}
	if !t.Own && t.ByLine && !t.Cancelled {
		if outcome.Ending == types.EndAnswered && t.Line+1 < len(m.prompts()) {
			m.Parts = append(m.Parts, outcome.Reply)
			t.Line++
			m.enter(waiting)
			return
		}
		parts := append(slices.Clone(m.Parts), outcome.Reply)
		outcome.Reply = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
	}
	m.conclude(outcome, m.in.wall)
}

// conclude ends the turn with an outcome that was known at the given time.
func (m *machine) conclude(outcome plugins.Outcome, at time.Time) {
	t := m.Turn
	if m.meterAt, m.thread = m.in.now, ""; m.job != nil && t.ID != "" {
		m.thread = m.job.Message.Thread
	}
	// The dialog may be all that names the limit's end.
	if _, named := plugins.ResetTime(outcome.Error, at); t.Limit != "" && (outcome.Ending != types.EndLimited || !named && outcome.Wait == 0) {
		outcome = plugins.Outcome{Ending: types.EndLimited, Error: t.Limit, Forgotten: outcome.Forgotten}
	}
	if outcome.Ending == types.EndInterrupted && m.endedByDenial() {
		if m.followUp() {
			return
		}
		outcome = plugins.Outcome{Ending: types.EndFailed, Error: stoppedByDenial}
	}
	report := m.reportOf(outcome, at)
	if t.Own && t.Prompt == "" && report.Result != runner.Limited {
		// Not a turn after all: a bare Enter, a menu, or output of the agent's own.
		m.leaveOwn()
		return
	}
	m.Last, m.answered = ending{outcome.Ending, outcome.Error}, true
	if t.Own && !t.Cancelled {
		m.emit(runner.OwnTurn{Prompt: t.Prompt, Report: report})
	}
	if report.Result == runner.Limited || report.Result == runner.Unreachable {
		m.Parked = parked{ID: t.ID, Session: m.Session}
		if outcome.Forgotten && !t.Continue {
			m.Parked.Session = "" // no conversation holds the message
		}
		if !t.Own {
			m.Parked.Parts = m.Parts
		}
	}
	if report.Result != runner.Interrupted {
		m.finish(report)
		return
	}
	m.report(report)
	m.leaveOwn()
	m.withdrawn, m.withdrawnAt = t.Input, m.in.now
	m.watchWithdrawn()
}

// leaveOwn drops the turn, or keeps its message open for a person's next one.
func (m *machine) leaveOwn() {
	if t := m.Turn; t.ID == "" || t.Cancelled {
		m.Turn = nil
	} else {
		m.Turn = &turn{ID: t.ID, Attempt: t.Attempt, Phase: interrupted, Input: t.Input}
	}
	m.rest = nil
}

func (m *machine) reportOf(outcome plugins.Outcome, at time.Time) runner.Report {
	report := runner.Report{Reply: outcome.Reply, Error: outcome.Error}
	switch outcome.Ending {
	case types.EndAnswered:
		report.Result = runner.Answered
	case types.EndInterrupted:
		report.Result, report.Error = runner.Interrupted, ""
	case types.EndUnreachable:
		report.Result = runner.Unreachable
	case types.EndLimited:
		report.Result, report.Backoff = runner.Limited, m.traits.Backoff
		if outcome.Wait > 0 {
			report.Until = at.Add(outcome.Wait)
		} else if reset, ok := plugins.ResetTime(outcome.Error, at); ok {
			report.Until = reset
		}
	default:
		report.Result, report.Error = runner.Failed, cmp.Or(outcome.Error, "the turn ended in an error")
	}
	return report
}

// report tells the supervisor about the turn's message, if it still has one.
func (m *machine) report(report runner.Report) *runner.Report {
	if m.Turn.ID == "" || m.Turn.Cancelled {
		return nil
	}
	report.ID, report.Attempt = m.Turn.ID, m.Turn.Attempt
	m.emit(report)
	return &report
}

// finish ends the turn with a final report.
func (m *machine) finish(report runner.Report) {
	if line := m.Turn.Line; report.Result == runner.Returned && line > 0 {
		// Another attempt would type the first lines twice.
		report = runner.Report{Result: runner.Unconfirmed, Error: fmt.Sprintf("the agent took the lines before line %d, but not that one", line+1)}
	} else if report.Result == runner.Returned && m.Turn.Denials > 0 {
		report = runner.Report{Result: runner.Failed, Error: stoppedByDenial}
	}
	if done := m.report(report); done != nil {
		m.Done = done
	}
	m.Turn, m.job, m.rest = nil, nil, nil
}

// cancel gives up a message.
func (m *machine) cancel(id string) {
	switch t := m.Turn; {
	case t == nil || t.ID != id:
	case t.Phase == interrupted:
		m.Turn = nil
	case t.Own && id != "":
		t.ID = "" // the person's own turn goes on
	default:
		t.Cancelled, t.Stop = true, true
	}
}

// interrupt stops the turn as soon as it runs.
func (m *machine) interrupt() {
	if m.Turn != nil && m.Turn.Phase != interrupted {
		m.Turn.Stop, m.Turn.Stops = true, 0
	}
}

// died ends the turn of an agent whose process is gone, for the given reason.
func (m *machine) died(reason string) {
	if t := m.Turn; t != nil && t.Ended != nil {
		m.conclude(*t.Ended, t.EndedAt)
	}
	if t := m.Turn; t != nil && (t.Phase == waiting || t.Phase == offered || t.Phase == pasted) && len(m.Parts) == 0 {
		m.finish(runner.Report{Result: runner.Returned})
	} else if t != nil {
		m.finish(runner.Report{Result: runner.Died, Error: reason + " during this message; it may be partly done"})
	}
	m.record = record{Plugin: m.Plugin, Session: m.Session, Restarts: m.Restarts, Done: m.Done, Parked: parked{ID: m.Parked.ID, Session: m.Parked.Session}}
	m.refuseWish(errGoneDialog)
	m.in, m.rest, m.draft, m.queued, m.answered = sight{now: m.in.now}, nil, "", "", false
}
