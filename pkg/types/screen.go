package types

import "strings"

// Screen is what a pane shows.
type Screen struct {
	Lines []Line `json:"Lines"`
	// Cursor is nil when its place is not known.
	Cursor *Cursor `json:"Cursor"`
	Title  string  `json:"Title"`
	// Width is the pane's width in cells, or 0 when it is not known.
	Width int `json:"Width"`
	// Wraps is nil unless tmux has been asked which rows wrap.
	Wraps *Wraps `json:"Wraps"`
}

// Wraps says where the terminal has wrapped lines that are wider than the pane.
type Wraps struct {
	// Rows holds, by row number, the text of each row that continues in the next, with its trailing spaces.
	Rows map[int]string `json:"Rows"`
	// Above is the start of the first row's line, if that has scrolled off the top.
	// Cut reports that Above may be incomplete.
	Above string `json:"Above"`
	Cut   bool   `json:"Cut"`
}

// Cursor is a place on a screen, in cells from the top left corner.
type Cursor struct {
	X int `json:"X"`
	Y int `json:"Y"`
}

// Line is one row of a screen. Its spans, joined, equal its text.
type Line struct {
	Text  string `json:"Text"`
	Spans []Span `json:"Spans"`
}

// Span is a run of text in one style.
type Span struct {
	Text string `json:"Text"`
	Style
}

// Style is how text is drawn.
type Style struct {
	Foreground Color `json:"Foreground"`
	Background Color `json:"Background"`
	Bold       bool  `json:"Bold"`
	Dim        bool  `json:"Dim"`
	Reverse    bool  `json:"Reverse"`
}

// Color is "" for the terminal's default, a palette index such as "220", or
// "#rrggbb".
type Color string

// Text returns the screen without styles, a line for each row.
func (s Screen) Text() string {
	rows := make([]string, len(s.Lines))
	for i, line := range s.Lines {
		rows[i] = line.Text
	}
	return strings.Join(rows, "\n")
}

// Observation is what a plugin reads from one screen.
type Observation struct {
	State State `json:"State"`
	// Idle reports that the prompt is showing and no turn is running. An agent
	// whose last turn ended in an error or a limit is idle; one that retries a
	// limit by itself is not.
	Idle bool `json:"Idle"`
	// Draft reports unsent text in the input, and Input is that text as shown.
	Draft bool   `json:"Draft"`
	Input string `json:"Input"`
	// Row is where the prompt starts, on an idle screen.
	Row int `json:"Row"`
	// Ending is how an idle screen says that the last turn ended, if it does.
	Ending Ending `json:"Ending"`
	// Detail is one line for a person: the question, the error or the limit.
	Detail string `json:"Detail"`
	// Rule names the rule that decided, and Evidence holds the lines it matched.
	Rule     string   `json:"Rule"`
	Evidence []string `json:"Evidence"`
	// Request is set when a blocked screen asks something that a person may answer
	// through crux. A trust, sign-in or other dialog leaves it nil.
	Request *Request `json:"Request"`
	// WaitKeys are the tmux key names that pick the free stop-and-wait choice
	// when the screen is a usage-limit dialog.
	WaitKeys []string `json:"WaitKeys"`
	// Readings are the ways to split a line program's current line, shortest prompt
	// first. The right one can depend on the prompts that the program has shown before.
	Readings []Reading `json:"Readings"`
}

// Reading is one way to split a line into a prompt and what is typed after it.
type Reading struct {
	// Row is where the prompt starts.
	Row    int    `json:"Row"`
	Prompt string `json:"Prompt"`
	Input  string `json:"Input"`
	// Matched reports that the prompt matches the plugin's pattern. Otherwise it only looks like a prompt.
	Matched bool `json:"Matched"`
	// Continues says whether the prompt asks for the rest of an unfinished statement.
	Continues Likelihood `json:"Continues"`
	// DropKeys are key sequences to try, in order, to discard that statement without running it.
	DropKeys [][]string `json:"DropKeys"`
}

// Likelihood is no, maybe or yes.
type Likelihood int

// The likelihoods.
const (
	No Likelihood = iota
	Maybe
	Yes
)

// Request is a dialog in which an agent asks for a permission or an answer.
type Request struct {
	// Summary is one line with what is asked for: the whole command, the file or
	// the tool. It must not change while the dialog stays, as when the selection moves.
	Summary string `json:"Summary"`
	// Partial reports that the screen may not show the whole request. crux then
	// approves it only if a hook has reported it in full.
	Partial bool `json:"Partial"`
	// Approve and Deny are tmux key names that answer the dialog from where its
	// selection is now. Approve allows this once, and is never an "always" or a paid
	// choice. Either is nil if the dialog has no such choice.
	Approve []string `json:"Approve"`
	Deny    []string `json:"Deny"`
}

// Ending is the way in which a turn ended.
type Ending string

// The ways in which a turn can end.
const (
	EndAnswered    Ending = "answered"
	EndFailed      Ending = "failed"
	EndLimited     Ending = "limited"
	EndUnreachable Ending = "unreachable" // a network or 5xx error, worth another try
	EndInterrupted Ending = "interrupted"
)
