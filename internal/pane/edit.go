package pane

import (
	"strings"
	"time"

	"crux/internal/runner"
)

// layoutTime is how long a full-screen agent on a busy machine takes to draw itself for a new size.
const layoutTime = 2 * time.Second

// layingOut reports a screen that a resize may have left half drawn.
func (m *machine) layingOut() bool {
	return m.traits.FullScreen && m.resizedAt > 0 && !m.passed(m.resizedAt, layoutTime)
}

// holdsMessage reports an input that is as it was at the Enter, or that shows just the message.
func (m *machine) holdsMessage() bool {
	input := squeeze(m.in.seen.Input)
	if input == m.Turn.Input || input == "" || m.job == nil || !m.traits.FullScreen {
		return input == m.Turn.Input
	}
	// A resize changes how much of a long message's start is out of sight.
	start, ends := strings.CutSuffix(squeeze(m.prompts()[m.Turn.Line]), input)
	return ends && (start == "" || m.resizedAt > m.pastedAt)
}

// addedTo reports the whole message in the input with more after it, which a
// person must have typed since the paste. Folded text cannot be checked so.
func (m *machine) addedTo() bool {
	if m.job == nil || m.raw() {
		return false
	}
	input, prompt := squeeze(m.in.seen.Input), m.prompts()[m.Turn.Line]
	if len(prompt) > 4*len(m.in.seen.Input) {
		return false // and a long one is spared the squeezing at every look
	}
	rest, whole := strings.CutPrefix(input, squeeze(prompt))
	return whole && rest != "" && rest != input
}

// awaitPerson leaves a pasted message to the person who has changed it. A hook
// tells whether they then sent it; the screen cannot.
func (m *machine) awaitPerson() action {
	t, seen := m.Turn, m.in.seen
	t.Emptied = t.Emptied || t.Touched && (isWorking(seen) || seen.Idle && !seen.Draft)
	switch {
	case t.Cancelled:
		m.Turn = nil
	case !t.Touched || !seen.Idle || !m.passed(m.screenSince, hookGrace):
	case seen.Draft:
		// The change was taken back, or was a fault in the drawing. Text that has once
		// left the input may have been sent, and be back from the agent's history.
		if !t.Emptied && squeeze(seen.Input) != "" && m.holdsMessage() {
			t.Touched = false
			return action{verb: lookAgain}
		}
	case m.Hooked:
		m.finish(runner.Report{Result: runner.Returned})
	default:
		m.finish(runner.Report{Result: runner.Unconfirmed, Error: "a person changed the text in the agent's input before it was sent"})
	}
	return action{}
}
