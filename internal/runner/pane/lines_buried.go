package pane

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/proc"
	"crux/pkg/types"
)

// Output from the background buries a prompt: the program waits for input, but shows no
// prompt, nor the draft that it may hold. crux has it draw both again before it types.

const (
	// burialTime is how long the cursor stands on an empty row before the prompt counts as buried.
	burialTime = time.Second
	// endlessOutput is how long an event loop may go on printing below its prompt before
	// that counts as background output, as from an interval, and no step of the turn.
	endlessOutput = time.Minute
	// redrawTimeout is how long a program may take to show its prompt again.
	redrawTimeout = 3 * time.Second
)

func (m *lineMachine) isBuried() bool { return m.Buried != mark{} }

// mayBeBuried reports a screen that only has to stand for longer to count as a buried prompt.
func (m *lineMachine) mayBeBuried() bool {
	return !m.obs.seen.Idle && (m.isBuried() || m.hidesPrompt(m.obs)) && !m.passed(m.screenSince, 2*burialTime)
}

// interpretBuried takes the cursor's row for a prompt with no text, if the real one is buried.
func (m *lineMachine) interpretBuried(obs observation) observation {
	sameRow := m.isBuried() && obs.at.Row == m.Buried.Row && obs.at.Width == m.Buried.Width
	still := obs.at == m.obs.at && obs.now-m.screenSince >= burialTime
	reprinted := (m.Doubted || m.isBuried()) && obs.at.isReprint()
	switch {
	case isDialog(obs.seen) || isWorking(obs.seen) || obs.at == m.unredrawn || m.isTyping():
		m.Buried = mark{}
		return obs
	case sameRow:
	case m.printsEndlessly(obs):
		m.Buried = mark{Row: obs.at.Row, Width: obs.at.Width}
		m.Habit = obs.activity
	case reprinted, still && m.hidesPrompt(obs):
		m.Buried = mark{Row: obs.at.Row, Width: obs.at.Width}
		m.Doubted = false
	case m.isBuried() && m.mayBeReading(obs):
		// The system is asked after a look, so only a second shows that no prompt is on its way.
		if obs.at != m.obs.at || !m.mayBeReading(m.obs) {
			return obs
		}
		m.Buried = mark{Row: obs.at.Row, Width: obs.at.Width}
	default:
		m.Buried = mark{}
		return obs
	}
	return obs.withPrompt(obs.at.Row-obs.history, obs.lineAt(obs.at.Row))
}

// printsEndlessly reports a turn whose prompt has long been buried, in a program that listens all the while.
func (m *lineMachine) printsEndlessly(obs observation) bool {
	listens := obs.group == m.Prompts.Group && (obs.activity == proc.Listening || m.mayBeReading(obs))
	return m.awaitsOutput() && m.Turn.Prompted && listens && obs.at.X == 0 && obs.now-m.promptedAt >= endlessOutput
}

// hidesPrompt reports an empty row at which the program seems to wait for a line, and
// not for an answer that a running command has asked for.
func (m *lineMachine) hidesPrompt(obs observation) bool {
	t := m.Turn
	switch {
	case obs.seen.State != types.StateUnknown || obs.at.X > 0 || !m.mayBeReading(obs):
		return false
	case obs.timer && m.awaitsOutput():
		return false // it may bring the turn's next step
	case t == nil || t.Phase == waiting || t.Phase == interrupted || t.Prompted:
		return true
	case t.Own:
		return !t.Submitted || obs.terminal.Editing
	}
	// The prompt may have been buried before a look could see it.
	below := obs.lines[min(max(t.Echo.Row+1-obs.history, 0), len(obs.lines)):]
	return m.Prompts.Raw && obs.activity == proc.Reading && slices.ContainsFunc(below, func(line types.Line) bool {
		return t.Before.Text != "" && strings.HasPrefix(squeeze(line.Text), t.Before.Text)
	})
}

// redrawPrompt has the program show its prompt, and any draft. A line editor does so at
// Ctrl-L. Without one, the terminal reprints the draft at Ctrl-R, and the message
// can go in with no prompt before it.
func (m *lineMachine) redrawPrompt() action {
	at := m.obs.at
	stamp := m.stamp(phase(fmt.Sprintf("redraw-%d-%d", at.Row, at.Sum)))
	keys := "C-l"
	switch {
	case m.obs.stamp == stamp && !m.passed(m.redrawnAt, redrawTimeout):
		return action{}
	case m.obs.stamp == stamp || !m.Prompts.Raw && !m.obs.terminal.Reprints:
		m.unredrawn = at
		m.Doubted = false
		return action{verb: lookAgain}
	case !m.Prompts.Raw:
		keys = "C-r"
	}
	m.redrawnAt = m.now
	return action{verb: press, words: []string{keys}, stamp: stamp}
}

// isReprint reports the row on which the terminal has answered Ctrl-R.
func (at mark) isReprint() bool { return strings.HasSuffix(at.Above, "^R") }
