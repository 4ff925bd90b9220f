package rules

import (
	"fmt"
	"strings"
	"time"

	"crux/internal/runner"
)

// To deliver a message, crux pastes it, waits for the text to show, presses Enter, and
// waits for the agent to take it. Each machine decides for itself whether the text has
// shown and been taken. This file has the steps that they share.

const (
	// arrivalTimeout is how long a paste that the agent has read may take to show.
	arrivalTimeout = 15 * time.Second
	// enterRetryDelay is the wait before Enter is pressed again. It doubles each time.
	enterRetryDelay = 400 * time.Millisecond
	maxEnters       = 6
	// clearInterval is the least time between two attempts to clear the input, since
	// agents take a quick second Ctrl-C for "exit".
	clearInterval = 3500 * time.Millisecond
	maxClears     = 3
)

// stampFor returns the stamp that the action which begins a phase leaves on the pane.
func (a *Agent) stampFor(of phase) string {
	return fmt.Sprintf("%s/%d/%d/%s", a.Turn.ID, a.Turn.Attempt, a.Turn.Line+a.Turn.DenialCount, of)
}

// CheckStamp compares the turn's phase with the pane's stamp, and undoes a phase that
// was saved in the journal but whose action never happened.
func (a *Agent) CheckStamp(onPane string) {
	t := a.Turn
	if t != nil && t.Phase == phaseEntered && onPane != a.stampFor(phaseEntered) {
		t.Phase = phasePasted
		t.EnterCount = 0
	}
	if t != nil && t.Phase == phasePasted && onPane != a.stampFor(phasePasted) {
		t.Phase = phaseWaiting
	}
}

// distrustOldPaste assumes that a person may have edited a paste that no runner has watched for a while.
func (a *Agent) distrustOldPaste(wall time.Time) {
	t := a.Turn
	if a.isInPhase(phasePasted) && t.Input == "" && wall.Sub(t.BeganAt) > arrivalTimeout {
		t.IsEdited = true
	}
}

// returnIfBlocked returns the message if its obstacle may last, since another agent may be free.
func (m *screenMachine) returnIfBlocked(obstacle string) {
	if obstacle != settlingObstacle && !m.Turn.isPartlyDelivered() {
		m.returnMessage()
	}
}

// paste begins phasePasted, and returns the action that pastes the pieces.
func (m *screenMachine) paste(pieces []string) Action {
	t := m.Turn
	t.pasteState = pasteState{BeforePaste: m.obs.cursor}
	t.BeganAt = m.wall
	m.screenSince = m.now
	m.setPhase(phasePasted)
	return Action{Kind: Paste, Args: pieces, Stamp: m.stampFor(phasePasted)}
}

// splitPaste returns the pieces in which a text is pasted. The sender line goes apart, if the agent allows it.
func (m *screenMachine) splitPaste(text string) []string {
	if text == "" {
		return nil
	}
	sender, rest, _ := strings.Cut(text, "\n")
	if rest != "" && m.senderLine() != "" && !m.settings.Traits.OnePaste {
		return []string{sender + "\n", rest}
	}
	return []string{text}
}

// awaitPaste waits for a paste that has not shown yet.
func (m *screenMachine) awaitPaste() {
	t, seen := m.Turn, m.obs.Seen
	switch {
	case !IsEmptyPrompt(seen):
		t.SawActivity = t.SawActivity || IsDialog(seen)
		m.phaseSince = m.now
	case t.IsCancelled && m.hasElapsed(m.phaseSince, time.Second):
		m.Turn = nil
	case t.SawActivity && m.hasElapsed(m.phaseSince, time.Second):
		m.returnMessage() // a dialog drops what is pasted into it
	case m.hasElapsed(m.phaseSince, arrivalTimeout):
		m.failJob(runner.Unconfirmed, "the pasted text never showed in the agent's input, so Enter was not pressed")
	}
}

