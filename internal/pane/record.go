package pane

import (
	"time"

	"crux/internal/host"
	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// record is what a runner keeps in its journal, for the next one to adopt.
type record struct {
	// Tag names the running launch; "" if there is none. Launch sums up its settings.
	Tag, Launch string
	// Plugin and Session name the conversation to resume.
	Plugin, Session string
	Restarts        int
	// Unused says that the launch began a conversation, in which no turn has been yet.
	Unused bool `json:",omitempty"`
	// Forgotten says that crux is ending the launch, for a new conversation.
	Forgotten bool `json:",omitempty"`
	// Started is set once the launch has shown its prompt.
	Started bool
	// Bracketed is whether the agent had bracketed paste on at its last prompt.
	Bracketed bool
	// Hooked is set once a hook has spoken, and Spool is how far they have been read.
	Hooked bool
	Spool  int64
	// Hosted says that the launch is a connector's host. Host is its last word on
	// itself, and Turns the number of its latest turn.
	Hosted bool        `json:",omitempty"`
	Host   host.Status `json:",omitzero"`
	Turns  int         `json:",omitempty"`

	Turn *turn
	// Dialog is the one that shows, if its ID is set. Dialogs counts those of this launch.
	Dialog  runner.Request `json:",omitzero"`
	Dialogs int
	// Asked is where the cursor was when it first showed.
	Asked mark `json:",omitzero"`
	// Last is how the last turn ended. The screen cannot say whether an error on
	// it is that turn's or an older one's.
	Last ending
	// Done is the last job's final report, which the supervisor may have missed.
	Done *runner.Report
	// Leftover is text in the input that crux put there, and that is of no more use.
	Leftover string
	// Parked is where a message stood when it met a limit.
	Parked parked
	// Parts holds the outputs so far of a message that goes line by line. The
	// journal stores each once.
	Parts []string `json:"-"`
}

type ending struct {
	Ending types.Ending
	Error  string
}

type parked struct {
	ID, Session string
	// Parts are the outputs of the lines that had gone through.
	Parts []string
}

// turn is one turn of the agent: a message's, a person's, or a person's that
// completes an interrupted message.
type turn struct {
	// ID is "" if the turn serves no message.
	ID      string
	Attempt int
	Phase   phase
	Began   time.Time
	// Own says that a person typed the turn; Prompt is what they typed, if known.
	Own    bool
	Prompt string

	// Continue tells the agent to go on, in place of the message's text.
	Continue bool
	// ByLine gives the agent one line per prompt; Line is the current one.
	ByLine bool
	Line   int
	// Before is the place of the cursor before the paste, and Echo at the Enter,
	// when the input showed Input.
	Before, Echo mark
	Input        string
	Enters       int
	// Touched says that a person may have changed the pasted text.
	Touched bool
	// Emptied says that the changed text has since left the input.
	Emptied bool `json:",omitempty"`

	// Confirmed says that a hook saw the turn start, and Active that the screen did.
	Confirmed, Active bool
	// Ended is the hook's outcome, held until the screen agrees.
	Ended   *plugins.Outcome
	EndedAt time.Time

	// Limit is the text of a usage-limit dialog that crux has closed.
	Limit string
	// DeniedAt is when crux last denied a request in this turn. Denials counts the
	// follow-ups that it has sent because a denial ended the turn.
	DeniedAt time.Time `json:",omitzero"`
	Denials  int

	Cancelled bool
	// Stop asks for an interrupt, and Stops counts the tries.
	Stop  bool
	Stops int
	// TimedOut says that the interrupt is turn_timeout's.
	TimedOut bool `json:",omitempty"`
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
