package codex

import "crux/plugins/internal/kit"

// titleItems is what crux has Codex put in the pane's title, as in
// "⠋ codex | Working | 01a2ad58-016a-7fd0-9951-12ceb...". The state is there
// because the spinner goes when a user turns animations off.
var titleItems = []string{"activity", "app-name", "run-state", "thread-id"}

var (
	titleSpinner = kit.Pattern(`^[\x{2801}-\x{28ff}](?: |$)`)
	titleAsks    = kit.Pattern(`^\[ [!.] \] Action Required`)
	titleState   = kit.Pattern(`^(?:\S )?codex \| ([A-Z][a-z]+)(?:$| \| ([0-9a-f]{8}-[0-9a-f-]{20,}))`)
)

// title is what a pane's title tells.
type title struct {
	text            string
	working, asking bool
	// state and thread, the start of the conversation's id, are set only in a
	// title made of titleItems.
	state, thread string
}

func readTitle(text string) title {
	t := title{text: text, working: titleSpinner().MatchString(text), asking: titleAsks().MatchString(text)}
	if groups := titleState().FindStringSubmatch(text); groups != nil {
		t.state, t.thread = groups[1], groups[2]
		t.working = t.working || t.state != "Ready"
	}
	return t
}

// starting reports a title that is set, but names no conversation yet.
func (t title) starting() bool { return t.state == "Starting" || t.state != "" && t.thread == "" }
