package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/runner"
)

// planLines decides whether a new message is sent whole or line by line, and at which line a parked one continues.
func (m *LineMachine) planLines() {
	t := m.Turn
	m.Parts = nil
	if m.wasParked() {
		m.Parts = slices.Clone(m.Parked.Parts)
	}
	t.Line = len(m.Parts)
	t.StatementLine = t.Line
	t.IsByLine = !m.HasBracketedPaste || t.Line > 0
	t.ShouldContinue = t.ShouldContinue && !t.IsByLine
}

// texts returns what the turn types, one text for each prompt: the whole message, or each of its lines.
func (m *LineMachine) texts() []string {
	if !m.Turn.IsByLine {
		return []string{m.messageText()}
	}
	if m.linesOf != m.Turn {
		m.lines = strings.Split(strings.TrimSuffix(m.messageText(), "\n"), "\n")
		m.linesOf = m.Turn
	}
	return m.lines
}

// currentText returns the text that is being sent, or "" if the message has been closed.
// It is also "" after the last line: an empty line follows if that left a statement open.
func (m *LineMachine) currentText() string {
	if m.job == nil || m.Turn.Line >= len(m.texts()) {
		return ""
	}
	return m.texts()[m.Turn.Line]
}

// awaitPrompt pastes as soon as nothing is in the way.
func (m *LineMachine) awaitPrompt() Action {
	t := m.Turn
	if t.IsCancelled {
		m.Turn = nil
		return Action{Kind: StepAgain}
	}
	if t.Line == 0 {
		m.planLines()
	}
	obstacle := m.promptObstacle()
	if m.continuesStatement() {
		obstacle = m.screenObstacle(m.isAtPrompt())
	}
	if obstacle != "" {
		m.returnIfBlocked(obstacle)
		return Action{}
	}
	if t.ShouldStop || m.sawInterrupt() {
		m.endTurn(outcomeInterrupted, m.wall)
		return Action{}
	}
	if m.MayHaveTypeahead || m.isPromptHidden() && !m.obs.cursor.isReprint() {
		return m.redrawPrompt()
	}
	if t.Line == 0 && m.obs.history > m.settings.HistoryLimit/2 {
		return Action{Kind: ClearHistory} // so that the reply has room
	}
	if err := m.checkLengths(); err != nil {
		m.failJob(runner.Failed, err.Error())
		return Action{}
	}
	text := m.currentText()
	if t.IsByLine && m.obs.Terminal.LineLimit == 0 {
		// A line editor takes a tab outside a bracketed paste for completion.
		text = strings.ReplaceAll(text, "\t", "    ")
	}
	t.WasNotReading = m.obs.Activity != Reading
	t.WasRead = false
	t.WasReadLate = false
	t.SawPrompt = false
	return m.paste(m.splitPaste(text))
}

// continuesStatement reports whether the open statement was begun by earlier lines of the current message.
func (m *LineMachine) continuesStatement() bool {
	t := m.Turn
	return t != nil && !t.IsByPerson && !t.IsCancelled && t.Line > t.StatementLine
}

// checkLengths returns an error if the terminal would cut one of the lines still to be sent.
func (m *LineMachine) checkLengths() error {
	limit := m.obs.Terminal.LineLimit
	if !m.Turn.IsByLine || limit == 0 {
		return nil
	}
	for i, line := range m.texts()[m.Turn.Line:] {
		if len(line) > limit {
			return fmt.Errorf("line %d has %d bytes, and this program's terminal would cut it at %d; "+
				"send shorter lines, or the path of a file", m.Turn.Line+i+1, len(line), limit)
		}
	}
	return nil
}

// awaitArrival presses Enter once the paste shows after the prompt.
func (m *LineMachine) awaitArrival() Action {
	t, seen := m.Turn, m.obs.Seen
	if m.obs.Terminal.HasUnreadInput {
		m.phaseSince = m.now
		return Action{}
	}
	keys := m.strayKeys()
	if keys != "" && !t.IsEdited && !m.isRealDialog() {
		return m.undoPaste(keys)
	}
	if m.isEchoIncomplete() {
		// The echo is still coming, or the program shows no more of it, or a person has erased its end.
		if !m.hasElapsed(m.screenSince, time.Second) {
			return Action{}
		}
		hasPersonTyped := !m.obs.LastKey.Before(t.BeganAt.Truncate(time.Second))
		t.IsEdited = t.IsEdited || hasPersonTyped && len(m.currentText()) < minTruncatedEcho
	}
	hasChangedSinceEnter := t.Input != "" && seen.Draft && !m.holdsMessage()
	t.IsEdited = t.IsEdited || hasChangedSinceEnter || m.hasTextAppended(m.currentText())
	switch {
	case !m.isRealDialog() && (m.showsPastedText() || !t.IsEdited && m.hasPasteArrived()):
		return m.pressEnter(m.input())
	case t.IsEdited:
		return m.awaitPerson(m.holdsMessage(), false)
	}
	m.awaitPaste()
	return Action{}
}

// holdsMessage reports whether the input is as it was at the Enter.
func (m *LineMachine) holdsMessage() bool { return stripSpace(m.obs.Seen.Input) == m.Turn.Input }

// isRealDialog reports whether the screen shows a dialog, and not just a pasted line that looks like one.
func (m *LineMachine) isRealDialog() bool {
	seen := m.obs.Seen
	if !IsDialog(seen) || seen.Draft || seen.Detail == "" {
		return IsDialog(seen)
	}
	return !strings.HasSuffix(stripSpace(m.currentText()), stripSpace(seen.Detail))
}

// showsPastedText reports whether the cursor is right after the pasted text. The screen then need not settle.
func (m *LineMachine) showsPastedText() bool {
	t, at := m.Turn, m.obs.cursor
	if m.job == nil {
		return false
	}
	if m.obs.Terminal.IsEchoOff || m.currentText() == "" {
		return at == t.BeforePaste
	}
	text := stripSpace(m.currentText())
	if t.IsEdited || at == t.BeforePaste || text == "" {
		return false
	}
	return strings.HasSuffix(at.textBefore(), lastBytes(t.BeforePaste.Text+text))
}

// hasPasteArrived reports whether the paste has changed the screen. It is for a program that rewrites its echo.
func (m *LineMachine) hasPasteArrived() bool {
	seen := m.obs.Seen
	return m.obs.cursor != m.Turn.BeforePaste && !IsEmptyPrompt(seen) && !IsDialog(seen) && m.isSettled()
}

// awaitSubmit waits for the cursor to leave the input, and presses Enter again while it has not.
func (m *LineMachine) awaitSubmit() Action {
	t := m.Turn
	switch {
	case m.obs.Terminal.IsEchoOff || !t.IsEdited && m.hasCursorLeft():
		m.markTaken()
		return m.awaitEnd()
	case t.IsEdited || !m.holdsMessage():
		t.IsEdited = t.IsEdited || m.obs.Seen.Draft && m.isSettled()
		return m.awaitPerson(m.holdsMessage(), false)
	}
	return m.retryEnter(m.input(), m.isRealDialog())
}

// hasCursorLeft reports whether the cursor is no longer at the end of the message.
func (m *LineMachine) hasCursorLeft() bool {
	at, echo := m.obs.cursor, m.Turn.AtEnter
	if at.Width != echo.Width {
		// A resize moves every row, so go by the text before the cursor.
		return at.Text == "" || !strings.HasSuffix(at.textBefore(), echo.Text)
	}
	return at != echo && (at.Row != echo.Row || !m.obs.Seen.Draft)
}
