package rules

import (
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// Settings is what the rules need to know about an agent.
type Settings struct {
	Config        types.AgentConfig
	Traits        plugins.Traits
	FormatMessage func(types.Message) string
	// Zone is the time zone in which the agent prints times; nil for the local one.
	Zone *time.Location
	// HistoryLimit is the number of rows of scrollback that the pane keeps.
	HistoryLimit int
}

// Machine is a *FullScreenMachine, a *LineMachine or a *ConnectorMachine. Each launch gets a new one.
type Machine interface {
	// handleExit ends the turn of an agent whose process is gone.
	handleExit(exit Exit)
}

// Agent is the state that every kind of agent has. It lasts from one launch to the next,
// and is not safe for concurrent use.
type Agent struct {
	// Launch, turnRecord and kinds are saved in the journal. The rest is lost in a crash.
	Launch
	turnRecord
	kinds kindRecords

	settings Settings
	machine  Machine

	// job is the job that Turn serves. It is not in the journal, since the store has its text.
	job       *runner.Job
	textCache textCache

	// now and wall are the time of this step, on the runner's clock and on the wall clock.
	now  time.Duration
	wall time.Time
	// nextStepAt is when to take a step even if nothing happens; 0 for never.
	nextStepAt time.Duration
	// phaseSince is when the turn's phase began, and startSince is when start_timeout began to run.
	phaseSince, startSince time.Duration
	// interruptedAt is when crux last tried to stop a turn.
	interruptedAt time.Duration
	// hasFinishedTurn says that a turn has ended in this launch.
	hasFinishedTurn bool

	stall stallWatch

	// pending is the answer to give to a dialog, if any.
	pending *pendingAnswer
	// answeredAt is when crux answered the open dialog, or 0.
	answeredAt time.Duration

	// usageRequestedAt is when the rules asked for the agent's usage to be read; 0 once it has been.
	usageRequestedAt time.Duration
	// endedTurns are the turns that have ended since usage was read, and lastEnded is the latest of all.
	endedTurns []EndedTurn
	lastEnded  EndedTurn

	// status is the agent's status, and sentStatus is the last one emitted. They differ
	// while the runner has a problem of its own, such as a journal that it cannot write.
	status, sentStatus runner.Status
	problem            string
	// isInterpreter says that a shell or a REPL has been seen at the prompt.
	isInterpreter bool
	// events wait here until the runner has saved the record.
	events []runner.Event
}

// NewAgent returns an agent in the state that a journal's record describes. Call Configure and Start next.
func NewAgent(record Record) *Agent {
	return &Agent{Launch: record.Launch, turnRecord: record.turnRecord, kinds: record.kindRecords}
}

// Configure replaces the settings. The kind of machine changes only with the next launch.
func (a *Agent) Configure(settings Settings) { a.settings = settings }

// Start prepares for the first step. The supervisor assumes a starting agent, so no status is emitted.
func (a *Agent) Start(wall time.Time) {
	a.machine = a.newMachine()
	a.status = runner.Status{State: types.StateStarting, Obstacle: startObstacle}
	a.sentStatus = a.status
	a.status.StalledAt = a.StalledAt
	a.stall.turn = a.Turn
	a.distrustOldPaste(wall)
}

// Record returns what to save in the journal. It shares memory with the agent, so save it before the next call.
func (a *Agent) Record() *Record { return &Record{a.Launch, a.turnRecord, a.kinds} }

// Machine returns the state machine of the current launch.
func (a *Agent) Machine() Machine { return a.machine }

func (a *Agent) newMachine() Machine {
	screen := screenMachine{Agent: a, screenRecord: &a.kinds.screenRecord}
	switch {
	case a.IsConnector:
		return &ConnectorMachine{Agent: a, connectorRecord: &a.kinds.connectorRecord}
	case a.settings.Traits.FullScreen:
		return &FullScreenMachine{screenMachine: screen, fullScreenRecord: &a.kinds.fullScreenRecord}
	}
	return &LineMachine{screenMachine: screen, lineRecord: &a.kinds.lineRecord}
}

// BeginStep sets the time, and forgets when the previous step wanted the next.
func (a *Agent) BeginStep(now time.Duration, wall time.Time) {
	a.now = now
	a.wall = wall
	a.nextStepAt = 0
}

// Now returns the time of this step on the runner's clock.
func (a *Agent) Now() time.Duration { return a.now }

// Wall returns the time of this step on the wall clock.
func (a *Agent) Wall() time.Time { return a.wall }

// hasElapsed reports whether at least delay has passed since a time. It schedules no step.
func (a *Agent) hasElapsed(since, delay time.Duration) bool { return a.now-since >= delay }

// StepBy asks for another step no later than the given time.
func (a *Agent) StepBy(when time.Duration) {
	if a.nextStepAt == 0 || when < a.nextStepAt {
		a.nextStepAt = when
	}
}

// NextStepAt returns when to take a step even if nothing happens; 0 for never.
func (a *Agent) NextStepAt() time.Duration { return a.nextStepAt }

// Emit queues an event for the supervisor.
func (a *Agent) Emit(event runner.Event) { a.events = append(a.events, event) }

// TakeEvents removes and returns the queued events.
func (a *Agent) TakeEvents() []runner.Event {
	events := a.events
	a.events = nil
	return events
}
