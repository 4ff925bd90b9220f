package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/pkg/types"
)

// Output from the background hides a prompt: the program waits for input, but shows neither
// the prompt nor the draft that it may hold. crux has it redraw both before typing.

const (
	// hiddenPromptDelay is how long the cursor must stay on an empty row before the prompt counts as hidden.
	hiddenPromptDelay = time.Second
	// endlessOutputDelay is how long an event loop may keep printing below its prompt before
	// that counts as background output, as from setInterval, and not as part of the turn.
	endlessOutputDelay = time.Minute
	// redrawTimeout is how long a program may take to show its prompt again.
	redrawTimeout = 3 * time.Second
)

func (m *LineMachine) isPromptHidden() bool { return m.HiddenPromptAt != position{} }

// mayBePromptHidden reports whether the prompt will count as hidden if the screen stays unchanged.
func (m *LineMachine) mayBePromptHidden() bool {
	return !m.obs.Seen.Idle && (m.isPromptHidden() || m.hidesPrompt(m.obs)) && !m.hasElapsed(m.screenSince, 2*hiddenPromptDelay)
}

// interpretHiddenPrompt treats the cursor's row as a prompt with no text, if the real prompt is hidden.
func (m *LineMachine) interpretHiddenPrompt(obs Observation) Observation {
	isSameRow := m.isPromptHidden() && obs.cursor.Row == m.HiddenPromptAt.Row && obs.cursor.Width == m.HiddenPromptAt.Width
	isStill := obs.cursor == m.obs.cursor && obs.Now-m.screenSince >= hiddenPromptDelay
	wasReprinted := (m.MayHaveTypeahead || m.isPromptHidden()) && obs.cursor.isReprint()
	switch {
	case IsDialog(obs.Seen) || IsWorking(obs.Seen) || obs.cursor == m.redrawFailedAt || m.hasPasted():
		m.HiddenPromptAt = position{}
		return obs
	case isSameRow: // it is still hidden there
	case m.printsEndlessly(obs):
		m.HiddenPromptAt = position{Row: obs.cursor.Row, Width: obs.cursor.Width}
		m.IdleActivity = obs.Activity
	case wasReprinted, isStill && m.hidesPrompt(obs):
		m.HiddenPromptAt = position{Row: obs.cursor.Row, Width: obs.cursor.Width}
		m.MayHaveTypeahead = false
	case m.isPromptHidden() && m.mayBeReading(obs):
		// The system is asked after the capture, so only a second observation shows that no prompt is coming.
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

// printsEndlessly reports whether output has long hidden the turn's prompt, in a program that listens all the while.
func (m *LineMachine) printsEndlessly(obs Observation) bool {
	isListening := obs.Group == m.Prompts.Group && (obs.Activity == Listening || m.mayBeReading(obs))
	hasLasted := obs.Now-m.promptedAt >= endlessOutputDelay
	return m.awaitsOutput() && m.Turn.SawPrompt && isListening && obs.cursor.X == 0 && hasLasted
}

// hidesPrompt reports whether the cursor is on an empty row where the program seems to wait
// for a line, and not for the answer to a running command's question.
func (m *LineMachine) hidesPrompt(obs Observation) bool {
	t := m.Turn
	switch {
	case obs.Seen.State != types.StateUnknown || obs.cursor.X > 0 || !m.mayBeReading(obs):
		return false
	case obs.HasTimer && m.awaitsOutput():
		return false // the timer may continue the turn
	case t == nil || m.isInPhase(phaseWaiting, phaseInterrupted) || t.SawPrompt:
		return true
	case t.IsByPerson:
		return !t.SawSubmit || obs.Terminal.IsLineEditing
	}
	// Output may have followed the prompt before any observation showed it.
	below := obs.lines[min(max(t.AtEnter.Row+1-obs.history, 0), len(obs.lines)):]
	return m.Prompts.IsRaw && obs.Activity == Reading && slices.ContainsFunc(below, func(line types.Line) bool {
		return t.BeforePaste.Text != "" && strings.HasPrefix(stripSpace(line.Text), t.BeforePaste.Text)
	})
}

// redrawPrompt makes the program show its prompt and any draft. A line editor does so at
// Ctrl-L. Without one, the terminal reprints the draft at Ctrl-R, and the message is
// then pasted with no prompt before it.
func (m *LineMachine) redrawPrompt() Action {
	at := m.obs.cursor
	stamp := m.stampFor(phase(fmt.Sprintf("redraw-%d-%d", at.Row, at.Hash)))
	keys := "C-l"
	switch {
	case m.obs.Stamp == stamp && !m.hasElapsed(m.redrawnAt, redrawTimeout):
		return Action{}
	case m.obs.Stamp == stamp || !m.Prompts.IsRaw && !m.obs.Terminal.CanReprint:
		m.redrawFailedAt = at
		m.MayHaveTypeahead = false
		return Action{Kind: StepAgain}
	case !m.Prompts.IsRaw:
		keys = "C-r"
	}
	m.redrawnAt = m.now
	return Action{Kind: Press, Args: []string{keys}, Stamp: stamp}
}

// isReprint reports whether the position is on the row that the terminal printed for Ctrl-R.
func (at position) isReprint() bool { return strings.HasSuffix(at.Above, "^R") }
