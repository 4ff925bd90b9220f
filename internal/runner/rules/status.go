package rules

import (
	"crux/internal/runner"
	"crux/pkg/types"
)

// The obstacles that more than one machine reports.
const (
	startObstacle  = "the agent is starting"
	turnObstacle   = "a turn is running"
	dialogObstacle = "a dialog is waiting for a person"
	draftObstacle  = "a draft is in the input; send or clear it"
)

func interruptObstacle(t *turn) string { return "a person interrupted message " + t.ID }

// Status returns the agent's status, whatever problem the runner has.
func (a *Agent) Status() runner.Status { return a.status }

// SetStatus replaces the agent's status, and emits it if it has changed.
func (a *Agent) SetStatus(next runner.Status) {
	next.Restarts = a.Restarts
	next.IsInterpreter = a.isInterpreter
	next.IsConfined = a.IsConfined && a.HasStarted
	next.IsConversationNew = next.Obstacle == "" && !a.remembersTurns()
	next.IsInTurn = next.State == types.StateBusy || a.IsMidTurn() && !a.isInPhase(phaseInterrupted)
	a.status = next
	if a.problem != "" {
		setState(&next, types.StateUnknown, a.problem)
		next.Obstacle = a.problem
	}
	if next != a.sentStatus {
		a.sentStatus = next
		a.Emit(next)
	}
}

// remembersTurns reports whether the agent is known to have its earlier turns. A connector may
// keep a conversation's id across a restart, and nothing shows whether it has kept the rest.
func (a *Agent) remembersTurns() bool {
	return !a.IsSessionUnused && (!a.IsConnector || a.kinds.HostTurn > 0)
}

// SetStarting sets the status of an agent that is being launched.
func (a *Agent) SetStarting() {
	a.SetStatus(runner.Status{State: types.StateStarting, Obstacle: startObstacle, Pane: a.status.Pane})
}

// SetProcess records the agent's pane and process, for the next status.
func (a *Agent) SetProcess(pane string, pid int) {
	a.status.Pane = pane
	a.status.PID = pid
}

// SetInterpreter records whether the program is a shell or a REPL.
func (a *Agent) SetInterpreter(isInterpreter bool) {
	a.isInterpreter = isInterpreter
	a.SetStatus(a.status)
}

// SetProblem records what keeps the runner from working, or "" once nothing does.
// Meanwhile the supervisor sees the agent as unknown, with the problem as its obstacle.
func (a *Agent) SetProblem(problem string) {
	a.problem = problem
	a.SetStatus(a.status)
}

// HasProblem reports whether a problem is set.
func (a *Agent) HasProblem() bool { return a.problem != "" }

// setState sets a status's state and detail, and clears the flag that went with the old detail.
func setState(status *runner.Status, state types.State, detail string) {
	status.State = state
	status.Detail = detail
	status.NotReading = false
}

// setNotReading marks the status of a program that leaves its input unread.
func setNotReading(status *runner.Status) {
	setState(status, types.StateBusy, "the program is not reading its input")
	status.NotReading = true
}
