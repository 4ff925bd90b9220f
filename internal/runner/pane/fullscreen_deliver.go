package pane

import (
	"strings"
	"time"

	"crux/pkg/types"
)

// restoreTimeout is how long after an interrupt an agent may put the prompt back.
// Later, the same text is one that a person has recalled.
const restoreTimeout = 10 * time.Second

// awaitPrompt pastes as soon as nothing is in the way.
func (m *FullScreenMachine) awaitPrompt() Action {
	t := m.Turn
	switch obstacle := m.pasteObstacle(); {
	case t.IsCancelled:
		m.Turn = nil
		return Action{Kind: StepAgain}
	case obstacle != "":
		m.returnIfBlocked(obstacle)
	case t.ShouldStop:
		m.endTurn(outcomeInterrupted, m.wall)
	default:
		m.pastedAt = m.now
		return m.paste(m.splitPaste(m.messageText()))
	}
	return Action{}
}

// awaitArrival presses Enter once the paste shows in the input.
func (m *FullScreenMachine) awaitArrival() Action {
	t, seen := m.Turn, m.obs.Seen
	if m.obs.Terminal.Unread {
		m.phaseSince = m.now
		return Action{}
	}
	if !t.IsEdited && (t.Input != "" && seen.Draft && !m.holdsMessage() || m.showsExtraText()) {
		if m.isResizing() {
			return Action{}
		}
		t.IsEdited = true
	}
	switch {
	case t.IsEdited:
		return m.awaitPerson(m.holdsMessage(), m.HasHooks)
	case m.hasPasteArrived():
		return m.pressEnter(m.input())
	}
	m.awaitPaste()
	return Action{}
}

// hasPasteArrived reports an input that was empty and now is not.
func (m *FullScreenMachine) hasPasteArrived() bool {
	seen := m.obs.Seen
	// A raw command can turn the input into a menu or a shell's.
	takesEnter := seen.Idle || m.isRaw() && !isWorking(seen) && !isDialog(seen)
	quick := m.traits.QuickEnter && !m.isRaw() && m.showsOnlyMessage()
	return seen.Draft && takesEnter && (quick || m.isSettled() && !m.hasOnlySenderLine())
}

// hasOnlySenderLine reports an input that shows the sender's line, while the paste after it may yet be drawn.
func (m *FullScreenMachine) hasOnlySenderLine() bool {
	sender := m.senderLine()
	patience := layoutTimeout
	if m.traits.QuickEnter {
		patience = arrivalTimeout // its Enter does not wait for a paste that it is still taking in
	}
	return sender != "" && m.input() == stripSpace(sender) && sender != strings.TrimSpace(m.messageText()) && !m.hasElapsed(m.screenSince, patience)
}

// awaitSubmit waits for the input to empty, and presses Enter again while it has not.
func (m *FullScreenMachine) awaitSubmit() Action {
	t, seen := m.Turn, m.obs.Seen
	emptied := !seen.Draft && (seen.Idle || isDialog(seen) || isWorking(seen))
	switch {
	case !t.IsEdited && (emptied || isWorking(seen) && !m.IsSelfStarted):
		m.markTaken()
		return m.awaitEnd()
	case t.IsEdited || !m.holdsMessage():
		t.IsEdited = t.IsEdited || seen.Draft && m.isSettled() && !m.isResizing()
		return m.awaitPerson(m.holdsMessage(), m.HasHooks)
	}
	return m.retryEnter(m.input(), isDialog(seen) || isWorking(seen))
}

// isResizing reports a screen that a resize may have left half drawn.
func (m *FullScreenMachine) isResizing() bool {
	return m.resizedAt > 0 && !m.hasElapsed(m.resizedAt, layoutTimeout)
}

// mayRestoreInput reports an agent that has erased an interrupted turn, and has yet to put its
// prompt back. A paste now would join that.
func (m *FullScreenMachine) mayRestoreInput() bool {
	erased := m.interruptedInput != "" && m.obs.Seen.Ending != types.EndInterrupted
	return m.traits.ReturnsPrompts && erased && !m.hasElapsed(m.inputInterruptedAt, restoreTimeout/2)
}

// trackRestoredInput notes an interrupted prompt that is back in the input. An agent on a
// busy machine draws that well after the turn's end.
func (m *FullScreenMachine) trackRestoredInput() {
	switch {
	case m.now-m.inputInterruptedAt > restoreTimeout || !m.isFree():
		m.interruptedInput = ""
	case m.isInputRestored(m.interruptedInput):
		m.Leftover = m.input()
		m.interruptedInput = ""
	}
}