// hasTextAppended reports whether the input holds the whole text and more after it, which
// a person must have typed since the paste. It cannot tell for a paste that the agent has folded.
func (m *screenMachine) hasTextAppended(text string) bool {
	if m.job == nil || m.isRaw() || len(text) > 4*len(m.obs.Seen.Input) {
		return false // the length check saves stripping a long text at every step
	}
	input := stripSpace(m.obs.Seen.Input)
	rest, found := strings.CutPrefix(input, stripSpace(text))
	return found && rest != "" && rest != input
}

// pressEnter submits the input, whose content is given in case it has to be cleared instead.
// Call it only when the screen shows the input: on a permission dialog, Enter approves the tool.
func (m *screenMachine) pressEnter(content string) Action {
	t := m.Turn
	if t.IsCancelled {
		m.Turn = nil
		m.Leftover = content
		return Action{Kind: StepAgain}
	}
	if m.obs.InCopyMode || m.obs.IsInputOff {
		return Action{}
	}
	t.AtEnter = m.obs.cursor
	t.Input = stripSpace(m.obs.Seen.Input)
	t.SawActivity = false
	t.EnterCount++
	m.setPhase(phaseEntered)
	keys := m.SubmitKeys
	if keys == nil {
		keys = []string{"Enter"}
	}
	return Action{Kind: Press, Args: keys, Stamp: m.stampFor(phaseEntered)}
}

// retryEnter presses Enter again if the input still holds the message. It waits while
// the agent is occupied with something else.
func (m *screenMachine) retryEnter(content string, isOccupied bool) Action {
	t := m.Turn
	switch {
	case m.obs.Terminal.HasUnreadInput || isOccupied:
		m.phaseSince = m.now
	case !m.hasElapsed(m.phaseSince, enterRetryDelay<<(t.EnterCount-1)): // the last Enter may still work
	case t.EnterCount < maxEnters:
		return m.pressEnter(content)
	default:
		m.Leftover = content
		m.failJob(runner.Unconfirmed, fmt.Sprintf("the text stayed in the agent's input after %d presses of Enter", t.EnterCount))
		return Action{Kind: StepAgain}
	}
	return Action{}
}

// awaitPerson leaves a pasted message to the person who has edited it. Only a hook
// can tell whether they then sent it.
func (m *screenMachine) awaitPerson(holdsMessage, hasHooks bool) Action {
	t, seen := m.Turn, m.obs.Seen
	t.WasEmptied = t.WasEmptied || t.IsEdited && (IsWorking(seen) || IsEmptyPrompt(seen))
	switch {
	case t.IsCancelled:
		m.Turn = nil
	case !t.IsEdited || !seen.Idle || !m.hasElapsed(m.screenSince, hookGrace): // it is too early to tell
	case seen.Draft:
		// The person undid their edit, or the screen was only drawn wrong. But text that has
		// once left the input may have been sent, and then recalled from the agent's history.
		if !t.WasEmptied && stripSpace(seen.Input) != "" && holdsMessage {
			t.IsEdited = false
			return Action{Kind: StepAgain}
		}
	case hasHooks:
		m.returnMessage()
	default:
		m.failJob(runner.Unconfirmed, "a person changed the text in the agent's input before it was sent")
	}
	return Action{}
}

// stopTurn presses the keys that interrupt a turn.
func (m *screenMachine) stopTurn(keys []string) Action {
	m.Turn.StopCount++
	m.interruptedAt = m.now
	return Action{Kind: ForceKeys, Args: keys}
}

// clearLeftover clears the input if it still holds only what crux put there.
func (m *screenMachine) clearLeftover(content string) Action {
	if m.Leftover == "" || m.obs.InCopyMode || !m.isSettled() {
		return Action{}
	}
	if content != m.Leftover || m.clearCount == maxClears {
		m.Leftover = ""
		m.clearCount = 0
		return Action{}
	}
	if m.clearedAt > 0 && !m.hasElapsed(m.clearedAt, clearInterval) {
		return Action{}
	}
	m.clearCount++
	m.clearedAt = m.now
	return m.pressKeys(m.settings.Traits.ClearKeys)
}
