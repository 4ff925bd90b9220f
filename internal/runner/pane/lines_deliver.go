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
func (m *lineMachine) planLines() {
	t := m.Turn
	m.Parts = nil
	if m.wasParked() {
		m.Parts = slices.Clone(m.Parked.Parts)
	}
	t.Line = len(m.Parts)
	t.Statement = t.Line
	t.ByLine = !m.Bracketed || t.Line > 0
	t.Continue = t.Continue && !t.ByLine
}

// prompts returns what the turn types: one prompt, or one for each line.
func (m *lineMachine) prompts() []string {
	if !m.Turn.ByLine {
		return []string{m.prompt()}
	}
	if m.linesOf != m.Turn {
		m.lines = strings.Split(strings.TrimSuffix(m.prompt(), "\n"), "\n")
		m.linesOf = m.Turn
	}
	return m.lines
}

// currentPrompt returns the one that is going in, or "" if the message has been closed.
// After the last comes an empty line, if that left a statement open.
func (m *lineMachine) currentPrompt() string {
	if m.job == nil || m.Turn.Line >= len(m.prompts()) {
		return ""
	}
	return m.prompts()[m.Turn.Line]
}

// awaitPrompt pastes as soon as nothing is in the way.
func (m *lineMachine) awaitPrompt() action {
	t := m.Turn
	if t.Cancelled {
		m.Turn = nil
		return action{verb: lookAgain}
	}
	if t.Line == 0 {
		m.planLines()
	}
	obstacle := m.promptObstacle()
	if m.continuesStatement() {
		obstacle = m.screenObstacle(m.atPrompt())
	}
	if obstacle != "" {
		m.yieldTo(obstacle)
		return action{}
	}
	if t.Stop || m.sawInterrupt() {
		m.conclude(outcomeInterrupted, m.wall)
		return action{}
	}
	if m.Doubted || m.isBuried() && !m.obs.at.isReprint() {
		return m.redrawPrompt()
	}
	if t.Line == 0 && m.obs.history > tmux.HistoryLimit/2 {
		return action{verb: clearHistory} // so that the reply has room
	}
	if err := m.checkLengths(); err != nil {
		m.finish(runner.Report{Result: runner.Failed, Error: err.Error()})
		return action{}
	}
	prompt := m.currentPrompt()
	if t.ByLine && m.obs.terminal.LineLimit == 0 {
		// A line editor takes a tab outside a bracketed paste for completion.
		prompt = strings.ReplaceAll(prompt, "\t", "    ")
	}
	t.Unready = m.obs.activity != proc.Reading
	t.Read = false
	t.Behind = false
	t.Prompted = false
	return m.paste(m.pieces(prompt))
}

// continuesStatement reports a message whose earlier lines have opened the statement that is open.
func (m *lineMachine) continuesStatement() bool {
	t := m.Turn
	return t != nil && !t.Own && !t.Cancelled && t.Line > t.Statement
}

// checkLengths refuses a message with a line to come that the terminal would cut.
func (m *lineMachine) checkLengths() error {
	limit := m.obs.terminal.LineLimit
	if !m.Turn.ByLine || limit == 0 {
		return nil
	}
	for i, line := range m.prompts()[m.Turn.Line:] {
		if len(line) > limit {
			return fmt.Errorf("line %d has %d bytes, and this program's terminal would cut it at %d; send shorter lines, or the path of a file",
				m.Turn.Line+i+1, len(line), limit)
		}
	}
	return nil
}

// awaitArrival presses Enter once the paste shows after the prompt.
func (m *lineMachine) awaitArrival() action {
	t, seen := m.Turn, m.obs.seen
	if m.obs.terminal.Unread {
		m.phaseSince = m.now
		return action{}
	}
	if keys := m.strayKeys(); keys != "" && !t.Touched && !m.facesDialog() {
		return m.takeBack(keys)
	}
	if m.lacksEnd() {
		// The echo is still coming, the program shows no more, or a person has rubbed the end out.
		if !m.passed(m.screenSince, time.Second) {
			return action{}
		}
		keyed := !m.obs.lastKey.Before(t.Began.Truncate(time.Second))
		t.Touched = t.Touched || keyed && len(m.currentPrompt()) < shortestLostEcho
	}
	t.Touched = t.Touched || t.Input != "" && seen.Draft && !m.holdsMessage() || m.addedTo(m.currentPrompt())
	switch {
	case !m.facesDialog() && (m.showsPrompt() || !t.Touched && m.arrived()):
		return m.pressEnter(m.input())
	case t.Touched:
		return m.awaitPerson(m.holdsMessage(), false)
	}
	m.awaitPaste()
	return action{}
}

// holdsMessage reports an input that is as it was at the Enter.
func (m *lineMachine) holdsMessage() bool { return squeeze(m.obs.seen.Input) == m.Turn.Input }

// facesDialog reports a dialog, unless it is only a pasted line that reads like one.
func (m *lineMachine) facesDialog() bool {
	seen := m.obs.seen
	if !isDialog(seen) || seen.Draft || seen.Detail == "" {
		return isDialog(seen)
	}
	return !strings.HasSuffix(squeeze(m.currentPrompt()), squeeze(seen.Detail))
}

// showsPrompt reports a cursor that sits right after the pasted text, which saves
// waiting for the screen to settle.
func (m *lineMachine) showsPrompt() bool {
	t, at := m.Turn, m.obs.at
	if m.job == nil {
		return false
	}
	if m.obs.terminal.Silent || m.currentPrompt() == "" {
		return at == t.Before
	}
	prompt := squeeze(m.currentPrompt())
	return !t.Touched && at != t.Before && prompt != "" && strings.HasSuffix(at.Above+at.Text, tail(t.Before.Text+prompt))
}

// arrived reports a screen that the paste has changed, for a program that rewrites its echo.
func (m *lineMachine) arrived() bool {
	seen := m.obs.seen
	return m.obs.at != m.Turn.Before && !isEmptyPrompt(seen) && !isDialog(seen) && m.settled()
}

// awaitTaking waits for the cursor to leave the input, and presses Enter again while it has not.
func (m *lineMachine) awaitTaking() action {
	t := m.Turn
	switch {
	case m.obs.terminal.Silent || !t.Touched && m.left():
		m.take()
		return m.awaitEnd()
	case t.Touched || !m.holdsMessage():
		t.Touched = t.Touched || m.obs.seen.Draft && m.settled()
		return m.awaitPerson(m.holdsMessage(), false)
	}
	return m.repeatEnter(m.input(), m.facesDialog())
}

// left reports that the cursor is no longer at the end of the message.
func (m *lineMachine) left() bool {
	at, echo := m.obs.at, m.Turn.Echo
	if at.Width != echo.Width {
		// A resize moves every row, so go by what the cursor follows.
		return at.Text == "" || !strings.HasSuffix(at.Above+at.Text, echo.Text)
	}
	return at != echo && (at.Row != echo.Row || !m.obs.seen.Draft)
}
