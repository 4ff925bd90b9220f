package pane

import (
	"fmt"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// halfDrawnTimeout is how long a screen may be half drawn.
const halfDrawnTimeout = 300 * time.Millisecond

const settlingObstacle = "the prompt is settling"

// inputObstacle says what keeps tmux from passing keys on, or "" if nothing does.
func (m *screenMachine) inputObstacle() string {
	switch {
	case m.obs.InCopyMode:
		return "the pane is in copy mode; press q there"
	case m.obs.IsInputOff:
		return "input to the pane is switched off"
	}
	return ""
}

// screenObstacle says what forbids a paste, or "" if nothing does. steady says that
// the prompt has stood for long enough.
func (m *screenMachine) screenObstacle(steady bool) string {
	seen := m.obs.Seen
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

// hasActiveTurn reports a turn that is not left to a person.
func (m *screenMachine) hasActiveTurn() bool {
	return m.Turn != nil && m.Turn.Phase != phaseInterrupted && !m.Turn.IsEdited
}

// nextStatus works out the agent's status from the last look. working says that a turn
// makes it busy whatever its screen matches, and patience is how long a screen
// may be unreadable before it counts as unknown.
func (m *screenMachine) nextStatus(working bool, patience time.Duration, screenObstacle string) runner.Status {
	t, seen := m.Turn, m.obs.Seen
	if isDialog(seen) {
		m.startSince = m.now // the wait for a person does not count
	}
	next := m.status
	next.Until = time.Time{}
	next.Request = runner.Request{}
	if m.hasUnansweredDialog() {
		next.Request = m.Dialog
	}
	if state, detail, sure := m.state(working, patience); sure {
		next.State = state
		next.Detail = detail
	}
	next.Draft = seen.Draft
	if t != nil && (t.Phase == phasePasted || t.Phase == phaseEntered) {
		next.Draft = t.IsEdited
	}
	m.trackTimeout(&next)
	next.Obstacle = m.obstacle(screenObstacle)
	stuck := next.State == types.StateBlocked || next.State == types.StateUnknown && !m.HasStarted
	handedOver := t != nil && (t.IsEdited || t.Phase == phaseInterrupted)
	inTheWay := next.Draft && m.Leftover == "" || m.inputObstacle() != ""
	next.NeedsPerson = stuck || handedOver || inTheWay && (t == nil || t.Phase != phaseRunning)
	return next
}

// state returns the agent's state, unless the screen is too fresh to tell.
func (m *screenMachine) state(working bool, patience time.Duration) (state types.State, detail string, sure bool) {
	seen := m.obs.Seen
	switch {
	case m.answeredAt > 0:
		return types.StateBusy, "", true // the dialog has only to close
	case isDialog(seen):
		return seen.State, seen.Detail, m.hasElapsed(m.stateSince, m.traits.Settle)
	case !m.HasStarted && m.hasElapsed(m.startSince, m.config.StartTimeout):
		return types.StateUnknown, joinDetails(fmt.Sprintf("no prompt after %s (start_timeout)", m.config.StartTimeout), seen.Detail), true
	case !m.HasStarted:
		return types.StateStarting, "", true
	case working && m.obs.Terminal.Unread && m.Turn.Phase != phaseRunning && m.hasElapsed(m.screenSince, arrivalTimeout):
		return types.StateBusy, notReadingDetail, true
	case working:
		return types.StateBusy, "", true
	case seen.Idle && m.LastEnding.Ending == types.EndFailed:
		return types.StateError, m.LastEnding.Error, true
	case seen.Idle:
		return types.StateReady, "", true
	case seen.State == types.StateBusy || seen.State == types.StateReady:
		return seen.State, "", true
	}
	return types.StateUnknown, seen.Detail, m.hasElapsed(m.stateSince, patience)
}

// trackTimeout marks a turn that has outlasted turn_timeout, and tells of it once.
func (m *screenMachine) trackTimeout(next *runner.Status) {
	if m.Turn == nil || m.Turn.Phase != phaseRunning {
		next.Overdue = false
		return
	}
	timeout := m.config.TurnTimeout
	if timeout == 0 || !m.hasElapsed(m.phaseSince, timeout) {
		return
	}
	note := joinDetails(fmt.Sprintf("the turn has run for over %s (turn_timeout)", timeout), m.obs.Seen.Detail)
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
	t, seen := m.Turn, m.obs.Seen
	switch {
	case !m.HasStarted && !isDialog(seen):
		return "the agent has not shown its prompt yet"
	case t == nil:
	case t.IsEdited:
		return "a person is editing message " + t.ID + " in the input"
	case t.Phase == phaseInterrupted:
		return interruptObstacle(t)
	case !isDialog(seen) && !m.obs.InCopyMode:
		return turnObstacle
	}
	return screenObstacle
}

func joinDetails(first, second string) string {
	if second == "" {
		return first
	}
	return first + "; " + second
}
