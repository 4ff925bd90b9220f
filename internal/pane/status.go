package pane

import (
	"fmt"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

// redrawTime is how long a screen may be unreadable before it counts as unknown.
const redrawTime = 300 * time.Millisecond

const (
	notReading    = "the program is not reading its input; `crux restart` replaces it"
	draftObstacle = "a draft is in the input; send or clear it"
)

// publish works out the agent's status from the last look.
func (m *machine) publish() {
	next := m.status
	next.Draft, next.Until, next.Request = m.in.seen.Draft, time.Time{}, m.Dialog
	if m.answeredAt > 0 {
		next.Request = runner.Request{}
	}
	if state, detail, sure := m.state(); sure {
		next.State, next.Detail = state, detail
	}
	t := m.Turn
	if t != nil && (t.Phase == pasted || t.Phase == entered) {
		next.Draft = t.Touched
	}
	if t == nil || t.Phase != running {
		next.Overdue = false
	} else if timeout := m.agent.TurnTimeout; timeout > 0 && m.passed(m.phaseSince, timeout) {
		note := fmt.Sprintf("the turn has run for over %s (turn_timeout)", timeout)
		if !next.Overdue {
			m.emit(runner.Notice{Cause: types.CauseOverdue, Text: join(note, m.in.seen.Detail)})
		}
		if next.Overdue = true; next.State == types.StateBusy {
			next.Detail = join(note, m.in.seen.Detail)
		}
	}
	switch {
	case !m.Started && !isDialog(m.in.seen):
		next.Obstacle = "the agent has not shown its prompt yet"
	case t != nil && t.Touched:
		next.Obstacle = "a person is editing message " + t.ID + " in the input"
	case t != nil && t.Phase == interrupted:
		next.Obstacle = "a person interrupted message " + t.ID
	case t != nil && !isDialog(m.in.seen) && !m.in.inMode:
		next.Obstacle = "a turn is running"
	default:
		next.Obstacle = m.screenObstacle()
	}
	next.NeedsPerson = next.State == types.StateBlocked || next.State == types.StateUnknown && !m.Started ||
		t != nil && (t.Touched || t.Phase == interrupted) ||
		(t == nil || t.Phase != running) && (next.Draft && m.Leftover == "" || m.in.inMode || m.in.inputOff)
	m.setStatus(next)
}

func (m *machine) setStatus(next runner.Status) {
	next.Restarts = m.Restarts
	m.status = next
	if m.fault != "" {
		next.State, next.Detail, next.Obstacle = types.StateUnknown, m.fault, m.fault
	}
	if next != m.told {
		m.told = next
		m.emit(next)
	}
}

// state returns the agent's state, unless the screen is too fresh to tell.
func (m *machine) state() (state types.State, detail string, sure bool) {
	t, seen := m.Turn, m.in.seen
	switch {
	case isDialog(seen):
		m.startSince = m.in.now // the wait for a person does not count
		return seen.State, seen.Detail, m.passed(m.stateSince, m.traits.Settle)
	case !m.Started && m.passed(m.startSince, m.agent.StartTimeout):
		return types.StateUnknown, join(fmt.Sprintf("no prompt after %s (start_timeout)", m.agent.StartTimeout), seen.Detail), true
	case !m.Started:
		return types.StateStarting, "", true
	case seen.State == types.StateRateLimited && !seen.Idle && m.traits.FullScreen:
		return seen.State, seen.Detail, true
	case m.working():
		// A line-based agent that has gone quiet may sit at a prompt that no pattern knows.
		if !m.traits.FullScreen && t.Phase == running && m.passed(m.screenSince, 5*time.Second) {
			detail = seen.Detail
		}
		if m.in.terminal.Unread && t.Phase != running && m.passed(m.screenSince, arrivalTimeout) {
			detail = notReading
		}
		return types.StateBusy, detail, true
	case seen.Idle && m.Last.Ending == types.EndFailed:
		return types.StateError, m.Last.Error, true
	case seen.Idle:
		return types.StateReady, "", true
	case seen.State == types.StateBusy || seen.State == types.StateReady:
		return seen.State, "", true
	}
	if m.traits.FullScreen {
		return types.StateUnknown, seen.Detail, m.passed(m.stateSince, layoutTime)
	}
	return types.StateUnknown, seen.Detail, m.passed(m.stateSince, redrawTime)
}

// working reports a turn that makes the agent busy whatever its screen matches.
func (m *machine) working() bool {
	t, seen := m.Turn, m.in.seen
	switch {
	case t == nil || t.Phase == interrupted || t.Touched:
		return false
	case m.traits.FullScreen:
		return seen.State != types.StateUnknown || !m.passed(m.stateSince, hookGrace)
	}
	return !t.Own || m.in.typedAt(t.Before)
}

// screenObstacle says what on the screen forbids typing, or "" if nothing does.
func (m *machine) screenObstacle() string {
	seen := m.in.seen
	switch {
	case m.in.inMode:
		return "the pane is in copy mode; press q there"
	case m.in.inputOff:
		return "input to the pane is switched off"
	case isDialog(seen):
		return "a dialog is waiting for a person"
	case seen.Draft:
		return draftObstacle
	case !seen.Idle:
		return "the agent is not at its prompt"
	case !m.atPrompt() || m.draftVanished() || m.emptiedAt > 0 && !m.passed(m.emptiedAt, m.traits.Lag):
		return "the prompt is settling"
	}
	return ""
}

func join(first, second string) string {
	if second == "" {
		return first
	}
	return first + "; " + second
}
