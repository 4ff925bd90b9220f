package codex

import (
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	// inputHint matches the footers that name Enter or Esc while the input is live.
	inputHint = screen.NewPattern(`esc again to edit|enter/esc latest|\? / esc close|enter insert|· esc to interrupt`)
	busyHint  = screen.NewPattern(`(?:^|· )esc to interrupt(?:$|  )`)
	// viewHint matches the footers under which Enter would not send a prompt.
	viewHint = screen.NewPattern(`^(?:reverse-i-search:|Browsing\b)`)
	loading  = screen.NewPattern(`(?m)^ +>_ OpenAI Codex.*\n +loading *$`)
	// statusLine is cut short in a narrow pane.
	statusLine = screen.NewPattern(`^(?:[•◦] )?(\S.*?) \((?:\d+[hms] ?)+(?:• \S+ to interrupt\)|•[^)]*…$)`)
)

// Read says what a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	t := parseTitle(s.Title)
	s = screen.Normalize(s)
	b, found := findInput(s)
	if !found || t.isAsking {
		return readDialog(s, t)
	}
	if viewHint.Match(b.hint()) {
		return blocked("view", "past prompts are being searched or browsed; Esc goes back", b.hint())
	}
	obs := readInput(b, t)
	if obs.Idle && !b.HasCursor(s.Cursor) {
		return types.Observation{State: types.StateUnknown, Rule: "cursor-elsewhere", Evidence: obs.Evidence}
	}
	obs.Row = b.Row
	obs.Input, obs.Draft = b.draft(s.Cursor)
	return obs
}

func blocked(rule, detail string, evidence ...string) types.Observation {
	return types.Observation{State: types.StateBlocked, Rule: rule, Detail: detail, Evidence: evidence}
}

func readInput(b inputBox, t title) types.Observation {
	if t.isStarting() || t.state == "" && !t.isWorking && b.isEarly() {
		return types.Observation{State: types.StateStarting, Rule: "early-box", Evidence: screen.Texts(b.Lines[0])}
	}
	last := lastEntry(b.Above)
	switch {
	case t.state != stateReady && last.isStatus(b.isStyled):
		return readStatus(last)
	case t.isWorking:
		// While a reply streams, nothing else shows that the turn runs.
		return types.Observation{State: types.StateBusy, Rule: "title", Evidence: []string{t.text}}
	case t.state != stateReady && busyHint.Match(b.hint()):
		return types.Observation{State: types.StateBusy, Rule: "interrupt-hint", Evidence: []string{b.hint()}}
	case t.text == "" && !b.hidesEnd() && last.isUnfinished():
		return types.Observation{State: types.StateBusy, Rule: "unfinished", Evidence: screen.Texts(last.lines[len(last.lines)-1])}
	}
	obs := types.Observation{State: types.StateReady, Idle: true, Rule: "prompt", Evidence: screen.Texts(b.Lines[0])}
	if b.Mark == "!" {
		obs.Idle = false
		obs.Rule = "shell-mode"
		obs.Detail = "the input is in shell mode"
	}
	if b.hidesEnd() {
		return obs
	}
	obs.Ending = last.ending()
	switch obs.Ending {
	case types.EndLimited:
		obs.State = types.StateRateLimited
		obs.Rule = "limit"
	case types.EndFailed, types.EndUnreachable:
		obs.State = types.StateError
		obs.Rule = "error"
	default:
		return obs
	}
	obs.Detail, obs.Evidence = last.text(), append(screen.Texts(last.lines...), obs.Evidence...)
	return obs
}

// readStatus tells a retry of a limit, whose cause hangs under the status line, from other work.
func readStatus(status entry) types.Observation {
	obs := types.Observation{State: types.StateBusy, Rule: "status-line", Evidence: screen.Texts(status.lines...)}
	if text := status.text(); screen.HasPrefix(text, "Reconnecting") {
		obs.Rule, obs.Detail = "retry", statusLine().FindStringSubmatch(status.lines[0].Text)[1]
		if _, cause, found := strings.Cut(text, "└ "); found {
			obs.Detail += ": " + cause
			if classifyError(cause) == types.EndLimited {
				obs.State = types.StateRateLimited
				obs.Rule = "limit-retry"
			}
		}
	}
	return obs
}
