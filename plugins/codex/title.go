package codex

import (
	"strings"

	"crux/plugins/screen"
)

// titleItems are what crux asks Codex to show in the pane's title, as in "⠋ codex | Working |
// 01a2ad58-016a-7fd0-9951-12ceb...". The state is needed because there is no spinner if the user
// turns animations off.
var titleItems = []string{"activity", "app-name", "run-state", "thread-id"}

var (
	titleSpinner = screen.NewPattern(`^[\x{2801}-\x{28ff}](?: |$)`)
	titleAsks    = screen.NewPattern(`^\[ [!.] \] Action Required`)
	titleState   = screen.NewPattern(`^(?:\S )?codex \| ([a-z]+)(?:$| \| ([0-9a-f]{8}-[0-9a-f-]{20,}))`)
)

// The states of a title in which no turn runs.
const (
	stateReady    = "ready"
	stateStarting = "starting"
)

// title is a parsed pane title.
type title struct {
	text                string
	isWorking, isAsking bool
	// state and thread, the start of the conversation's id, are set only in a
	// title made of titleItems.
	state, thread string
}

func parseTitle(text string) title {
	t := title{text: text, isWorking: titleSpinner.Match(text), isAsking: titleAsks.Match(text)}
	if groups := titleState().FindStringSubmatch(text); groups != nil {
		t.state = strings.ToLower(groups[1])
		t.thread = strings.ToLower(groups[2])
		t.isWorking = t.isWorking || t.state != stateReady
	}
	return t
}

// isStarting reports whether the title says so, or has a state but no conversation yet.
func (t title) isStarting() bool { return t.state == stateStarting || t.state != "" && t.thread == "" }
