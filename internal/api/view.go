package api

import (
	"time"

	"crux/pkg/types"
)

// The calls that only a live view needs.
var (
	Watch = Call[ScreenRequest, Screen]{name: "screen", open: true}
	Pace  = Call[PaceRequest, []Burst]{name: "pace", open: true}
)

// ScreenRequest asks for an agent's screen at once, or, with After, as soon as its
// Version is another.
type ScreenRequest struct {
	Name  string `json:"name"`
	After string `json:"after,omitempty"`
}

// Screen is an agent's pane in colour, without its blank last rows. It holds no
// control character.
type Screen struct {
	Lines   [][]Span `json:"lines"`
	Width   int      `json:"width"`
	Version string   `json:"version"`
}

// Span is a run of text in one style.
type Span struct {
	Text       string      `json:"text"`
	Foreground types.Color `json:"fg,omitempty"`
	Background types.Color `json:"bg,omitempty"`
	Bold       bool        `json:"bold,omitempty"`
	Dim        bool        `json:"dim,omitempty"`
	Reverse    bool        `json:"reverse,omitempty"`
}

// PaceRequest asks for the tokens used since a time, in steps of so many seconds.
// With no step, each agent has one Burst, of its total.
type PaceRequest struct {
	Since time.Time `json:"since,omitzero"`
	Step  int64     `json:"step,omitempty"`
}

// Burst is the tokens that an agent used in the step that starts at Time.
type Burst struct {
	Time   time.Time `json:"time"`
	Agent  string    `json:"agent"`
	Tokens int64     `json:"tokens"`
}
