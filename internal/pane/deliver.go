package pane

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crux/internal/runner"
	"crux/internal/tmux"
)

const (
	// arrivalTimeout is how long a paste that the agent has read may take to show.
	arrivalTimeout = 15 * time.Second
	// enterPause is the wait for the first Enter to act; it doubles with each.
	enterPause = 400 * time.Millisecond
	maxEnters  = 6
	// unreadPoll is the first wait for the agent to read its input.
	unreadPoll = 20 * time.Millisecond
)

// accept takes a job from the supervisor.
func (m *machine) accept(job runner.Job) {
	id := job.Message.ID
	switch t := m.Turn; {
	case m.Done != nil && m.Done.ID == id && m.Done.Attempt == job.Attempt:
		m.emit(*m.Done)
	case t != nil && t.ID == id && t.Attempt == job.Attempt:
		m.job = &job
		if t.Phase == interrupted {
			m.report(runner.Report{Result: runner.Interrupted})
		} else if t.Phase == running || t.Line+t.Denials > 0 {
			m.report(runner.Report{Result: runner.Taken})
		}
	case t != nil || m.told.Obstacle != "":
		// Once given back, this attempt must never go in, though it be offered again.
		m.Done = &runner.Report{ID: id, Attempt: job.Attempt, Result: runner.Returned}
		m.emit(*m.Done)
	default:
		m.job, m.Done, m.Parts = &job, nil, nil
		m.Turn = &turn{ID: id, Attempt: job.Attempt, Phase: waiting, ByLine: !m.Bracketed && !m.traits.FullScreen}
		if m.Parked.ID == id && job.Previous == m.agent.Name {
			m.Parts = slices.Clone(m.Parked.Parts)
			m.Turn.Line = len(m.Parts)
			m.Turn.ByLine = m.Turn.ByLine || m.Turn.Line > 0
			m.Turn.Continue = !m.Turn.ByLine && m.Session != "" && m.Session == m.Parked.Session
		}
	}
}

// awaitPrompt pastes as soon as nothing is in the way.
func (m *machine) awaitPrompt() action {
	t := m.Turn
	if t.Cancelled {
		m.Turn = nil
		return action{verb: lookAgain}
	}
	if obstacle := m.screenObstacle(); obstacle != "" {
		if len(m.Parts) == 0 && t.Denials == 0 && (m.in.seen.Draft || m.in.inMode || !m.in.seen.Idle) {
			m.finish(runner.Report{Result: runner.Returned}) // another member may be free
		}
		return action{}
	}
	if t.Stop {
		m.conclude(outcomeInterrupted, m.in.wall)
		return action{}
	}
	if t.Line == 0 && !m.traits.FullScreen && m.in.history > tmux.HistoryLimit/2 {
		return action{verb: clearHistory} // so that the reply has room
	}
	prompts := m.prompts()
	for i, prompt := range prompts {
		if limit := m.in.terminal.LineLimit; t.ByLine && limit > 0 && len(prompt) > limit && i >= t.Line {
			m.finish(runner.Report{Result: runner.Failed, Error: fmt.Sprintf(
				"line %d has %d bytes, and this program's terminal would cut it at %d; send shorter lines, or the path of a file",
				i+1, len(prompt), limit)})
			return action{}
		}
	}
	t.Before, t.Began = m.in.at, m.in.wall
	t.Input, t.Enters, t.Touched, t.Emptied, t.Active = "", 0, false, false, false
	m.screenSince, m.pastedAt = m.in.now, m.in.now
	m.enter(pasted)
	return action{verb: paste, words: m.pieces(prompts[t.Line]), stamp: m.stamp(pasted)}
}

// stamp is left on the pane by the step that opens a phase.
func (m *machine) stamp(of phase) string {
	return fmt.Sprintf("%s/%d/%d/%s", m.Turn.ID, m.Turn.Attempt, m.Turn.Line+m.Turn.Denials, of)
}

// checkStamp takes back a step that was journalled but never happened.
func (m *machine) checkStamp() {
	t := m.Turn
	if t != nil && t.Phase == entered && m.in.stamp != m.stamp(entered) {
		t.Phase, t.Enters = pasted, 0
	}
	if t != nil && t.Phase == pasted && m.in.stamp != m.stamp(pasted) {
		t.Phase = waiting
	}
}

// awaitArrival presses Enter once the paste shows in the input, and never on
// anything else: on a permission dialog it would approve the tool.
func (m *machine) awaitArrival() action {
	t, seen := m.Turn, m.in.seen
	if m.in.terminal.Unread {
		return m.awaitReading()
	}
	if !t.Touched && (t.Input != "" && seen.Draft && !m.holdsMessage() || m.addedTo()) {
		if m.layingOut() {
			return action{}
		}
		t.Touched = true
	}
	switch {
	case !m.facesDialog() && (m.showsPrompt() || !t.Touched && m.arrived()):
		return m.pressEnter()
	case t.Touched:
		return m.awaitPerson()
	case t.Cancelled && seen.Idle && !seen.Draft && m.passed(m.phaseSince, time.Second):
		m.Turn = nil
	case !seen.Idle || seen.Draft:
		t.Active = t.Active || isDialog(seen)
		m.phaseSince = m.in.now
	case t.Active && m.passed(m.phaseSince, time.Second):
		m.finish(runner.Report{Result: runner.Returned}) // a dialog drops what is pasted into it
	case m.passed(m.phaseSince, arrivalTimeout):
		m.finish(runner.Report{Result: runner.Unconfirmed, Error: "the pasted text never showed in the agent's input, so Enter was not pressed"})
	}
	return action{}
}

