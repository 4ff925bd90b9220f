package rules

import (
	"slices"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

// These are how long a prompt must be unchanged to end a turn, if the system does not say that the program is reading.
const (
	// unknownActivityDelay is for a program whose activity is unknown, or is the same as at its last prompt.
	unknownActivityDelay = 500 * time.Millisecond
	// listeningDelay is longer than any timer that makes an event loop count as listening.
	listeningDelay = 3 * time.Second
	// workingDelay is for a program that may be polling for keys between sleeps.
	workingDelay = 10 * time.Second
)

// unreadDelay is how long a line must stay unread before the program counts as busy with something else.
const unreadDelay = 200 * time.Millisecond

const statementLeftOpen = "the message left a statement open, so crux dropped that statement without running it; " +
	"close its brackets and quotes, and end SQL with a semicolon"

// awaitsInput reports whether the program is at its prompt, and not just pausing between two steps.
func (m *LineMachine) awaitsInput() bool { return m.isAtPrompt() && m.hasStopped() }

// hasStopped reports whether the program waits for input, or has been quiet for so long that it must be.
func (m *LineMachine) hasStopped() bool {
	activity := m.obs.Activity
	switch {
	case activity == "" || activity == Reading || m.obs.HasCustomSettle || m.isPromptHidden():
		return true
	case activity == Unknown || activity == m.IdleActivity || !m.HasStarted:
		return m.hasElapsed(m.screenSince, unknownActivityDelay)
	case activity == Listening:
		return m.hasElapsed(m.screenSince, listeningDelay)
	case m.IdleActivity == Reading && m.obs.Terminal.LineLimit > 0:
		return false // the system would say if it were reading, and no program polls for whole lines
	}
	return m.hasElapsed(m.screenSince, workingDelay)
}

// trackTurn records facts about the turn that a later observation could no longer show.
func (m *LineMachine) trackTurn() {
	t := m.Turn
	if !m.IsLineSubmitted() {
		return
	}
	if t.InterruptsAtStart == nil {
		t.InterruptsAtStart = new(m.obs.Interrupts)
	}
	if t.IsByPerson && m.isStatementOpen() {
		t.ContinuationPrompt = m.ContinuationPrompt
	}
	if t.Phase == phaseRunning && IsEmptyPrompt(m.obs.Seen) && !m.isPromptHidden() && m.obs.cursor.Row > t.AtEnter.Row {
		t.SawPrompt = true
		m.promptedAt = m.now
	}
	t.WasRead = t.WasRead || !m.obs.Terminal.HasUnreadInput
	if t.WasNotReading && !t.WasRead && !t.WasReadLate {
		t.WasReadLate = m.hasElapsed(m.phaseSince, unreadDelay)
		m.StepBy(max(m.phaseSince+unreadDelay, m.now+MinPollInterval))
	}
}

// sawInterrupt reports whether Ctrl-C has been pressed in the pane during the turn.
func (m *LineMachine) sawInterrupt() bool {
	before := m.Turn.InterruptsAtStart
	return before != nil && *before != m.obs.Interrupts
}

// awaitEnd watches a running turn.
func (m *LineMachine) awaitEnd() Action {
	t, at := m.Turn, m.obs.cursor
	m.trackTurn()
	// The interrupt key could end the program at a prompt, or if it is pressed twice.
	isPausing := m.obs.Activity == Working && !m.hasStopped() && m.hasElapsed(m.screenSince, time.Second)
	if t.ShouldStop && t.StopCount == 0 && (!m.obs.Seen.Idle || isPausing) {
		return m.stopTurn(m.settings.Traits.InterruptKeys)
	}
	// Output can look like the prompt, but then ends with a newline, which a prompt does not.
	isImitation := (t.BeforePaste.X > 0 || t.BeforePaste.isReprint()) && at.X == 0 && !m.isPromptHidden()
	if at != t.AtEnter && !isImitation && m.awaitsInput() && (!t.IsByPerson || !m.isStatementOpen()) {
		return Action{Kind: Collect}
	}
	return Action{}
}

// handleOutput ends a turn, or one line of it, given what the program printed and,
// for a person's turn, what they typed.
func (m *LineMachine) handleOutput(typed, output string, outcome plugins.Outcome) {
	t := m.Turn
	wasCleared := strings.HasSuffix(typed, "^C") || t.ContinuationPrompt != "" && m.sawInterrupt()
	isBackgroundOutput := m.isPromptHidden() && !t.SawSubmit && !t.SawPrompt
	if t.IsByPerson && !wasCleared && !isBackgroundOutput {
		t.Prompt = typed
	}
	// A person's turn is seen late, so their Ctrl-C may have come before it.
	if t.StopCount > 0 || m.sawInterrupt() && (!t.IsByPerson || strings.Contains(output, "^C")) {
		outcome.Ending = types.EndInterrupted
	}
	m.IsStatementAbandoned = m.isStatementOpen() && !t.IsByPerson
	m.DropCount = 0
	if !t.IsByPerson && !t.IsCancelled {
		if m.advanceLine(outcome) {
			return
		}
		parts := append(slices.Clone(m.Parts), outcome.Reply)
		outcome.Reply = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
		if outcome.Ending == types.EndAnswered && m.isStatementOpen() {
			outcome.Ending = types.EndFailed
			outcome.Error = statementLeftOpen
		}
	}
	m.endTurn(outcome, m.wall)
	if isRetried(outcome) && !t.IsByPerson {
		m.Parked.Parts = m.Parts[:min(t.StatementLine, len(m.Parts))]
	}
}

// advanceLine moves to the message's next line, and returns false if there is none. A statement
// that is still open after the last line gets an empty line, which ends a Python block.
func (m *LineMachine) advanceLine(outcome plugins.Outcome) bool {
	t := m.Turn
	count := len(m.texts())
	if m.isStatementOpen() {
		count++
	}
	if outcome.Ending != types.EndAnswered || t.Line+1 >= count {
		return false
	}
	m.Parts = append(m.Parts, outcome.Reply)
	t.Line++
	if !m.isStatementOpen() {
		t.StatementLine = t.Line
	}
	m.setPhase(phaseWaiting)
	return true
}
