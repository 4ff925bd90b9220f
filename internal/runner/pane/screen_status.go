package pane

import (
	"fmt"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// redrawTime is how long a screen may be half drawn.
const redrawTime = 300 * time.Millisecond

const settlingObstacle = "the prompt is settling"

// inputObstacle says what keeps tmux from passing keys on, or "" if nothing does.
func (m *screenMachine) inputObstacle() string {
	switch {
	case m.obs.inMode:
		return "the pane is in copy mode; press q there"
	case m.obs.inputOff:
		return "input to the pane is switched off"
	}
	return ""
}

// screenObstacle says what forbids a paste, or "" if nothing does. steady says that
// the prompt has stood for long enough.
func (m *screenMachine) screenObstacle(steady bool) string {
	seen := m.obs.seen
	switch {
	case m.inputObstacle() != "":
		return m.inputObstacle()
	case isDialog(seen):
		return dialogObstacle
	case seen.Draft:
		return draftObstacle
	case !seen.Idle:
		return "the agent is not at its prompt"
	case !steady:
		return settlingObstacle
	}
	return ""
}

// inTurn reports a turn that is not left to a person.
func (m *screenMachine) inTurn() bool {
	return m.Turn != nil && m.Turn.Phase != interrupted && !m.Turn.Touched
}

// nextStatus works out the agent's status from the last look. working says that a turn
// makes it busy whatever its screen matches, and patience is how long a screen
// may be unreadable before it counts as unknown.
func (m *screenMachine) nextStatus(working bool, patience time.Duration, screenObstacle string) runner.Status {
	t, seen := m.Turn, m.obs.seen
	if isDialog(seen) {
		m.startSince = m.now // the wait for a person does not count
	}
	next := m.status
	next.Until = time.Time{}
	next.Request = runner.Request{}
	if m.awaitsAnswer() {
		next.Request = m.Dialog
	}
	if state, detail, sure := m.state(working, patience); sure {
		next.State = state
		next.Detail = detail
	}
	next.Draft = seen.Draft
	if t != nil && (t.Phase == pasted || t.Phase == entered) {
		next.Draft = t.Touched
	}
	m.watchTimeout(&next)
	next.Obstacle = m.obstacle(screenObstacle)
	stuck := next.State == types.StateBlocked || next.State == types.StateUnknown && !m.Started
	handedOver := t != nil && (t.Touched || t.Phase == interrupted)
	inTheWay := next.Draft && m.Leftover == "" || m.inputObstacle() != ""
	next.NeedsPerson = stuck || handedOver || inTheWay && (t == nil || t.Phase != running)
	return next
}

// state returns the agent's state, unless the screen is too fresh to tell.
func (m *screenMachine) state(working bool, patience time.Duration) (state types.State, detail string, sure bool) {
	seen := m.obs.seen
	switch {
	case m.answeredAt > 0:
		return types.StateBusy, "", true // the dialog has only to close
	case isDialog(seen):
		return seen.State, seen.Detail, m.passed(m.stateSince, m.traits.Settle)
	case !m.Started && m.passed(m.startSince, m.agent.StartTimeout):
		return types.StateUnknown, join(fmt.Sprintf("no prompt after %s (start_timeout)", m.agent.StartTimeout), seen.Detail), true
	case !m.Started:
		return types.StateStarting, "", true
	case working && m.obs.terminal.Unread && m.Turn.Phase != running && m.passed(m.screenSince, arrivalTimeout):
		return types.StateBusy, notReading, true
	case working:
		return types.StateBusy, "", true
	case seen.Idle && m.Last.Ending == types.EndFailed:
		return types.StateError, m.Last.Error, true
	case seen.Idle:
		return types.StateReady, "", true
	case seen.State == types.StateBusy || seen.State == types.StateReady:
		return seen.State, "", true
	}
	return types.StateUnknown, seen.Detail, m.passed(m.stateSince, patience)
}

// watchTimeout marks a turn that has outlasted turn_timeout, and tells of it once.
func (m *screenMachine) watchTimeout(next *runner.Status) {
	if m.Turn == nil || m.Turn.Phase != running {
		next.Overdue = false
		return
	}
	timeout := m.agent.TurnTimeout
	if timeout == 0 || !m.passed(m.phaseSince, timeout) {
		return
	}
	note := join(fmt.Sprintf("the turn has run for over %s (turn_timeout)", timeout), m.obs.seen.Detail)
	if !next.Overdue {
		m.emit(runner.Notice{Cause: types.CauseOverdue, Text: note})
	}
	next.Overdue = true
	if next.State == types.StateBusy {
		next.Detail = note
	}
}

// obstacle says why the agent cannot take a message now, or "" if it can.
func (m *screenMachine) obstacle(screenObstacle string) string {
	t, seen := m.Turn, m.obs.seen
	switch {
	case !m.Started && !isDialog(seen):
		return "the agent has not shown its prompt yet"
	case t == nil:
	case t.Touched:
		return "a person is editing message " + t.ID + " in the input"
	case t.Phase == interrupted:
		return interruptObstacle(t)
	case !isDialog(seen) && !m.obs.inMode:
		return turnObstacle
	}
	return screenObstacle
}

func join(first, second string) string {
	if second == "" {
		return first
	}
	return first + "; " + second
}
