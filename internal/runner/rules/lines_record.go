package rules

type lineRecord struct {
	// HasBracketedPaste says that the program had bracketed paste on at its last prompt.
	HasBracketedPaste bool `json:"Bracketed"`
	// DialogAt is where the cursor was when the open dialog first showed.
	DialogAt position `json:"Asked,omitzero"`
	// Parts holds the outputs so far of a message that is sent line by line. The journal
	// stores them apart, so that it writes each only once.
	Parts []string `json:"-"`

	// Prompts describes the prompts that the program has shown.
	Prompts promptHistory `json:"Prompts,omitzero"`
	// IdleActivity is what the system reported for the program at its last prompt.
	IdleActivity Activity `json:"Habit,omitempty"`
	// ContinuationPrompt is the prompt for the rest of a statement, such as Python's "... ".
	// It is set from when that shows until an ordinary prompt does.
	ContinuationPrompt string `json:"Open,omitempty"`
	// IsStatementAbandoned says that a message left that statement open. DropCount counts the attempts to drop it.
	IsStatementAbandoned bool `json:"Abandoned,omitempty"`
	DropCount            int  `json:"Drops,omitempty"`
	// HiddenPromptAt is the empty row at which the program waits, if output has followed its prompt.
	HiddenPromptAt position `json:"Buried,omitzero"`
	// MayHaveTypeahead says that the terminal may hold keys that were typed before the prompt showed.
	MayHaveTypeahead bool `json:"Doubted,omitempty"`
	// HeldInput is what a person typed in the middle of a message. crux types it back in afterwards.
	HeldInput string `json:"Held,omitempty"`
	// Edit is crux's current change to the input, until it shows. EditCount counts all of them.
	Edit      inputEdit `json:"Edit,omitzero"`
	EditCount int       `json:"Edits,omitempty"`
}

type promptHistory struct {
	// First is the first prompt of the foreground process group Group. Depth counts the
	// shorter prompts that it starts with, and IsRaw says that the program read key by key there.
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
	// At is where the cursor was before the edit, and HeldInput is what crux holds after it.
	At        position `json:"At"`
	HeldInput string   `json:"Held"`
}

type lineTurn struct {
	// IsByLine says that the program gets one line at each prompt. Line is the index of the
	// current line, and StatementLine that of the line that began the current statement.
	IsByLine      bool `json:"ByLine"`
	Line          int  `json:"Line"`
	StatementLine int  `json:"Statement,omitempty"`
	// InterruptsAtStart is the pane's count of Ctrl-Cs when the turn began.
	InterruptsAtStart *int `json:"Interrupts,omitempty"`
	// SawPrompt says that the prompt has shown since the program took the line.
	SawPrompt bool `json:"Prompted,omitempty"`
	// WasNotReading says that the program was not reading at the paste, and WasRead that it
	// has read the line since. WasReadLate says that it left the line unread for a while.
	WasNotReading bool `json:"Unready,omitempty"`
	WasRead       bool `json:"Read,omitempty"`
	WasReadLate   bool `json:"Behind,omitempty"`
	// SawSubmit says that a person's turn was seen to begin with their Enter.
	// ContinuationPrompt is the prompt at which they typed further lines.
	SawSubmit          bool   `json:"Submitted,omitempty"`
	ContinuationPrompt string `json:"Continued,omitempty"`
}
