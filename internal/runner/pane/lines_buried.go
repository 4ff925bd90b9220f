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
	// hiddenPromptDelay is how long the cursor stands on an empty row before the prompt counts as buried.
	hiddenPromptDelay = time.Second
	// endlessOutputDelay is how long an event loop may go on printing below its prompt before
	// that counts as background output, as from an interval, and no step of the turn.
	endlessOutputDelay = time.Minute
	// redrawTimeout is how long a program may take to show its prompt again.
	redrawTimeout = 3 * time.Second
)

func (m *LineMachine) isPromptHidden() bool { return m.HiddenPromptAt != position{} }

// mayBePromptHidden reports a screen that only has to stand for longer to count as a buried prompt.
func (m *LineMachine) mayBePromptHidden() bool {
	return !m.obs.Seen.Idle && (m.isPromptHidden() || m.hidesPrompt(m.obs)) && !m.hasElapsed(m.screenSince, 2*hiddenPromptDelay)
}

// interpretHiddenPrompt takes the cursor's row for a prompt with no text, if the real one is buried.
func (m *LineMachine) interpretHiddenPrompt(obs Observation) Observation {
	sameRow := m.isPromptHidden() && obs.cursor.Row == m.HiddenPromptAt.Row && obs.cursor.Width == m.HiddenPromptAt.Width
	still := obs.cursor == m.obs.cursor && obs.Now-m.screenSince >= hiddenPromptDelay
	reprinted := (m.MayHaveTypeahead || m.isPromptHidden()) && obs.cursor.isReprint()
	switch {
	case isDialog(obs.Seen) || isWorking(obs.Seen) || obs.cursor == m.redrawFailedAt || m.hasPasted():
		m.HiddenPromptAt = position{}
		return obs
	case sameRow:
	case m.printsEndlessly(obs):
		m.HiddenPromptAt = position{Row: obs.cursor.Row, Width: obs.cursor.Width}
		m.IdleActivity = obs.Activity
	case reprinted, still && m.hidesPrompt(obs):
		m.HiddenPromptAt = position{Row: obs.cursor.Row, Width: obs.cursor.Width}
		m.MayHaveTypeahead = false
	case m.isPromptHidden() && m.mayBeReading(obs):
		// The system is asked after a look, so only a second shows that no prompt is on its way.
		if obs.cursor != m.obs.cursor || !m.mayBeReading(m.obs) {
			return obs
		}
		m.HiddenPromptAt = position{Row: obs.cursor.Row, Width: obs.cursor.Width}
	default:
		m.HiddenPromptAt = position{}
		return obs
	}
	return obs.withPrompt(obs.cursor.Row-obs.history, obs.lineAt(obs.cursor.Row))
}

// printsEndlessly reports a turn whose prompt has long been buried, in a program that listens all the while.
func (m *LineMachine) printsEndlessly(obs Observation) bool {
	listens := obs.Group == m.Prompts.Group && (obs.Activity == proc.Listening || m.mayBeReading(obs))
	return m.awaitsOutput() && m.Turn.SawPrompt && listens && obs.cursor.X == 0 && obs.Now-m.promptedAt >= endlessOutputDelay
}

// hidesPrompt reports an empty row at which the program seems to wait for a line, and
// not for an answer that a running command has asked for.
func (m *LineMachine) hidesPrompt(obs Observation) bool {
	t := m.Turn
	switch {
	case obs.Seen.State != types.StateUnknown || obs.cursor.X > 0 || !m.mayBeReading(obs):
		return false
	case obs.HasTimer && m.awaitsOutput():
		return false // it may bring the turn's next step
	case t == nil || t.Phase == phaseWaiting || t.Phase == phaseInterrupted || t.SawPrompt:
		return true
	case t.IsByPerson:
		return !t.SawSubmit || obs.Terminal.Editing
	}
	// The prompt may have been buried before a look could see it.
	below := obs.lines[min(max(t.AtEnter.Row+1-obs.history, 0), len(obs.lines)):]
	return m.Prompts.IsRaw && obs.Activity == proc.Reading && slices.ContainsFunc(below, func(line types.Line) bool {
		return t.BeforePaste.Text != "" && strings.HasPrefix(stripSpace(line.Text), t.BeforePaste.Text)
	})
}

// redrawPrompt has the program show its prompt, and any draft. A line editor does so at
// Ctrl-L. Without one, the terminal reprints the draft at Ctrl-R, and the message
// can go in with no prompt before it.
func (m *LineMachine) redrawPrompt() Action {
	at := m.obs.cursor
	stamp := m.stampFor(phase(fmt.Sprintf("redraw-%d-%d", at.Row, at.Hash)))
	keys := "C-l"
	switch {
	case m.obs.Stamp == stamp && !m.hasElapsed(m.redrawnAt, redrawTimeout):
		return Action{}
	case m.obs.Stamp == stamp || !m.Prompts.IsRaw && !m.obs.Terminal.Reprints:
		m.redrawFailedAt = at
		m.MayHaveTypeahead = false
		return Action{Kind: StepAgain}
	case !m.Prompts.IsRaw:
		keys = "C-r"
	}
	m.redrawnAt = m.now
	return Action{Kind: Press, Args: []string{keys}, Stamp: stamp}
}

// isReprint reports the row on which the terminal has answered Ctrl-R.
func (at position) isReprint() bool { return strings.HasSuffix(at.Above, "^R") }
