package pane

import (
	"strings"
	"time"

	"crux/pkg/types"
)

// restoreTime is how long after an interrupt an agent may put the prompt back.
// Later, the same text is one that a person has recalled.
const restoreTime = 10 * time.Second

// awaitPrompt pastes as soon as nothing is in the way.
func (m *fullScreenMachine) awaitPrompt() action {
	t := m.Turn
	switch obstacle := m.pasteObstacle(); {
	case t.Cancelled:
		m.Turn = nil
		return action{verb: lookAgain}
	case obstacle != "":
		m.yieldTo(obstacle)
	case t.Stop:
		m.conclude(outcomeInterrupted, m.wall)
	default:
		m.pastedAt = m.now
		return m.paste(m.pieces(m.prompt()))
	}
	return action{}
}

// awaitArrival presses Enter once the paste shows in the input.
func (m *fullScreenMachine) awaitArrival() action {
	t, seen := m.Turn, m.obs.seen
	if m.obs.terminal.Unread {
		m.phaseSince = m.now
		return action{}
	}
	if !t.Touched && (t.Input != "" && seen.Draft && !m.holdsMessage() || m.showsMore()) {
		if m.layingOut() {
			return action{}
		}
		t.Touched = true
	}
	switch {
	case t.Touched:
		return m.awaitPerson(m.holdsMessage(), m.Hooked)
	case m.arrived():
		return m.pressEnter(m.input())
	}
	m.awaitPaste()
	return action{}
}

// arrived reports an input that was empty and now is not.
func (m *fullScreenMachine) arrived() bool {
	seen := m.obs.seen
	// A raw command can turn the input into a menu or a shell's.
	takesEnter := seen.Idle || m.raw() && !isWorking(seen) && !isDialog(seen)
	quick := m.traits.QuickEnter && !m.raw() && m.showsJustMessage()
	return seen.Draft && takesEnter && (quick || m.settled() && !m.halfArrived())
}

// halfArrived reports an input that shows the sender's line, while the paste after it may yet be drawn.
func (m *fullScreenMachine) halfArrived() bool {
	sender := m.senderLine()
	patience := layoutTime
	if m.traits.QuickEnter {
		patience = arrivalTimeout // its Enter does not wait for a paste that it is still taking in
	}
	return sender != "" && m.input() == squeeze(sender) && sender != strings.TrimSpace(m.prompt()) && !m.passed(m.screenSince, patience)
}

// awaitTaking waits for the input to empty, and presses Enter again while it has not.
func (m *fullScreenMachine) awaitTaking() action {
	t, seen := m.Turn, m.obs.seen
	emptied := !seen.Draft && (seen.Idle || isDialog(seen) || isWorking(seen))
	switch {
	case !t.Touched && (emptied || isWorking(seen) && !m.Woken):
		m.take()
		return m.awaitEnd()
	case t.Touched || !m.holdsMessage():
		t.Touched = t.Touched || seen.Draft && m.settled() && !m.layingOut()
		return m.awaitPerson(m.holdsMessage(), m.Hooked)
	}
	return m.repeatEnter(m.input(), isDialog(seen) || isWorking(seen))
}

// layingOut reports a screen that a resize may have left half drawn.
func (m *fullScreenMachine) layingOut() bool {
	return m.resizedAt > 0 && !m.passed(m.resizedAt, layoutTime)
}

// mayRestore reports an agent that has erased an interrupted turn, and has yet to put its
// prompt back. A paste now would join that.
func (m *fullScreenMachine) mayRestore() bool {
	erased := m.withdrawn != "" && m.obs.seen.Ending != types.EndInterrupted
	return m.traits.ReturnsPrompts && erased && !m.passed(m.withdrawnAt, restoreTime/2)
}

// watchWithdrawn notes an interrupted prompt that is back in the input. An agent on a
// busy machine draws that well after the turn's end.
func (m *fullScreenMachine) watchWithdrawn() {
	switch {
	case m.now-m.withdrawnAt > restoreTime || !m.free():
		m.withdrawn = ""
	case m.restored(m.withdrawn):
		m.Leftover = m.input()
		m.withdrawn = ""
	}
}
