package pane

import (
	"slices"
	"strings"
	"time"

	"crux/internal/proc"
	"crux/pkg/types"
	"crux/plugins"
)

// How long a prompt must stand to end a turn while the program is not plainly reading.
const (
	// doubtfulPause is for a program of which the system says nothing, or says the same at rest.
	doubtfulPause = 500 * time.Millisecond
	// listeningPause outlasts any timer that makes an event loop count as listening.
	listeningPause = 3 * time.Second
	// workingPause is for a program that may be polling for keys between sleeps.
	workingPause = 10 * time.Second
)

// unreadPause is how long a line lies unread before the program counts as still at something else.
const unreadPause = 200 * time.Millisecond

const leftOpen = "the message left a statement open, so crux dropped that statement without running it; close its brackets and quotes, and end SQL with a semicolon"

// awaitsInput reports a prompt that is no mere pause between two steps.
func (m *lineMachine) awaitsInput() bool { return m.atPrompt() && m.hasStopped() }

// hasStopped reports a program that waits for input, or has been quiet for so long that it must be.
func (m *lineMachine) hasStopped() bool {
	activity := m.obs.activity
	switch {
	case activity == "" || activity == proc.Reading || m.obs.ownSettle || m.isBuried():
		return true
	case activity == proc.Unknown || activity == m.Habit || !m.Started:
		return m.passed(m.screenSince, doubtfulPause)
	case activity == proc.Listening:
		return m.passed(m.screenSince, listeningPause)
	case m.Habit == proc.Reading && m.obs.terminal.LineLimit > 0:
		return false // it would show if it were reading, and no program polls for whole lines
	}
	return m.passed(m.screenSince, workingPause)
}

// watchTurn notes what a later look could no longer tell about the turn.
func (m *lineMachine) watchTurn() {
	t := m.Turn
	if t == nil || t.Phase != entered && t.Phase != running {
		return
	}
	if t.Interrupts == nil {
		t.Interrupts = new(m.obs.interrupts)
	}
	if t.Own && m.isOpen() {
		t.Continued = m.Open
	}
	if t.Phase == running && isEmptyPrompt(m.obs.seen) && !m.isBuried() && m.obs.at.Row > t.Echo.Row {
		t.Prompted = true
		m.promptedAt = m.now
	}
	t.Read = t.Read || !m.obs.terminal.Unread
	if t.Unready && !t.Read && !t.Behind {
		t.Behind = m.passed(m.phaseSince, unreadPause)
		m.lookAt(max(m.phaseSince+unreadPause, m.now+shortestPoll))
	}
}

// sawInterrupt reports that Ctrl-C has been pressed in the pane during the turn.
func (m *lineMachine) sawInterrupt() bool {
	before := m.Turn.Interrupts
	return before != nil && *before != m.obs.interrupts
}

// awaitEnd watches a running turn.
func (m *lineMachine) awaitEnd() action {
	t, at := m.Turn, m.obs.at
	m.watchTurn()
	// At a prompt, the interrupt key could end the program, and so could a second one.
	pausing := m.obs.activity == proc.Working && !m.hasStopped() && m.passed(m.screenSince, time.Second)
	if t.Stop && t.Stops == 0 && (!m.obs.seen.Idle || pausing) {
		return m.stopTurn(m.traits.InterruptKeys)
	}
	// Output can imitate the prompt, but then ends its line, which a prompt does not.
	imitation := (t.Before.X > 0 || t.Before.isReprint()) && at.X == 0 && !m.isBuried()
	if at != t.Echo && !imitation && m.awaitsInput() && (!t.Own || !m.isOpen()) {
		return action{verb: collect}
	}
	return action{}
}

// collected ends a turn, or one line of it, given what the program printed and,
// for a person's turn, what they typed.
func (m *lineMachine) collected(typed, output string, outcome plugins.Outcome) {
	t := m.Turn
	cleared := strings.HasSuffix(typed, "^C") || t.Continued != "" && m.sawInterrupt()
	unasked := m.isBuried() && !t.Submitted && !t.Prompted
	if t.Own && !cleared && !unasked {
		t.Prompt = typed
	}
	// A person's turn is seen late, so their Ctrl-C may have come before it.
	if t.Stops > 0 || m.sawInterrupt() && (!t.Own || strings.Contains(output, "^C")) {
		outcome.Ending = types.EndInterrupted
	}
	m.Abandoned = m.isOpen() && !t.Own
	m.Drops = 0
	if !t.Own && !t.Cancelled {
		if m.advanceLine(outcome) {
			return
		}
		parts := append(slices.Clone(m.Parts), outcome.Reply)
		outcome.Reply = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
		if outcome.Ending == types.EndAnswered && m.isOpen() {
			outcome.Ending = types.EndFailed
			outcome.Error = leftOpen
		}
	}
	m.conclude(outcome, m.wall)
	if parks(outcome) && !t.Own {
		m.Parked.Parts = m.Parts[:min(t.Statement, len(m.Parts))]
	}
}

// advanceLine goes on to the message's next line, and reports whether it has one. A statement
// that is open after the last gets an empty line, which is all that a Python block lacks.
func (m *lineMachine) advanceLine(outcome plugins.Outcome) bool {
	t, count := m.Turn, len(m.prompts())
	if m.isOpen() {
		count++
	}
	if outcome.Ending != types.EndAnswered || t.Line+1 >= count {
		return false
	}
	m.Parts = append(m.Parts, outcome.Reply)
	t.Line++
	if !m.isOpen() {
		t.Statement = t.Line
	}
	m.enter(waiting)
	return true
}
