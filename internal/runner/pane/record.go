package pane

import (
	"time"

	"crux/internal/connector/host"
	"crux/internal/project"
	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// record is what a runner keeps in its journal, for the next one to adopt. Its parts
// are one flat object there.
type record struct {
	commonRecord
	kindRecords
}

// kindRecords has a part for each machine. Those of the other kinds stay zero.
type kindRecords struct {
	screenRecord
	fullScreenRecord
	lineRecord
	connectorRecord
}

type commonRecord struct {
	// Tag names the running launch; "" if there is none. Launch sums up its settings.
	Tag          string `json:"Tag"`
	SettingsHash string `json:"Launch"`
	// Plugin and Session name the conversation to resume.
	Plugin   string `json:"Plugin"`
	Session  string `json:"Session"`
	Restarts int    `json:"Restarts"`
	// Root is where the project was at the launch.
	Root project.Project `json:"Root,omitempty"`
	// IsConnector says that the launch is a connector's host.
	IsConnector bool `json:"Hosted,omitempty"`
	// IsSessionUnused says that no turn has been in the conversation yet.
	IsSessionUnused bool `json:"Unused,omitempty"`
	// IsDroppingSession says that crux is ending the launch, for a new conversation.
	IsDroppingSession bool `json:"Forgotten,omitempty"`
	// HasStarted is set once the launch has shown its prompt.
	HasStarted bool `json:"Started"`
	// SpoolOffset is how far the reports of its hooks or its host have been read.
	SpoolOffset int64 `json:"Spool"`

	Turn *turn `json:"Turn"`
	// Dialog is the one that shows, if its ID is set.
	Dialog runner.Request `json:"Dialog,omitzero"`
	// LastEnding is how the last turn ended. The screen cannot say whether an error on
	// it is that turn's or an older one's.
	LastEnding turnEnding `json:"Last"`
	// FinalReport is the last job's final report, which the supervisor may have missed.
	FinalReport *runner.Report `json:"Done"`
	// Parked is where a message stood when it met a limit.
	Parked parkedMessage `json:"Parked"`
}

type screenRecord struct {
	// SubmitKeys send the input of this launch; nil for Enter.
	SubmitKeys []string `json:"SubmitKeys,omitempty"`
	// InterruptKeys stop a turn of this launch; nil for the plugin's usual ones.
	InterruptKeys []string `json:"InterruptKeys,omitempty"`
	// NoTools says that this launch will not ask for crux's tools.
	NoTools bool `json:"NoTools,omitempty"`
	// DialogCount counts the dialogs of this launch.
	DialogCount int `json:"Dialogs"`
	// Leftover is text in the input that crux put there, and that is of no more use.
	Leftover string `json:"Leftover"`
}

type fullScreenRecord struct {
	// HasHooks is set once a hook has spoken.
	HasHooks bool `json:"Hooked"`
	// Requests are the permissions that its hooks say it has asked for, oldest first.
	Requests []hookRequest `json:"Requests,omitempty"`
	// BackgroundIDs names the work that still ran at the agent's last answer.
	BackgroundIDs []string `json:"Background,omitempty"`
	// IsSelfStarted says that the agent is in a turn that it started itself.
	IsSelfStarted bool `json:"Woken,omitempty"`
}

type connectorRecord struct {
	// HostStatus is the host's last word on itself, and Turns the number of its latest turn.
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
	// Parts are the outputs of the lines that had gone through.
	Parts []string `json:"Parts"`
}

// turn is one turn of the agent: a message's, a person's, or a person's that
// completes an interrupted message.
type turn struct {
	// ID is "" if the turn serves no message.
	ID      string    `json:"ID"`
	Attempt int       `json:"Attempt"`
	Phase   phase     `json:"Phase"`
	BeganAt time.Time `json:"Began"`
	// IsByPerson says that a person typed the turn; Prompt is what they typed, if known.
	IsByPerson bool   `json:"Own"`
	Prompt     string `json:"Prompt"`

	// ShouldContinue tells the agent to go on, in place of the message's text.
	ShouldContinue bool `json:"Continue"`
	IsCancelled    bool `json:"Cancelled"`
	// ShouldStop asks for an interrupt, and Stops counts the tries.
	ShouldStop bool `json:"Stop"`
	StopCount  int  `json:"Stops"`
	// DeniedAt is when crux last denied a request in this turn. Denials counts the
	// follow-ups that it has sent because a denial ended the turn.
	DeniedAt    time.Time `json:"DeniedAt,omitzero"`
	DenialCount int       `json:"Denials"`

	pasteState
	fullScreenTurn
	lineTurn
	// HasTimedOut says that the interrupt of a connector's turn is turn_timeout's.
	HasTimedOut bool `json:"TimedOut,omitempty"`
}

// pasteState is the course of one paste and its Enter.
type pasteState struct {
	// BeforePaste is the place of the cursor before the paste, and Echo at the Enter,
	// when the input showed Input.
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
	// HookOutcome is the hook's outcome, held until the screen agrees.
	HookOutcome *plugins.Outcome `json:"Ended"`
	EndedAt     time.Time        `json:"EndedAt"`
	// MayContinue says that the hook's end may not be the turn's: the agent has background
	// work, or had the prompt queued behind a turn of its own. A later end replaces it.
	MayContinue bool `json:"Extended,omitempty"`
	// AwaitedTasks is the background work that this turn started, and that still ran at its last end.
	AwaitedTasks []plugins.BackgroundTask `json:"Awaited,omitempty"`
	// SawBackgroundWork says that the screen has shown that work since.
	SawBackgroundWork bool `json:"Drawn,omitempty"`
	// SidePrompt is what a person asked while the turn waited for that work.
	SidePrompt string `json:"Aside,omitempty"`
	// LimitText is the text of a usage-limit dialog that crux has closed.
	LimitText string `json:"Limit"`
}

type phase string

// A phase is journalled before the step that it is named after is taken.
const (
	phaseWaiting     phase = "waiting"
	phaseOffered     phase = "offered"
	phasePasted      phase = "pasted"
	phaseEntered     phase = "entered"
	phaseRunning     phase = "running"
	phaseInterrupted phase = "interrupted"
)
