package rules

import (
	"time"

	"crux/pkg/types"
)

// Observation is one capture of the pane, and what the runner found out with it.
type Observation struct {
	// Now is the time on the runner's clock, and Wall on the wall clock.
	Now  time.Duration
	Wall time.Time
	// Quiet is how long the screen has been unchanged, as far as tmux's output shows.
	Quiet time.Duration
	// Seen is what the plugin read from the screen.
	Seen types.Observation
	// Stamp is the stamp of the last paste or key press that tmux carried out.
	Stamp                  string
	InCopyMode, IsInputOff bool
	// IsPersonTyping says that a person has just pressed a key.
	IsPersonTyping bool
	// LastKey is when a person last pressed one, to the second.
	LastKey time.Time
	// BracketedPaste says whether bracketed paste is on; nil if the agent has not been seen to switch it.
	BracketedPaste *bool
	// AwaitsTools says that a starting agent has not loaded crux's tools yet.
	AwaitsTools bool
	// AwaitsProof says that a starting agent has not been seen to use its sandbox yet.
	AwaitsProof bool
	// Terminal is zero if the runner has not read it, or could not.
	Terminal Terminal

	// Only a LineMachine uses the fields from here to WrappedRows.

	// Activity, Group and HasTimer describe the terminal's foreground process group, as
	// proc.Foreground does. They are zero if the runner has not asked the system.
	Activity Activity
	Group    int
	HasTimer bool
	// HasCustomSettle says that the plugin sets how long a prompt must be unchanged to count.
	HasCustomSettle bool
	// Interrupts counts the presses of Ctrl-C in the pane.
	Interrupts int
	// WrappedRows holds the text of each row that continues in the next, by its index.
	WrappedRows map[int]string

	cursor position
	lines  []types.Line
	// height is the number of rows of the screen, and history that of the scrollback.
	height, history int
}

// SetScreen stores the captured screen, which has history rows of scrollback above it.
func (obs *Observation) SetScreen(screen types.Screen, history int) {
	obs.cursor = cursorPosition(screen, history)
	obs.lines = screen.Lines
	obs.height = len(screen.Lines)
	obs.history = history
}

// Terminal is how the program has set up its terminal. It mirrors proc.Terminal.
type Terminal struct {
	// LineLimit is the longest line that the kernel passes on whole; 0 for a program with a line editor.
	LineLimit int
	// IsEchoOff says that typed text does not show, as at a password prompt.
	IsEchoOff bool
	// HasUnreadInput says that the program has not read all its input.
	HasUnreadInput bool
	// IsLineEditing says that a line editor, such as readline, is reading keys.
	IsLineEditing bool
	// CanReprint says that Ctrl-R makes the kernel print the line typed so far.
	CanReprint bool
}

// Activity is what the terminal's foreground programs are waiting for. It mirrors proc.Activity.
type Activity string

const (
	// Working means that none of them waits for the terminal.
	Working Activity = "working"
	// Unknown means that the system does not say.
	Unknown Activity = "unknown"
	// Listening means that one waits for the terminal, but also for a timer, a connection or a child.
	Listening Activity = "listening"
	// Reading means that one waits for the terminal, and for nothing that is due soon.
	Reading Activity = "reading"
)

// IsDialog reports whether a screen shows a dialog.
func IsDialog(seen types.Observation) bool { return seen.State == types.StateBlocked }

// IsWorking reports whether a screen shows an agent at work, which includes one that retries a limit by itself.
func IsWorking(seen types.Observation) bool {
	return seen.State == types.StateBusy || seen.State == types.StateRateLimited && !seen.Idle
}

// IsEmptyPrompt reports whether a screen shows a prompt with no draft.
func IsEmptyPrompt(seen types.Observation) bool { return seen.Idle && !seen.Draft }
