package pane

import "crux/internal/proc"

type lineRecord struct {
	// Bracketed is whether the program had bracketed paste on at its last prompt.
	Bracketed bool `json:"Bracketed"`
	// Asked is where the cursor was when the dialog first showed.
	Asked mark `json:"Asked,omitzero"`
	// Parts holds the outputs so far of a message that goes line by line. The
	// journal stores each once.
	Parts []string `json:"-"`

	// Prompts is what the program's prompts have been like.
	Prompts promptHistory `json:"Prompts,omitzero"`
	// Habit is what the system said of the program at its last prompt.
	Habit proc.Activity `json:"Habit,omitempty"`
	// Open is the prompt for more of a statement, from when it shows until an ordinary one does.
	Open string `json:"Open,omitempty"`
	// Abandoned says that a message opened that statement, and Drops counts the tries at dropping it.
	Abandoned bool `json:"Abandoned,omitempty"`
	Drops     int  `json:"Drops,omitempty"`
	// Buried is the empty row at which the program waits, if output has followed its prompt.
	Buried mark `json:"Buried,omitzero"`
	// Doubted says that the terminal may hold keys that were typed before the prompt showed.
	Doubted bool `json:"Doubted,omitempty"`
	// Held is what a person typed amid a message, which goes back into the input after it.
	Held string `json:"Held,omitempty"`
	// Edit is crux's change to the input, until it shows. Edits counts them.
	Edit  edit `json:"Edit,omitzero"`
	Edits int  `json:"Edits,omitempty"`
}

type promptHistory struct {
	// First is the first prompt of the foreground process group Group. Depth counts the
	// shorter prompts that it starts with, and Raw says that it was read key by key.
	First string `json:"First"`
	Group int    `json:"Group"`
	Depth int    `json:"Depth"`
	Raw   bool   `json:"Raw"`
	// Known holds the latest ordinary prompts that differ in more than their numbers.
	Known []string `json:"Known"`
}

// edit is a press of keys that changes the input. It has happened once the pane has its stamp.
type edit struct {
	Stamp string `json:"Stamp"`
	// At is where the cursor was before it, and Held what is held after it.
	At   mark   `json:"At"`
	Held string `json:"Held"`
}

type lineTurn struct {
	// ByLine gives the program one line per prompt; Line is the current one, and
	// Statement the one that began the current statement.
	ByLine    bool `json:"ByLine"`
	Line      int  `json:"Line"`
	Statement int  `json:"Statement,omitempty"`
	// Interrupts is the pane's count of Ctrl-Cs when the turn began.
	Interrupts *int `json:"Interrupts,omitempty"`
	// Prompted says that the prompt has shown since the line was taken.
	Prompted bool `json:"Prompted,omitempty"`
	// Unready says that the program was not seen reading at the paste, and Read that it
	// has read the line since. Behind says that it left the line unread for a while.
	Unready bool `json:"Unready,omitempty"`
	Read    bool `json:"Read,omitempty"`
	Behind  bool `json:"Behind,omitempty"`
	// Submitted says that a person's turn was seen to begin with their Enter, and
	// Continued is the prompt at which they typed further lines.
	Submitted bool   `json:"Submitted,omitempty"`
	Continued string `json:"Continued,omitempty"`
}
