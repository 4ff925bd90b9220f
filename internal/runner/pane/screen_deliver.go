package pane

import (
	"fmt"
	"strings"
	"time"

	"crux/internal/runner"
)

// A delivery is: paste, see the text arrive, press Enter, see it taken. What counts
// as arrived and as taken is each machine's own; these are the steps between.

const (
	// arrivalTimeout is how long a paste that the agent has read may take to show.
	arrivalTimeout = 15 * time.Second
	// enterRetryDelay is the wait for the first Enter to act; it doubles with each.
	enterRetryDelay = 400 * time.Millisecond
	maxEnters       = 6
	// clearInterval keeps two clearings apart: agents take a quick second Ctrl-C for "exit".
	clearInterval = 3500 * time.Millisecond
	maxClears     = 3
)

// stampFor is left on the pane by the step that opens a phase.
func (c *core) stampFor(of phase) string {
	return fmt.Sprintf("%s/%d/%d/%s", c.Turn.ID, c.Turn.Attempt, c.Turn.Line+c.Turn.DenialCount, of)
}

// checkStamp takes back a step that was journalled but never happened.
func (c *core) checkStamp(onPane string) {
	t := c.Turn
	if t != nil && t.Phase == phaseEntered && onPane != c.stampFor(phaseEntered) {
		t.Phase = phasePasted
		t.EnterCount = 0
	}
	if t != nil && t.Phase == phasePasted && onPane != c.stampFor(phasePasted) {
		t.Phase = phaseWaiting
	}
}

// distrustOldPaste doubts a paste that nobody has watched for a while.
func (c *core) distrustOldPaste(now time.Time) {
	if t := c.Turn; t != nil && t.Phase == phasePasted && t.Input == "" && now.Sub(t.BeganAt) > arrivalTimeout {
		t.IsEdited = true
	}
}

// returnIfBlocked gives a message back if its obstacle may last, since another member may be free.
func (m *screenMachine) returnIfBlocked(obstacle string) {
	if obstacle != settlingObstacle && m.Turn.Line+m.Turn.DenialCount == 0 {
		m.returnMessage()
	}
}

func (m *screenMachine) paste(pieces []string) Action {
	t := m.Turn
	t.pasteState = pasteState{BeforePaste: m.obs.cursor}
	t.BeganAt = m.wall
	m.screenSince = m.now
	m.setPhase(phasePasted)
	return Action{Kind: Paste, Args: pieces, Stamp: m.stampFor(phasePasted)}
}

// splitPaste splits a prompt into what is pasted.
func (m *screenMachine) splitPaste(prompt string) []string {
	if sender, rest, ok := strings.Cut(prompt, "\n"); ok && m.senderLine() != "" && rest != "" && !m.traits.OnePaste {
		return []string{sender + "\n", rest}
	}
	if prompt == "" {
		return nil
	}
	return []string{prompt}
}

// awaitPaste waits for a paste that has not shown yet.
func (m *screenMachine) awaitPaste() {
	t, seen := m.Turn, m.obs.Seen
	switch {
	case !isEmptyPrompt(seen):
		t.SawActivity = t.SawActivity || isDialog(seen)
		m.phaseSince = m.now
	case t.IsCancelled && m.hasElapsed(m.phaseSince, time.Second):
		m.Turn = nil
	case t.SawActivity && m.hasElapsed(m.phaseSince, time.Second):
		m.returnMessage() // a dialog drops what is pasted into it
	case m.hasElapsed(m.phaseSince, arrivalTimeout):
		m.finishJob(runner.Report{Result: runner.Unconfirmed, Error: "the pasted text never showed in the agent's input, so Enter was not pressed"})
	}
}

// hasTextAppended reports the whole prompt in the input with more after it, which a
// person must have typed since the paste. Folded text cannot be checked so.
func (m *screenMachine) hasTextAppended(prompt string) bool {
	if m.job == nil || m.isRaw() || len(prompt) > 4*len(m.obs.Seen.Input) {
		return false // a long prompt is spared the squeezing at every look
	}
	input := stripSpace(m.obs.Seen.Input)
	rest, whole := strings.CutPrefix(input, stripSpace(prompt))
	return whole && rest != "" && rest != input
}

// pressEnter submits the input, which content identifies. It is for no other
// screen: on a permission dialog, an Enter would approve the tool.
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

// retryEnter is for an input that still holds the message after an Enter. It waits
// while the agent is occupied with something else.
func (m *screenMachine) retryEnter(content string, occupied bool) Action {
	t := m.Turn
	switch {
	case m.obs.Terminal.Unread || occupied:
		m.phaseSince = m.now
	case !m.hasElapsed(m.phaseSince, enterRetryDelay<<(t.EnterCount-1)):
	case t.EnterCount < maxEnters:
		return m.pressEnter(content)
	default:
		m.Leftover = content
		m.finishJob(runner.Report{Result: runner.Unconfirmed, Error: fmt.Sprintf("the text stayed in the agent's input after %d presses of Enter", t.EnterCount)})
		return Action{Kind: StepAgain}
	}
	return Action{}
}

// awaitPerson leaves a pasted message to the person who has changed it. A hook
// tells whether they then sent it; the screen cannot.
func (m *screenMachine) awaitPerson(holdsMessage, hooked bool) Action {
	t, seen := m.Turn, m.obs.Seen
	t.WasEmptied = t.WasEmptied || t.IsEdited && (isWorking(seen) || isEmptyPrompt(seen))
	switch {
	case t.IsCancelled:
		m.Turn = nil
	case !t.IsEdited || !seen.Idle || !m.hasElapsed(m.screenSince, hookGrace):
	case seen.Draft:
		// The change was taken back, or was a fault in the drawing. Text that has once
		// left the input may have been sent, and be back from the agent's history.
		if !t.WasEmptied && stripSpace(seen.Input) != "" && holdsMessage {
			t.IsEdited = false
			return Action{Kind: StepAgain}
		}
	case hooked:
		m.returnMessage()
	default:
		m.finishJob(runner.Report{Result: runner.Unconfirmed, Error: "a person changed the text in the agent's input before it was sent"})
	}
	return Action{}
}

// stopTurn presses the keys that interrupt a turn.
func (m *screenMachine) stopTurn(keys []string) Action {
	m.Turn.StopCount++
	m.interruptedAt = m.now
	return Action{Kind: ForceKeys, Args: keys}
}

// clearLeftover empties the input if its content is still just what crux put there.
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
	return m.pressKeys(m.traits.ClearKeys)
}
