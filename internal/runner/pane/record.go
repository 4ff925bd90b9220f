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
	Tag    string `json:"Tag"`
	Launch string `json:"Launch"`
	// Plugin and Session name the conversation to resume.
	Plugin   string `json:"Plugin"`
	Session  string `json:"Session"`
	Restarts int    `json:"Restarts"`
	// Root is where the project was at the launch.
	Root project.Project `json:"Root,omitempty"`
	// Hosted says that the launch is a connector's host.
	Hosted bool `json:"Hosted,omitempty"`
	// Unused says that no turn has been in the conversation yet.
	Unused bool `json:"Unused,omitempty"`
	// Forgotten says that crux is ending the launch, for a new conversation.
	Forgotten bool `json:"Forgotten,omitempty"`
	// Started is set once the launch has shown its prompt.
	Started bool `json:"Started"`
	// Spool is how far the reports of its hooks or its host have been read.
	Spool int64 `json:"Spool"`

	Turn *turn `json:"Turn"`
	// Dialog is the one that shows, if its ID is set.
	Dialog runner.Request `json:"Dialog,omitzero"`
	// Last is how the last turn ended. The screen cannot say whether an error on
	// it is that turn's or an older one's.
	Last ending `json:"Last"`
	// Done is the last job's final report, which the supervisor may have missed.
	Done *runner.Report `json:"Done"`
	// Parked is where a message stood when it met a limit.
	Parked parked `json:"Parked"`
}

type screenRecord struct {
	// SubmitKeys send the input of this launch; nil for Enter.
	SubmitKeys []string `json:"SubmitKeys,omitempty"`
	// InterruptKeys stop a turn of this launch; nil for the plugin's usual ones.
	InterruptKeys []string `json:"InterruptKeys,omitempty"`
	// NoTools says that this launch will not ask for crux's tools.
	NoTools bool `json:"NoTools,omitempty"`
	// Dialogs counts the dialogs of this launch.
	Dialogs int `json:"Dialogs"`
	// Leftover is text in the input that crux put there, and that is of no more use.
	Leftover string `json:"Leftover"`
}

type fullScreenRecord struct {
	// Hooked is set once a hook has spoken.
	Hooked bool `json:"Hooked"`
	// Requests are the permissions that its hooks say it has asked for, oldest first.
	Requests []reportedRequest `json:"Requests,omitempty"`
	// Background names the work that still ran at the agent's last answer.
	Background []string `json:"Background,omitempty"`
	// Woken says that the agent is in a turn that it started itself.
	Woken bool `json:"Woken,omitempty"`
}

type connectorRecord struct {
	// Host is the host's last word on itself, and Turns the number of its latest turn.
	Host  host.Status `json:"Host,omitzero"`
	Turns int         `json:"Turns,omitempty"`
}

type ending struct {
	Ending types.Ending `json:"Ending"`
	Error  string       `json:"Error"`
}

type parked struct {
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
	Began   time.Time `json:"Began"`
	// Own says that a person typed the turn; Prompt is what they typed, if known.
	Own    bool   `json:"Own"`
	Prompt string `json:"Prompt"`

	// Continue tells the agent to go on, in place of the message's text.
	Continue  bool `json:"Continue"`
	Cancelled bool `json:"Cancelled"`
	// Stop asks for an interrupt, and Stops counts the tries.
	Stop  bool `json:"Stop"`
	Stops int  `json:"Stops"`
	// DeniedAt is when crux last denied a request in this turn. Denials counts the
	// follow-ups that it has sent because a denial ended the turn.
	DeniedAt time.Time `json:"DeniedAt,omitzero"`
	Denials  int       `json:"Denials"`

	typing
	fullScreenTurn
	lineTurn
	// TimedOut says that the interrupt of a connector's turn is turn_timeout's.
	TimedOut bool `json:"TimedOut,omitempty"`
}

// typing is the course of one paste and its Enter.
type typing struct {
	// Before is the place of the cursor before the paste, and Echo at the Enter,
	// when the input showed Input.
	Before mark   `json:"Before"`
	Echo   mark   `json:"Echo"`
	Input  string `json:"Input"`
	Enters int    `json:"Enters"`
	// Touched says that a person may have changed the pasted text.
	Touched bool `json:"Touched"`
	// Emptied says that the changed text has since left the input.
	Emptied bool `json:"Emptied,omitempty"`
	// Active says that the screen has shown work or a dialog since the last key.
	Active bool `json:"Active"`
}

type fullScreenTurn struct {
	// Confirmed says that a hook saw the turn start.
	Confirmed bool `json:"Confirmed"`
	// Ended is the hook's outcome, held until the screen agrees.
	Ended   *plugins.Outcome `json:"Ended"`
	EndedAt time.Time        `json:"EndedAt"`
	// Extended says that the hook's end may not be the turn's: the agent has background
	// work, or had the prompt queued behind a turn of its own. A later end replaces it.
	Extended bool `json:"Extended,omitempty"`
	// Awaited is the background work that this turn started, and that still ran at its last end.
	Awaited []plugins.BackgroundTask `json:"Awaited,omitempty"`
	// Drawn says that the screen has shown that work since.
	Drawn bool `json:"Drawn,omitempty"`
	// Aside is what a person asked while the turn waited for that work.
	Aside string `json:"Aside,omitempty"`
	// Limit is the text of a usage-limit dialog that crux has closed.
	Limit string `json:"Limit"`
}

type phase string

// A phase is journalled before the step that it is named after is taken.
const (
	waiting     phase = "waiting"
	offered     phase = "offered"
	pasted      phase = "pasted"
	entered     phase = "entered"
	running     phase = "running"
	interrupted phase = "interrupted"
)
