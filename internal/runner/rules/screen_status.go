package rules

import (
	"fmt"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// halfDrawnTimeout is how long a screen may be half drawn.
const halfDrawnTimeout = 300 * time.Millisecond

const settlingObstacle = "the prompt is settling"

// inputObstacle returns what keeps tmux from passing keys on, or "" if nothing does.
func (m *screenMachine) inputObstacle() string {
	switch {
	case m.obs.InCopyMode:
		return "the pane is in copy mode; press q there"
	case m.obs.IsInputOff:
		return "input to the pane is switched off"
	}
	return ""
}

// screenObstacle returns what on the screen forbids a paste, or "" if nothing does.
// isSteady says that the prompt has shown for long enough.
func (m *screenMachine) screenObstacle(isSteady bool) string {
	seen := m.obs.Seen
	switch {
	case m.inputObstacle() != "":
		return m.inputObstacle()
	case IsDialog(seen):
		return dialogObstacle
	case seen.Draft:
		return draftObstacle
	case !seen.Idle:
		return "the agent is not at its prompt"
	case !isSteady:
		return settlingObstacle
	}
	return ""
}

// hasActiveTurn reports whether there is a turn that is not waiting for a person.
func (m *screenMachine) hasActiveTurn() bool {
	return m.Turn != nil && m.Turn.Phase != phaseInterrupted && !m.Turn.IsEdited
}

// nextStatus computes the agent's status from the last observation. isBusy says that a turn
// makes the agent busy whatever its screen shows. unknownDelay is how long a screen may
// be unreadable before the state is unknown.
func (m *screenMachine) nextStatus(isBusy bool, unknownDelay time.Duration, screenObstacle string) runner.Status {
	t, seen := m.Turn, m.obs.Seen
	next := m.status
	next.Until = time.Time{}
	next.Request = runner.Request{}
	if m.hasUnansweredDialog() {
		next.Request = m.Dialog
	}
	if IsDialog(seen) {
		m.startSince = m.now // the wait for a person does not count toward start_timeout
	}
	m.updateState(&next, isBusy, unknownDelay)
	next.Draft = seen.Draft
	if m.isInPhase(phasePasted, phaseEntered) {
		next.Draft = t.IsEdited
	}
	m.trackTimeout(&next)
	next.Obstacle = m.obstacle(screenObstacle)
	isStuck := next.State == types.StateBlocked || next.State == types.StateUnknown && !m.HasStarted
	// A half-drawn frame of the start can look like a draft. If it is one, start_timeout calls the person.
	isInputBlocked := m.HasStarted && next.Draft && m.Leftover == "" || m.inputObstacle() != ""
	next.NeedsPerson = isStuck || m.isLeftToPerson() || isInputBlocked && !m.isInPhase(phaseRunning)
	return next
}

// waitsForPersonOrLimit reports whether an agent with this status is held up by something that is no stall.
func (m *screenMachine) waitsForPersonOrLimit(next runner.Status) bool {
	seen := m.obs.Seen
	isRetryingLimit := seen.State == types.StateRateLimited && !seen.Idle
	hasDraft := next.Draft && m.Leftover == ""
	return IsDialog(seen) || m.isLeftToPerson() || hasDraft || m.inputObstacle() != "" || isRetryingLimit
}

// isLeftToPerson reports whether there is a turn that only a person can complete.
func (m *screenMachine) isLeftToPerson() bool { return m.Turn != nil && !m.hasActiveTurn() }

// updateState sets the state and detail of a status. It leaves them alone while the screen is too new to trust.
func (m *screenMachine) updateState(next *runner.Status, isBusy bool, unknownDelay time.Duration) {
	seen := m.obs.Seen
	startTimeout := m.settings.Config.StartTimeout
	switch {
	case m.answeredAt > 0:
		setState(next, types.StateBusy, "") // the dialog is about to close
	case IsDialog(seen):
		if m.hasElapsed(m.stateSince, m.settings.Traits.Settle) {
			setState(next, seen.State, seen.Detail)
		}
	case !m.HasStarted && m.hasElapsed(m.startSince, startTimeout):
		setState(next, types.StateUnknown, joinDetails(fmt.Sprintf("no prompt after %s (start_timeout)", startTimeout), seen.Detail))
	case !m.HasStarted:
		setState(next, types.StateStarting, "")
	case isBusy && m.obs.Terminal.HasUnreadInput && m.Turn.Phase != phaseRunning && m.hasElapsed(m.screenSince, arrivalTimeout):
		setNotReading(next)
	case isBusy:
		setState(next, types.StateBusy, "")
	case seen.Idle && m.LastEnding.Ending == types.EndFailed:
		setState(next, types.StateError, m.LastEnding.Error)
	case seen.Idle:
		setState(next, types.StateReady, "")
	case seen.State == types.StateBusy || seen.State == types.StateReady:
		setState(next, seen.State, "")
	case m.hasElapsed(m.stateSince, unknownDelay):
		setState(next, types.StateUnknown, seen.Detail)
	}
}

// trackTimeout marks a turn that has run for longer than turn_timeout, and emits one notice of it.
func (m *screenMachine) trackTimeout(next *runner.Status) {
	if !m.isInPhase(phaseRunning) {
		next.IsOverdue = false
		return
	}
	timeout := m.settings.Config.TurnTimeout
	if timeout == 0 || !m.hasElapsed(m.phaseSince, timeout) {
		return
	}
	note := joinDetails(fmt.Sprintf("the turn has run for over %s (turn_timeout)", timeout), m.obs.Seen.Detail)
	if !next.IsOverdue {
		m.Emit(runner.Notice{Cause: types.CauseOverdue, Text: note})
	}
	next.IsOverdue = true
	if next.State == types.StateBusy {
		setState(next, types.StateBusy, note)
	}
}

// obstacle returns why the agent cannot take a message now, or "" if it can.
func (m *screenMachine) obstacle(screenObstacle string) string {
	t, seen := m.Turn, m.obs.Seen
	switch {
	case !m.HasStarted && !IsDialog(seen):
		return "the agent has not shown its prompt yet"
	case t == nil:
	case t.IsEdited:
		return "a person is editing message " + t.ID + " in the input"
	case t.Phase == phaseInterrupted:
		return interruptObstacle(t)
	case !IsDialog(seen) && !m.obs.InCopyMode:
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
