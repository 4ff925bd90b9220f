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
	// enterPause is the wait for the first Enter to act; it doubles with each.
	enterPause = 400 * time.Millisecond
	maxEnters  = 6
	// clearPause keeps two clearings apart: agents take a quick second Ctrl-C for "exit".
	clearPause = 3500 * time.Millisecond
	maxClears  = 3
)

// stamp is left on the pane by the step that opens a phase.
func (c *core) stamp(of phase) string {
	return fmt.Sprintf("%s/%d/%d/%s", c.Turn.ID, c.Turn.Attempt, c.Turn.Line+c.Turn.Denials, of)
}

// checkStamp takes back a step that was journalled but never happened.
func (c *core) checkStamp(onPane string) {
	t := c.Turn
	if t != nil && t.Phase == entered && onPane != c.stamp(entered) {
		t.Phase = pasted
		t.Enters = 0
	}
	if t != nil && t.Phase == pasted && onPane != c.stamp(pasted) {
		t.Phase = waiting
	}
}

// suspect doubts a paste that nobody has watched for a while.
func (c *core) suspect(now time.Time) {
	if t := c.Turn; t != nil && t.Phase == pasted && t.Input == "" && now.Sub(t.Began) > arrivalTimeout {
		t.Touched = true
	}
}

// yieldTo gives a message back if its obstacle may last, since another member may be free.
func (m *screenMachine) yieldTo(obstacle string) {
	if obstacle != settlingObstacle && m.Turn.Line+m.Turn.Denials == 0 {
		m.giveBack()
	}
}

func (m *screenMachine) paste(pieces []string) action {
	t := m.Turn
	t.typing = typing{Before: m.obs.at}
	t.Began = m.wall
	m.screenSince = m.now
	m.enter(pasted)
	return action{verb: paste, words: pieces, stamp: m.stamp(pasted)}
}

// pieces splits a prompt into what is pasted.
func (m *screenMachine) pieces(prompt string) []string {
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
	t, seen := m.Turn, m.obs.seen
	switch {
	case !isEmptyPrompt(seen):
		t.Active = t.Active || isDialog(seen)
		m.phaseSince = m.now
	case t.Cancelled && m.passed(m.phaseSince, time.Second):
		m.Turn = nil
	case t.Active && m.passed(m.phaseSince, time.Second):
		m.giveBack() // a dialog drops what is pasted into it
	case m.passed(m.phaseSince, arrivalTimeout):
		m.finish(runner.Report{Result: runner.Unconfirmed, Error: "the pasted text never showed in the agent's input, so Enter was not pressed"})
	}
}

// addedTo reports the whole prompt in the input with more after it, which a
// person must have typed since the paste. Folded text cannot be checked so.
func (m *screenMachine) addedTo(prompt string) bool {
	if m.job == nil || m.raw() || len(prompt) > 4*len(m.obs.seen.Input) {
		return false // a long prompt is spared the squeezing at every look
	}
	input := squeeze(m.obs.seen.Input)
	rest, whole := strings.CutPrefix(input, squeeze(prompt))
	return whole && rest != "" && rest != input
}

// pressEnter submits the input, which content identifies. It is for no other
// screen: on a permission dialog, an Enter would approve the tool.
func (m *screenMachine) pressEnter(content string) action {
	t := m.Turn
	if t.Cancelled {
		m.Turn = nil
		m.Leftover = content
		return action{verb: lookAgain}
	}
	if m.obs.inMode || m.obs.inputOff {
		return action{}
	}
	t.Echo = m.obs.at
	t.Input = squeeze(m.obs.seen.Input)
	t.Active = false
	t.Enters++
	m.enter(entered)
	keys := m.SubmitKeys
	if keys == nil {
		keys = []string{"Enter"}
	}
	return action{verb: press, words: keys, stamp: m.stamp(entered)}
}

// repeatEnter is for an input that still holds the message after an Enter. It waits
// while the agent is occupied with something else.
func (m *screenMachine) repeatEnter(content string, occupied bool) action {
	t := m.Turn
	switch {
	case m.obs.terminal.Unread || occupied:
		m.phaseSince = m.now
	case !m.passed(m.phaseSince, enterPause<<(t.Enters-1)):
	case t.Enters < maxEnters:
		return m.pressEnter(content)
	default:
		m.Leftover = content
		m.finish(runner.Report{Result: runner.Unconfirmed, Error: fmt.Sprintf("the text stayed in the agent's input after %d presses of Enter", t.Enters)})
		return action{verb: lookAgain}
	}
	return action{}
}

// awaitPerson leaves a pasted message to the person who has changed it. A hook
// tells whether they then sent it; the screen cannot.
func (m *screenMachine) awaitPerson(holdsMessage, hooked bool) action {
	t, seen := m.Turn, m.obs.seen
	t.Emptied = t.Emptied || t.Touched && (isWorking(seen) || isEmptyPrompt(seen))
	switch {
	case t.Cancelled:
		m.Turn = nil
	case !t.Touched || !seen.Idle || !m.passed(m.screenSince, hookGrace):
	case seen.Draft:
		// The change was taken back, or was a fault in the drawing. Text that has once
		// left the input may have been sent, and be back from the agent's history.
		if !t.Emptied && squeeze(seen.Input) != "" && holdsMessage {
			t.Touched = false
			return action{verb: lookAgain}
		}
	case hooked:
		m.giveBack()
	default:
		m.finish(runner.Report{Result: runner.Unconfirmed, Error: "a person changed the text in the agent's input before it was sent"})
	}
	return action{}
}

// stopTurn presses the keys that interrupt a turn.
func (m *screenMachine) stopTurn(keys []string) action {
	m.Turn.Stops++
	m.stoppedAt = m.now
	return action{verb: force, words: keys}
}

// clearLeftover empties the input if its content is still just what crux put there.
func (m *screenMachine) clearLeftover(content string) action {
	if m.Leftover == "" || m.obs.inMode || !m.settled() {
		return action{}
	}
	if content != m.Leftover || m.clears == maxClears {
		m.Leftover = ""
		m.clears = 0
		return action{}
	}
	if m.clearedAt > 0 && !m.passed(m.clearedAt, clearPause) {
		return action{}
	}
	m.clears++
	m.clearedAt = m.now
	return m.keys(m.traits.ClearKeys)
}