// awaitReading polls, since a read shows nothing, and ever more slowly, since
// the program may have hung.
func (m *machine) awaitReading() action {
	m.phaseSince = m.in.now
	m.lookAt(m.in.now + min(unreadPoll+(m.in.now-m.screenSince)/8, longestTick))
	return action{}
}

// facesDialog reports a dialog, unless it is only a pasted line that reads like one.
func (m *machine) facesDialog() bool {
	seen := m.in.seen
	if !isDialog(seen) || m.traits.FullScreen || m.job == nil || seen.Draft || seen.Detail == "" {
		return isDialog(seen)
	}
	return !strings.HasSuffix(squeeze(m.prompts()[m.Turn.Line]), squeeze(seen.Detail))
}

// showsPrompt reports a cursor that sits right after the pasted text. It saves
// waiting for the screen to settle; agents that fold text never get here.
func (m *machine) showsPrompt() bool {
	if m.traits.FullScreen || m.job == nil {
		return false
	}
	prompt := m.prompts()[m.Turn.Line]
	if m.in.terminal.Silent || prompt == "" {
		return m.in.at == m.Turn.Before
	}
	want := tail(m.Turn.Before.Text + squeeze(prompt))
	return !m.Turn.Touched && m.in.at != m.Turn.Before && squeeze(prompt) != "" && strings.HasSuffix(m.in.at.Above+m.in.at.Text, want)
}

// arrived reports an input that was empty and now is not.
func (m *machine) arrived() bool {
	seen := m.in.seen
	if m.traits.FullScreen {
		// A raw command can turn the input into a menu or a shell's.
		return seen.Draft && (seen.Idle || m.raw() && !isWorking(seen)) && m.settled() && !m.halfArrived()
	}
	return m.in.at != m.Turn.Before && (!seen.Idle || seen.Draft) && !isDialog(seen) && m.settled()
}

// halfArrived reports an input that shows the sender's line, while the paste after it may yet be drawn.
func (m *machine) halfArrived() bool {
	sender := m.senderLine()
	return sender != "" && squeeze(m.in.seen.Input) == squeeze(sender) && sender != strings.TrimSpace(m.prompts()[0]) &&
		!m.passed(m.screenSince, layoutTime)
}

func (m *machine) pressEnter() action {
	t := m.Turn
	if t.Cancelled {
		m.Turn, m.Leftover = nil, m.input()
		return action{verb: lookAgain}
	}
	if m.in.inMode || m.in.inputOff {
		return action{}
	}
	t.Echo, t.Input, t.Active = m.in.at, squeeze(m.in.seen.Input), false
	t.Enters++
	m.enter(entered)
	return action{verb: press, words: []string{"Enter"}, stamp: m.stamp(entered)}
}

// awaitTaking waits for the input to empty or the cursor to leave it, and
// presses Enter again while neither has happened.
func (m *machine) awaitTaking() action {
	t, seen := m.Turn, m.in.seen
	switch {
	case m.in.terminal.Silent || m.left():
		m.take()
		return m.awaitEnd()
	case t.Touched || !m.holdsMessage():
		t.Touched = t.Touched || seen.Draft && m.settled() && !m.layingOut()
		return m.awaitPerson()
	case m.in.terminal.Unread:
		return m.awaitReading()
	case m.facesDialog():
		m.phaseSince = m.in.now
	case !m.passed(m.phaseSince, enterPause<<(t.Enters-1)):
	case t.Enters < maxEnters:
		return m.pressEnter()
	default:
		m.Leftover = m.input()
		m.finish(runner.Report{Result: runner.Unconfirmed, Error: fmt.Sprintf("the text stayed in the agent's input after %d presses of Enter", t.Enters)})
		return action{verb: lookAgain}
	}
	return action{}
}

// left reports that the input no longer holds the message.
func (m *machine) left() bool {
	seen, at, echo := m.in.seen, m.in.at, m.Turn.Echo
	switch {
	case m.Turn.Touched:
		return false
	case m.traits.FullScreen:
		return isWorking(seen) || !seen.Draft && (seen.Idle || isDialog(seen))
	case at.Width != echo.Width:
		// A resize moves every row, so go by what the cursor follows.
		return at.Text == "" || !strings.HasSuffix(at.Above+at.Text, echo.Text)
	}
	return at != echo && (at.Row != echo.Row || !seen.Draft)
}

func (m *machine) take() {
	m.enter(running)
	m.Turn.Touched, m.Last = false, ending{}
	resumed := m.Parked.ID == m.Turn.ID
	if resumed {
		m.Parked = parked{}
	}
	if resumed || m.Turn.Line == 0 {
		m.report(runner.Report{Result: runner.Taken})
	}
}
