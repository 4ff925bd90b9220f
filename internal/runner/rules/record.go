package rules

import (
	"time"

	"crux/internal/connector/host"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// Record is what a runner saves in its journal, so that the next runner can adopt the
// agent. Its JSON is one flat object, whose keys must never change. The journal stores
// two fields apart, since they can be long: Parts, and the reply of FinalReport.
type Record struct {
	Launch
	turnRecord
	kindRecords
}

// kindRecords has a part for each kind of machine. The parts of the other kinds stay zero.
type kindRecords struct {
	screenRecord
	fullScreenRecord
	lineRecord
	connectorRecord
}

// Launch describes the agent's current process and conversation. It is the part of a
// Record that the runner reads and sets itself.
type Launch struct {
	// Tag names the running launch; "" if there is none.
	Tag string `json:"Tag"`
	// SettingsHash is a hash of the settings that it was launched with.
	SettingsHash string `json:"Launch"`
	// Plugin and Session identify the conversation to resume.
	Plugin   string `json:"Plugin"`
	Session  string `json:"Session"`
	Restarts int    `json:"Restarts"`
	// Root is where the project was at the launch.
	Root project.Project `json:"Root,omitempty"`
	// IsConnector says that the pane runs a connector's host.
	IsConnector bool `json:"Hosted,omitempty"`
	// IsConfined says that the agent was launched with a sandbox.
	IsConfined bool `json:"Confined,omitempty"`
	// IsSessionUnused says that the conversation has had no turn yet.
	IsSessionUnused bool `json:"Unused,omitempty"`
	// StartedFor is the id of the last message that asked for a new conversation, and got one.
	StartedFor string `json:"StartedFor,omitempty"`
	// IsDroppingSession says that crux is ending the launch in order to start a new conversation.
	IsDroppingSession bool `json:"Forgotten,omitempty"`
	// HasStarted says that the launch has shown its prompt.
	HasStarted bool `json:"Started"`
	// CommandsFrom is when that was, from proc.Now. The processes that start later are the agent's commands.
	CommandsFrom int64 `json:"CommandsFrom,omitempty"`
	// SpoolOffset is how far the runner has read the spool of the hooks, or of the host.
	SpoolOffset int64 `json:"Spool"`
}

// turnRecord describes the current turn and the one before, for every kind of agent.
type turnRecord struct {
	// Turn is nil between turns.
	Turn *turn `json:"Turn"`
	// Dialog is the open dialog; its ID is "" if there is none.
	Dialog runner.Request `json:"Dialog,omitzero"`
	// LastEnding is how the last turn ended. The screen cannot tell whether an error
	// on it belongs to that turn or to an older one.
	LastEnding turnEnding `json:"Last"`
	// FinalReport is the last job's final report, which the supervisor may have missed.
	FinalReport *runner.Report `json:"Done"`
	// Parked is how far a message had come when it hit a limit.
	Parked parkedMessage `json:"Parked"`
	// StalledAt is that of runner.Status. It is saved so that the next runner reports the same stall, and no new one.
	StalledAt time.Time `json:"StalledAt,omitzero"`
}

type screenRecord struct {
	// SubmitKeys submit the input in this launch; nil for Enter.
	SubmitKeys []string `json:"SubmitKeys,omitempty"`
	// InterruptKeys stop a turn in this launch; nil for the plugin's default.
	InterruptKeys []string `json:"InterruptKeys,omitempty"`
	// NoTools says that this launch will not ask for crux's tools.
	NoTools bool `json:"NoTools,omitempty"`
	// DialogCount counts the dialogs of this launch.
	DialogCount int `json:"Dialogs"`
	// Leftover is text that crux put in the input and now has to clear.
	Leftover string `json:"Leftover"`
}

type fullScreenRecord struct {
	// NeedsProof says that the agent has to be seen to use its sandbox before it gets any work.
	NeedsProof bool `json:"NeedsProof,omitempty"`
	// AlwaysAsk is that of the launch's plugins.Command.
	AlwaysAsk []string `json:"AlwaysAsk,omitempty"`
	// HasHooks says that a hook has reported something in this launch.
	HasHooks bool `json:"Hooked"`
	// Requests are the permission requests that hooks have reported, oldest first.
	Requests []hookRequest `json:"Requests,omitempty"`
	// BackgroundIDs are the background tasks that were still running at the agent's last answer.
	BackgroundIDs []string `json:"Background,omitempty"`
	// IsSelfStarted says that the agent is in a turn that it started itself.
	IsSelfStarted bool `json:"Woken,omitempty"`
}

type connectorRecord struct {
	// HostStatus is the last status that the host reported, and HostTurn is the number of its latest turn.
	HostStatus host.Status `json:"Host,omitzero"`
	HostTurn   int         `json:"Turns,omitempty"`
}

type turnEnding struct {
	Ending types.Ending `json:"Ending"`
	Error  string       `json:"Error"`
}

type parkedMessage struct {
	ID      string `json:"ID"`
	Session string `json:"Session"`
	// Parts are the outputs of the message's lines that had run.
	Parts []string `json:"Parts"`
}

// turn is one turn of the agent. It serves a message, or a person typed it, or both:
// a person's next turn completes a message that they interrupted.
type turn struct {
	// ID is "" if the turn serves no message.
	ID      string    `json:"ID"`
	Attempt int       `json:"Attempt"`
	Phase   phase     `json:"Phase"`
	BeganAt time.Time `json:"Began"`
	// IsByPerson says that a person typed the turn. Prompt is what they typed, if known.
	IsByPerson bool   `json:"Own"`
	Prompt     string `json:"Prompt"`

	// ShouldContinue says to ask the agent to continue, instead of sending the message's text again.
	ShouldContinue bool `json:"Continue"`
	IsCancelled    bool `json:"Cancelled"`
	// ShouldStop says to interrupt the turn, and StopCount counts the attempts.
	ShouldStop bool `json:"Stop"`
	StopCount  int  `json:"Stops"`
	// DeniedAt is when crux last denied a request in this turn. DenialCount counts the
	// times that crux has asked the agent to continue after a denial ended the turn.
	DeniedAt    time.Time `json:"DeniedAt,omitzero"`
	DenialCount int       `json:"Denials"`

	denialState
	pasteState
	fullScreenTurn
	lineTurn
	// HasTimedOut says that crux is interrupting a connector's turn because of turn_timeout.
	HasTimedOut bool `json:"TimedOut,omitempty"`
}

// pasteState is the progress of one paste and its Enter.
type pasteState struct {
	// BeforePaste and AtEnter are where the cursor was before the paste and at the Enter.
	// Input is what the input showed at the Enter, without white space.
	BeforePaste position `json:"Before"`
	AtEnter     position `json:"Echo"`
	Input       string   `json:"Input"`
	EnterCount  int      `json:"Enters"`
	// IsEdited says that a person may have changed the pasted text.
	IsEdited bool `json:"Touched"`
	// WasEmptied says that the changed text has since left the input.
	WasEmptied bool `json:"Emptied,omitempty"`
	// SawActivity says that the screen has shown work or a dialog since the last key.
	SawActivity bool `json:"Active"`
}

type fullScreenTurn struct {
	// IsConfirmed says that a hook saw the turn start.
	IsConfirmed bool `json:"Confirmed"`
	// HookOutcome is how a hook said that the turn ended. It is held until the screen agrees.
	HookOutcome *plugins.Outcome `json:"Ended"`
	EndedAt     time.Time        `json:"EndedAt"`
	// MayContinue says that the turn may continue after HookOutcome: the agent has background work,
	// or it queued the prompt behind a turn that it started itself. A later end replaces the outcome.
	MayContinue bool `json:"Extended,omitempty"`
	// AwaitedTasks are the background tasks that this turn started, and that were running at its last end.
	AwaitedTasks []plugins.BackgroundTask `json:"Awaited,omitempty"`
	// SawBackgroundWork says that the screen has shown those tasks since then.
	SawBackgroundWork bool `json:"Drawn,omitempty"`
	// SidePrompt is what a person asked while the turn waited for those tasks.
	SidePrompt string `json:"Aside,omitempty"`
	// LimitText is the text of a usage-limit dialog that crux has closed.
	LimitText string `json:"Limit"`
}

type phase string

// The phases of a turn. The runner saves a phase before it performs the action that the phase is named after.
const (
	// phaseWaiting waits for a prompt to paste at.
	phaseWaiting phase = "waiting"
	// phaseOffered waits for a connector's host to take the message.
	phaseOffered phase = "offered"
	// phasePasted waits for the pasted text to show in the input.
	phasePasted phase = "pasted"
	// phaseEntered waits for the agent to take the text after the Enter.
	phaseEntered phase = "entered"
	// phaseRunning waits for the turn to end.
	phaseRunning phase = "running"
	// phaseInterrupted holds a message until a person's next turn completes it.
	phaseInterrupted phase = "interrupted"
)
