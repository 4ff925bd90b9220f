package codex

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

var (
	// boxHint matches the footers that name Enter or Esc while the input is live.
	boxHint = kit.Pattern(`esc again to edit|enter/esc latest|\? / esc close|enter insert`)
	// viewHint matches the footers under which Enter would not send a prompt.
	viewHint = kit.Pattern(`^(?:reverse-i-search:|Browsing\b)`)
	loading  = kit.Pattern(`(?m)^ +>_ OpenAI Codex.*\n +loading *$`)
	// statusLine is cut short in a narrow pane.
	statusLine = kit.Pattern(`^(?:[•◦] )?(\S.*?) \((?:\d+[hms] ?)+(?:• \S+ to interrupt\)|•[^)]*…$)`)
)

// Read says what a screen shows.
func (Plugin) Read(screen types.Screen) types.Observation { return read(screen) }

func read(screen types.Screen) types.Observation {
	t := readTitle(screen.Title)
	b, found := findBox(screen.Lines)
	// Under tmux 3.6, a selected choice has the style of the input's mark.
	if !found || t.asking || !b.holds(screen.Cursor) && choice().MatchString(b.input[0].Text) && namesKeys(trimEnd(screen.Lines)) {
		return readDialog(screen, t)
	}
	if viewHint().MatchString(b.hint()) {
		return blocked("view", "past prompts are being searched or browsed; Esc goes back", b.hint())
	}
	seen := readBox(b, t)
	if seen.Idle && !b.holds(screen.Cursor) {
		return types.Observation{State: types.StateUnknown, Rule: "cursor-elsewhere", Evidence: seen.Evidence}
	}
	seen.Row = b.row
	seen.Input, seen.Draft = b.draft(screen.Cursor)
	return seen
}

func blocked(rule, detail string, evidence ...string) types.Observation {
	return types.Observation{State: types.StateBlocked, Rule: rule, Detail: detail, Evidence: evidence}
}

func readBox(b box, t title) types.Observation {
	if t.starting() || t.state == "" && !t.working && b.early() {
		return types.Observation{State: types.StateStarting, Rule: "early-box", Evidence: kit.Texts(b.input[0])}
	}
	last := lastEntry(b.conversation)
	switch {
	case t.state != "Ready" && last.isStatus(b.styled):
		return readStatus(last)
	case t.working:
		// While a reply streams, nothing else shows that the turn runs.
		return types.Observation{State: types.StateBusy, Rule: "title", Evidence: []string{t.text}}
	case t.text == "" && !b.hidesEnd() && last.unfinished():
		return types.Observation{State: types.StateBusy, Rule: "unfinished", Evidence: kit.Texts(last.lines[len(last.lines)-1])}
	}
	seen := types.Observation{State: types.StateReady, Idle: true, Rule: "prompt", Evidence: kit.Texts(b.input[0])}
	if b.mark == "!" {
		seen.Idle, seen.Rule, seen.Detail = false, "shell-mode", "the input is in shell mode"
	}
	if b.hidesEnd() {
		return seen
	}
	switch seen.Ending = last.ending(); seen.Ending {
	case types.EndLimited:
		seen.State, seen.Rule = types.StateRateLimited, "limit"
	case types.EndFailed, types.EndUnreachable:
		seen.State, seen.Rule = types.StateError, "error"
	default:
		return seen
	}
	seen.Detail, seen.Evidence = last.text(), append(kit.Texts(last.lines...), seen.Evidence...)
	return seen
}

// early reports the box that is drawn before start-up is over, and even before a
// trust dialog. It lacks the footer's row with the model.
func (b box) early() bool {
	return len(b.footer) == 0 || len(b.footer) == 1 && strings.HasPrefix(b.hint(), "? for shortcuts") ||
		!slices.ContainsFunc(b.conversation, atEdge) && loading().MatchString(strings.Join(kit.Texts(b.conversation...), "\n"))
}

// scrolled reports that the conversation's end is out of view.
func (b box) scrolled() bool { return strings.Contains(b.hint(), "enter/esc latest") }

// hidesEnd adds the menu of commands, which is drawn over the conversation's end.
func (b box) hidesEnd() bool {
	return b.scrolled() || strings.HasPrefix(b.input[0].Text, b.mark+" /")
}

// readStatus tells a retry of a limit, whose cause hangs under the status line, from other work.
func readStatus(status entry) types.Observation {
	seen := types.Observation{State: types.StateBusy, Rule: "status-line", Evidence: kit.Texts(status.lines...)}
	if text := status.text(); strings.HasPrefix(text, "Reconnecting") {
		seen.Rule, seen.Detail = "retry", statusLine().FindStringSubmatch(status.lines[0].Text)[1]
		if _, cause, found := strings.Cut(text, "└ "); found {
			seen.Detail += ": " + cause
			if failure(cause) == types.EndLimited {
				seen.State, seen.Rule = types.StateRateLimited, "limit-retry"
			}
		}
	}
	return seen
}
