package pane

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/proc"
	"crux/internal/runner"
	"crux/internal/tmux"
)

// planLines decides how a new message goes in, and where a parked one goes on.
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

// texts returns what the turn types: one prompt, or one for each line.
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

// currentText returns the one that is going in, or "" if the message has been closed.
// After the last comes an empty line, if that left a statement open.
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
	if t.Line == 0 && m.obs.history > tmux.HistoryLimit/2 {
		return Action{Kind: ClearHistory} // so that the reply has room
	}
	if err := m.checkLengths(); err != nil {
		m.finishJob(runner.Report{Result: runner.Failed, Error: err.Error()})
		return Action{}
	}
	prompt := m.currentText()
	if t.IsByLine && m.obs.Terminal.LineLimit == 0 {
		// A line editor takes a tab outside a bracketed paste for completion.
		prompt = strings.ReplaceAll(prompt, "\t", "    ")
	}
	t.WasNotReading = m.obs.Activity != proc.Reading
	t.WasRead = false
	t.WasReadLate = false
	t.SawPrompt = false
	return m.paste(m.splitPaste(prompt))
}

// continuesStatement reports a message whose earlier lines have opened the statement that is open.
func (m *LineMachine) continuesStatement() bool {
	t := m.Turn
	return t != nil && !t.IsByPerson && !t.IsCancelled && t.Line > t.StatementLine
}

// checkLengths refuses a message with a line to come that the terminal would cut.
func (m *LineMachine) checkLengths() error {
	limit := m.obs.Terminal.LineLimit
	if !m.Turn.IsByLine || limit == 0 {
		return nil
	}
	for i, line := range m.texts()[m.Turn.Line:] {
		if len(line) > limit {
			return fmt.Errorf("line %d has %d bytes, and this program's terminal would cut it at %d; send shorter lines, or the path of a file",
				m.Turn.Line+i+1, len(line), limit)
		}
	}
	return nil
}

// awaitArrival presses Enter once the paste shows after the prompt.
func (m *LineMachine) awaitArrival() Action {
	t, seen := m.Turn, m.obs.Seen
	if m.obs.Terminal.Unread {
		m.phaseSince = m.now
		return Action{}
	}
	if keys := m.strayKeys(); keys != "" && !t.IsEdited && !m.isRealDialog() {
		return m.undoPaste(keys)
	}
	if m.isEchoIncomplete() {
		// The echo is still coming, the program shows no more, or a person has rubbed the end out.
		if !m.hasElapsed(m.screenSince, time.Second) {
			return Action{}
		}
		keyed := !m.obs.LastKey.Before(t.BeganAt.Truncate(time.Second))
		t.IsEdited = t.IsEdited || keyed && len(m.currentText()) < minTruncatedEcho
	}
	t.IsEdited = t.IsEdited || t.Input != "" && seen.Draft && !m.holdsMessage() || m.hasTextAppended(m.currentText())
	switch {
	case !m.isRealDialog() && (m.showsPastedText() || !t.IsEdited && m.hasPasteArrived()):
		return m.pressEnter(m.input())
	case t.IsEdited:
		return m.awaitPerson(m.holdsMessage(), false)
	}
	m.awaitPaste()
	return Action{}
}

// holdsMessage reports an input that is as it was at the Enter.
func (m *LineMachine) holdsMessage() bool { return stripSpace(m.obs.Seen.Input) == m.Turn.Input }

// isRealDialog reports a dialog, unless it is only a pasted line that reads like one.
func (m *LineMachine) isRealDialog() bool {
	seen := m.obs.Seen
	if !isDialog(seen) || seen.Draft || seen.Detail == "" {
		return isDialog(seen)
	}
	return !strings.HasSuffix(stripSpace(m.currentText()), stripSpace(seen.Detail))
}

// showsPastedText reports a cursor that sits right after the pasted text, which saves
// waiting for the screen to settle.
func (m *LineMachine) showsPastedText() bool {
	t, at := m.Turn, m.obs.cursor
	if m.job == nil {
		return false
	}
	if m.obs.Terminal.Silent || m.currentText() == "" {
		return at == t.BeforePaste
	}
	prompt := stripSpace(m.currentText())
	return !t.IsEdited && at != t.BeforePaste && prompt != "" && strings.HasSuffix(at.Above+at.Text, lastBytes(t.BeforePaste.Text+prompt))
}

// hasPasteArrived reports a screen that the paste has changed, for a program that rewrites its echo.
func (m *LineMachine) hasPasteArrived() bool {
	seen := m.obs.Seen
	return m.obs.cursor != m.Turn.BeforePaste && !isEmptyPrompt(seen) && !isDialog(seen) && m.isSettled()
}

// awaitSubmit waits for the cursor to leave the input, and presses Enter again while it has not.
func (m *LineMachine) awaitSubmit() Action {
	t := m.Turn
	switch {
	case m.obs.Terminal.Silent || !t.IsEdited && m.hasCursorLeft():
		m.markTaken()
		return m.awaitEnd()
	case t.IsEdited || !m.holdsMessage():
		t.IsEdited = t.IsEdited || m.obs.Seen.Draft && m.isSettled()
		return m.awaitPerson(m.holdsMessage(), false)
	}
	return m.retryEnter(m.input(), m.isRealDialog())
}

// hasCursorLeft reports that the cursor is no longer at the end of the message.
func (m *LineMachine) hasCursorLeft() bool {
	at, echo := m.obs.cursor, m.Turn.AtEnter
	if at.Width != echo.Width {
		// A resize moves every row, so go by what the cursor follows.
		return at.Text == "" || !strings.HasSuffix(at.Above+at.Text, echo.Text)
	}
	return at != echo && (at.Row != echo.Row || !m.obs.Seen.Draft)
}
