package pane

import "crux/internal/proc"

type lineRecord struct {
	// HasBracketedPaste is whether the program had bracketed paste on at its last prompt.
	HasBracketedPaste bool `json:"Bracketed"`
	// DialogAt is where the cursor was when the dialog first showed.
	DialogAt position `json:"Asked,omitzero"`
	// Parts holds the outputs so far of a message that goes line by line. The
	// journal stores each once.
	Parts []string `json:"-"`

	// Prompts is what the program's prompts have been like.
	Prompts promptHistory `json:"Prompts,omitzero"`
	// IdleActivity is what the system said of the program at its last prompt.
	IdleActivity proc.Activity `json:"Habit,omitempty"`
	// ContinuationPrompt is the prompt for more of a statement, from when it shows until an ordinary one does.
	ContinuationPrompt string `json:"Open,omitempty"`
	// IsStatementAbandoned says that a message opened that statement, and Drops counts the tries at dropping it.
	IsStatementAbandoned bool `json:"Abandoned,omitempty"`
	DropCount            int  `json:"Drops,omitempty"`
	// HiddenPromptAt is the empty row at which the program waits, if output has followed its prompt.
	HiddenPromptAt position `json:"Buried,omitzero"`
	// MayHaveTypeahead says that the terminal may hold keys that were typed before the prompt showed.
	MayHaveTypeahead bool `json:"Doubted,omitempty"`
	// HeldInput is what a person typed amid a message, which goes back into the input after it.
	HeldInput string `json:"Held,omitempty"`
	// Edit is crux's change to the input, until it shows. Edits counts them.
	Edit      inputEdit `json:"Edit,omitzero"`
	EditCount int       `json:"Edits,omitempty"`
}

type promptHistory struct {
	// First is the first prompt of the foreground process group Group. Depth counts the
	// shorter prompts that it starts with, and Raw says that it was read key by key.
	First string `json:"First"`
	Group int    `json:"Group"`
	Depth int    `json:"Depth"`
	IsRaw bool   `json:"Raw"`
	// Known holds the latest ordinary prompts that differ in more than their numbers.
	Known []string `json:"Known"`
}

// inputEdit is a press of keys that changes the input. It has happened once the pane has its stamp.
type inputEdit struct {
	Stamp string `json:"Stamp"`
	// At is where the cursor was before it, and Held what is held after it.
	At        position `json:"At"`
	HeldInput string   `json:"Held"`
}

type lineTurn struct {
	// IsByLine gives the program one line per prompt; Line is the current one, and
	// Statement the one that began the current statement.
	IsByLine      bool `json:"ByLine"`
	Line          int  `json:"Line"`
	StatementLine int  `json:"Statement,omitempty"`
	// InterruptsAtStart is the pane's count of Ctrl-Cs when the turn began.
	InterruptsAtStart *int `json:"Interrupts,omitempty"`
	// SawPrompt says that the prompt has shown since the line was taken.
	SawPrompt bool `json:"Prompted,omitempty"`
	// WasNotReading says that the program was not seen reading at the paste, and Read that it
	// has read the line since. Behind says that it left the line unread for a while.
	WasNotReading bool `json:"Unready,omitempty"`
	WasRead       bool `json:"Read,omitempty"`
	WasReadLate   bool `json:"Behind,omitempty"`
	// SawSubmit says that a person's turn was seen to begin with their Enter, and
	// Continued is the prompt at which they typed further lines.
	SawSubmit          bool   `json:"Submitted,omitempty"`
	ContinuationPrompt string `json:"Continued,omitempty"`
}
