package codex

import (
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	// boxHint matches the footers that name Enter or Esc while the input is live.
	boxHint  = screen.NewPattern(`esc again to edit|enter/esc latest|\? / esc close|enter insert|· esc to interrupt`)
	busyHint = screen.NewPattern(`(?:^|· )esc to interrupt(?:$|  )`)
	// viewHint matches the footers under which Enter would not send a prompt.
	viewHint = screen.NewPattern(`^(?:reverse-i-search:|Browsing\b)`)
	loading  = screen.NewPattern(`(?m)^ +>_ OpenAI Codex.*\n +loading *$`)
	// statusLine is cut short in a narrow pane.
	statusLine = screen.NewPattern(`^(?:[•◦] )?(\S.*?) \((?:\d+[hms] ?)+(?:• \S+ to interrupt\)|•[^)]*…$)`)
)

// Read says what a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	t := readTitle(s.Title)
	s = screen.Plain(s)
	b, found := findBox(s)
	if !found || t.asking {
		return readDialog(s, t)
	}
	if viewHint.Match(b.hint()) {
		return blocked("view", "past prompts are being searched or browsed; Esc goes back", b.hint())
	}
	seen := readBox(b, t)
	if seen.Idle && !b.Holds(s.Cursor) {
		return types.Observation{State: types.StateUnknown, Rule: "cursor-elsewhere", Evidence: seen.Evidence}
	}
	seen.Row = b.Row
	seen.Input, seen.Draft = b.draft(s.Cursor)
	return seen
}

func blocked(rule, detail string, evidence ...string) types.Observation {
	return types.Observation{State: types.StateBlocked, Rule: rule, Detail: detail, Evidence: evidence}
}

func readBox(b box, t title) types.Observation {
	if t.starting() || t.state == "" && !t.working && b.early() {
		return types.Observation{State: types.StateStarting, Rule: "early-box", Evidence: screen.Texts(b.Lines[0])}
	}
	last := lastEntry(b.Above)
	switch {
	case t.state != stateReady && last.isStatus(b.styled):
		return readStatus(last)
	case t.working:
		// While a reply streams, nothing else shows that the turn runs.
		return types.Observation{State: types.StateBusy, Rule: "title", Evidence: []string{t.text}}
	case t.state != stateReady && busyHint.Match(b.hint()):
		return types.Observation{State: types.StateBusy, Rule: "interrupt-hint", Evidence: []string{b.hint()}}
	case t.text == "" && !b.hidesEnd() && last.unfinished():
		return types.Observation{State: types.StateBusy, Rule: "unfinished", Evidence: screen.Texts(last.lines[len(last.lines)-1])}
	}
	seen := types.Observation{State: types.StateReady, Idle: true, Rule: "prompt", Evidence: screen.Texts(b.Lines[0])}
	if b.Mark == "!" {
		seen.Idle = false
		seen.Rule = "shell-mode"
		seen.Detail = "the input is in shell mode"
	}
	if b.hidesEnd() {
		return seen
	}
	seen.Ending = last.ending()
	switch seen.Ending {
	case types.EndLimited:
		seen.State = types.StateRateLimited
		seen.Rule = "limit"
	case types.EndFailed, types.EndUnreachable:
		seen.State = types.StateError
		seen.Rule = "error"
	default:
		return seen
	}
	seen.Detail, seen.Evidence = last.text(), append(screen.Texts(last.lines...), seen.Evidence...)
	return seen
}

// readStatus tells a retry of a limit, whose cause hangs under the status line, from other work.
func readStatus(status entry) types.Observation {
	seen := types.Observation{State: types.StateBusy, Rule: "status-line", Evidence: screen.Texts(status.lines...)}
	if text := status.text(); screen.HasPrefix(text, "Reconnecting") {
		seen.Rule, seen.Detail = "retry", statusLine().FindStringSubmatch(status.lines[0].Text)[1]
		if _, cause, found := strings.Cut(text, "└ "); found {
			seen.Detail += ": " + cause
			if failure(cause) == types.EndLimited {
				seen.State = types.StateRateLimited
				seen.Rule = "limit-retry"
			}
		}
	}
	return seen
}
