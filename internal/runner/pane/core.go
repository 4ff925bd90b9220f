// Package pane runs an agent in a tmux pane.
//
// The rules are three state machines, each with its own step function:
// FullScreenMachine for an agent that draws around an input box, LineMachine for a
// program with a prompt, and ConnectorMachine for a connector's host. A step takes
// what was seen and the time, and returns what to do, with no I/O. Runner does the
// looking and the typing.
package pane

import (
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// machine is what the three machines have in common, beyond their core. Each
// serves one launch of the agent.
type machine interface {
	// handleExit ends the turn of an agent whose process is gone, for the given reason.
	handleExit(reason string)
}

// core is the state that every kind of agent has. It outlasts a launch.
type core struct {
	commonRecord
	config        types.AgentConfig
	traits        plugins.Traits
	formatMessage func(types.Message) string
	// zone is the one in which the agent prints its times; nil for this process's.
	zone *time.Location
	// isInterpreter says that a shell or a REPL has been seen at the prompt.
	isInterpreter bool

	// job is the one that Turn serves. Its text is the store's to keep.
	job       *runner.Job
	textCache textCache

	// now and wall are the time of this step. now leaves out time asleep.
	now  time.Duration
	wall time.Time
	// phaseSince is when the turn's phase began, and startSince when the launch did.
	phaseSince, startSince time.Duration
	// interruptedAt is the time of the last interrupt.
	interruptedAt time.Duration
	// hasFinishedTurn says that this launch has seen a turn through.
	hasFinishedTurn bool

	// pending is an answer to give. answeredAt is when the open dialog got one, or 0.
	pending    *pendingAnswer
	answeredAt time.Duration
	// usageRequestedAt is when to read the agent's usage next; 0 for not at all.
	usageRequestedAt time.Duration
	// unsettled holds the turns whose tokens may not all be on record, oldest first.
	unsettled []endedTurn
	// lastEnded is the latest turn, and justEnded says that usage has not been read since.
	lastEnded endedTurn
	justEnded bool

	// status is the agent's, and told is what the supervisor last heard. They
	// differ while a fault keeps the runner from its work.
	status, sentStatus runner.Status
	problem            string
	// events is for the supervisor, once the record is in the journal.
	events []runner.Event
	// nextStepAt is when to look again even if nothing happens; 0 for never.
	nextStepAt time.Duration
}

// newMachine returns the rules for the launch that a record names.
func newMachine(c *core, kinds *kindRecords) machine {
	screen := screenMachine{core: c, screenRecord: &kinds.screenRecord}
	switch {
	case c.IsConnector:
		return &ConnectorMachine{core: c, connectorRecord: &kinds.connectorRecord}
	case c.traits.FullScreen:
		return &FullScreenMachine{screenMachine: screen, fullScreenRecord: &kinds.fullScreenRecord}
	}
	return &LineMachine{screenMachine: screen, lineRecord: &kinds.lineRecord}
}

// beginStep sets the time, and drops the alarm of the step before.
func (c *core) beginStep(now time.Duration, wall time.Time) {
	c.now = now
	c.wall = wall
	c.nextStepAt = 0
}

// hasElapsed reports whether a span has gone by.
func (c *core) hasElapsed(since, span time.Duration) bool { return c.now-since >= span }

// stepBy asks for a step at the given time, at the latest.
func (c *core) stepBy(when time.Duration) {
	if c.nextStepAt == 0 || when < c.nextStepAt {
		c.nextStepAt = when
	}
}

func (c *core) emit(event runner.Event) { c.events = append(c.events, event) }

// warnIfNotResumed says so if a launch has not gone on with the conversation that it was given.
func (c *core) warnIfNotResumed(got string) {
	if c.Session != "" && got != c.Session && !c.IsSessionUnused {
		c.emit(runner.Notice{Cause: types.CauseOther, Forgot: true, Text: "its conversation could not be resumed, so it is in a new one and remembers no earlier message"})
	}
}

func (c *core) setStatus(next runner.Status) {
	next.Restarts = c.Restarts
	next.Interpreter = c.isInterpreter
	next.NotReading = next.Detail == notReadingDetail
	c.status = next
	if c.problem != "" {
		next.State = types.StateUnknown
		next.Detail = c.problem
		next.Obstacle = c.problem
	}
	if next != c.sentStatus {
		c.sentStatus = next
		c.emit(next)
	}
}

// The obstacles that more than one machine reports.
const (
	startObstacle  = "the agent is starting"
	turnObstacle   = "a turn is running"
	dialogObstacle = "a dialog is waiting for a person"
	draftObstacle  = "a draft is in the input; send or clear it"
)

const notReadingDetail = "the program is not reading its input"

func interruptObstacle(t *turn) string { return "a person interrupted message " + t.ID }
