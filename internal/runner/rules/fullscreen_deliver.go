package rules

import (
	"strings"
	"time"

	"crux/pkg/types"
)

// restoreTimeout is how long after an interrupt an agent may put the text back in its input.
// If the same text shows later, a person has recalled it.
const restoreTimeout = 10 * time.Second

// awaitPrompt pastes as soon as nothing is in the way.
func (m *FullScreenMachine) awaitPrompt() Action {
	t := m.Turn
	obstacle := m.pasteObstacle()
	switch {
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
	t := m.Turn
	if m.obs.Terminal.HasUnreadInput {
		m.phaseSince = m.now
		return Action{}
	}
	if !t.IsEdited && m.showsEdit() {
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

// showsEdit reports whether the input shows that a person has changed the pasted message.
func (m *FullScreenMachine) showsEdit() bool {
	hasChangedSinceEnter := m.Turn.Input != "" && m.obs.Seen.Draft && !m.holdsMessage()
	return hasChangedSinceEnter || m.showsExtraText()
}

// hasPasteArrived reports whether the input shows the paste, and is ready for the Enter.
func (m *FullScreenMachine) hasPasteArrived() bool {
	seen := m.obs.Seen
	// A raw command can turn the input into a menu, or into a shell's input.
	takesEnter := seen.Idle || m.isRaw() && !IsWorking(seen) && !IsDialog(seen)
	isQuick := m.settings.Traits.QuickEnter && !m.isRaw() && m.showsOnlyMessage()
	return seen.Draft && takesEnter && (isQuick || m.isSettled() && !m.hasOnlySenderLine())
}

// hasOnlySenderLine reports whether the input shows only the sender line, and the rest of the paste may still come.
func (m *FullScreenMachine) hasOnlySenderLine() bool {
	sender := m.senderLine()
	if sender == "" || m.input() != stripSpace(sender) || sender == strings.TrimSpace(m.messageText()) {
		return false
	}
	timeout := layoutTimeout
	if m.settings.Traits.QuickEnter {
		timeout = arrivalTimeout // such an agent submits at Enter, even while it is still reading a paste
	}
	return !m.hasElapsed(m.screenSince, timeout)
}

// awaitSubmit waits for the input to empty, and presses Enter again while it has not.
func (m *FullScreenMachine) awaitSubmit() Action {
	t, seen := m.Turn, m.obs.Seen
	isEmptied := !seen.Draft && (seen.Idle || IsDialog(seen) || IsWorking(seen))
	switch {
	case !t.IsEdited && (isEmptied || IsWorking(seen) && !m.IsSelfStarted):
		m.markTaken()
		return m.awaitEnd()
	case t.IsEdited || !m.holdsMessage():
		t.IsEdited = t.IsEdited || seen.Draft && m.isSettled() && !m.isResizing()
		return m.awaitPerson(m.holdsMessage(), m.HasHooks)
	}
	return m.retryEnter(m.input(), IsDialog(seen) || IsWorking(seen))
}

// isResizing reports whether a resize may have left the screen half drawn.
func (m *FullScreenMachine) isResizing() bool {
	return m.resizedAt > 0 && !m.hasElapsed(m.resizedAt, layoutTimeout)
}

// mayRestoreInput reports whether the agent has erased an interrupted turn, and may be
// about to put its text back in the input. A paste now would be joined to that text.
func (m *FullScreenMachine) mayRestoreInput() bool {
	wasErased := m.interruptedInput != "" && m.obs.Seen.Ending != types.EndInterrupted
	return m.settings.Traits.ReturnsPrompts && wasErased && !m.hasElapsed(m.inputInterruptedAt, restoreTimeout/2)
}

// trackRestoredInput marks an interrupted turn's text as a leftover once it is back in the
// input. On a busy machine, an agent draws it well after the turn's end.
func (m *FullScreenMachine) trackRestoredInput() {
	switch {
	case m.now-m.inputInterruptedAt > restoreTimeout || !m.isFree():
		m.interruptedInput = ""
	case m.isInputRestored(m.interruptedInput):
		m.Leftover = m.input()
		m.interruptedInput = ""
	}
}
