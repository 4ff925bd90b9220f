package types

import "time"

// StoryEntry is one thing that has happened to a task. A view shows Label, Text and Lines in the colour of
// Tone. The other fields say the same for a program, and are set where they apply.
type StoryEntry struct {
	Time  time.Time `json:"time"`
	Kind  StoryKind `json:"kind"`
	Label string    `json:"label"`
	Tone  Tone      `json:"tone"`
	// Text is one line, and Lines are the details below it. Neither has control characters.
	Text  string   `json:"text"`
	Lines []string `json:"lines,omitempty"`
	// IsFolded is true if the entry stands for more than it shows, which the whole story has.
	IsFolded bool `json:"folded,omitempty"`

	Agent string `json:"agent,omitempty"`
	// Message is the id of the turn's message.
	Message string `json:"message,omitempty"`
	// Status is the status of the task, the message or the tool call, the answer, the outcome or the verdict.
	Status  string    `json:"status,omitempty"`
	Seconds float64   `json:"seconds,omitempty"`
	Tool    string    `json:"tool,omitempty"`
	Subject string    `json:"subject,omitempty"`
	Run     int       `json:"run,omitempty"`
	Change  *DiffStat `json:"change,omitempty"`
	Remedy  Remedy    `json:"remedy,omitempty"`
	Risk    Risk      `json:"risk,omitempty"`
	Tokens  int64     `json:"tokens,omitempty"`
	Cost    *float64  `json:"cost,omitempty"`
}

// StoryKind is what a StoryEntry tells of.
type StoryKind string

// The kinds of entry.
const (
	StoryAdded    StoryKind = "added"    // the task as it was given
	StoryText     StoryKind = "text"     // a new text
	StoryStatus   StoryKind = "status"   // a new status, or news within one, as of a pull request
	StoryTurn     StoryKind = "turn"     // an agent gets a message
	StoryTool     StoryKind = "tool"     // a tool call
	StoryApproval StoryKind = "approval" // the answer to a request for a permission
	StoryReply    StoryKind = "reply"    // the end of a turn
	StoryChange   StoryKind = "change"   // the files that the work changes, as it was checked
	StoryGate     StoryKind = "gate"     // a run of a gate, a hook, or the setup or teardown command
	StoryReview   StoryKind = "review"   // a reviewer's verdict
	StoryRemedy   StoryKind = "remedy"   // something that crux did by itself
	StoryRisk     StoryKind = "risk"     // a risk that the task has now
	StoryCost     StoryKind = "cost"     // all that the task has used
	StoryGap      StoryKind = "gap"      // entries that are folded away, or no longer kept
)

// Tone says how a view colours something.
type Tone string

// The tones.
const (
	TonePlain Tone = "plain"
	ToneMuted Tone = "muted"
	ToneOK    Tone = "ok"
	ToneWarn  Tone = "warn"
	ToneBad   Tone = "bad"
)
