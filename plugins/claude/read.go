package claude

import (
	"slices"
	"strings"
	"time"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/screen"
)

var (
	spinner       = screen.NewPattern(`^[·✢✳✶✻✽*] [^·]*…`)
	retryLine     = screen.NewPattern(`^(.*?) ?· (?:retrying|next try)`)
	limitCause    = screen.NewPattern(`^429\b|limit reached$|^Rate limited$`)
	searchHint    = screen.NewPattern(`^  (?:search prompts|no matching prompt):`)
	footerFocus   = screen.NewPattern(` · enter to view\b`)
	sessionList   = screen.NewPattern(`^  (?:.* · )?enter to (?:open|return|create)\b`)
	sessionsTitle = screen.NewPattern(`claude agents$`)
	// The list of agents starts with main, which has an empty circle while another is in view.
	subagentInView = screen.NewPattern(`^  ◯ main\b`)
	// A subagent that works has only its clock in the last column. One that has ended has a word before it.
	workingAgent = screen.NewPattern(`^  ◯ .*(?:  |… )\d+[hms]\b`)
	// waiting takes the done line's place while subagents work. A shell in the background leaves that line.
	waiting = screen.NewPattern(`^Waiting for \d+ `)
)

// Read says what a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	s = screen.Plain(s)
	b, found := findBox(s)
	if !found {
		return readDialog(s.Lines)
	}
	// In these views there is a box, but Enter would not send a prompt.
	if hint, ok := b.hint(sessionList); ok || sessionsTitle.Match(s.Title) {
		return blocked("agents-view", "the list of sessions is open; Esc goes back", hint)
	}
	if hint, ok := b.hint(searchHint); ok {
		return blocked("history-search", "a search of past prompts is open; Esc closes it", hint)
	}
	if hint, ok := b.hint(footerFocus); ok {
		return blocked("footer-focus", "an item of the footer is selected; Esc goes back", hint)
	}
	if b.pointed != "" {
		return blocked("footer-focus", "an item of the footer is selected; Esc goes back", b.pointed)
	}
	if hint, ok := b.hint(subagentInView); ok {
		return blocked("subagent-view", "a subagent is in view, and would get what is typed; select main in the list under the input", hint)
	}
	seen, running := readRunning(b, s.Title)
	if !running {
		seen = readIdle(b)
	}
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

// readRunning looks for any sign of a turn, since each is missing at times.
func readRunning(b box, title string) (types.Observation, bool) {
	busy := func(rule string, evidence ...string) (types.Observation, bool) {
		return types.Observation{State: types.StateBusy, Rule: rule, Evidence: evidence}, true
	}
	// Tips and to-do lists hang under the status line as results.
	all := slices.DeleteFunc(entries(b.conversation), func(e entry) bool { return e.mark == markResult })
	if len(all) > 0 {
		last := all[len(all)-1]
		text := last.text(b.width)
		if groups := retryLine().FindStringSubmatch(text); groups != nil && last.mark == markStatus {
			return readRetry(text, groups[1], screen.Texts(last.paragraph()...)), true
		}
		if last.mark == markStatus && waiting.Match(text) {
			return types.Observation{State: types.StateBusy, Rule: "background-agent", Detail: text, Evidence: screen.Texts(last.lines[0])}, true
		}
		if spinner.Match(last.lines[0].Text) && !doneLine.Match(text) {
			return busy("spinner", screen.Texts(last.lines[0])...)
		}
	}
	if hint, ok := b.hint(busyHint); ok {
		return busy("interrupt-hint", hint)
	}
	if row, ok := b.hint(workingAgent); ok {
		return busy("background-agent", row)
	}
	if b.greyed() {
		return busy("grey-prompt", screen.Texts(b.Lines[0])...)
	}
	if strings.HasPrefix(title, "◐") || strings.HasPrefix(title, "◑") {
		return busy("title", title)
	}
	return types.Observation{}, false
}

// ownBackoff is the most that Claude Code waits of its own accord in the first
// two retries, whose cause it hides. A longer wait was asked for by a limit.
const ownBackoff = 2 * time.Second

func readRetry(text, cause string, evidence []string) types.Observation {
	seen := types.Observation{State: types.StateBusy, Rule: "retry", Detail: text, Evidence: evidence}
	var now time.Time
	next, named := plugins.ResetTime(text, now)
	if limitCause.Match(cause) || (strings.EqualFold(cause, "API error") && named && next.Sub(now) > ownBackoff) {
		seen.State = types.StateRateLimited
		seen.Rule = "limit-retry"
	}
	return seen
}

func readIdle(b box) types.Observation {
	ending, last := lastTurn(b.conversation, b.width)
	seen := types.Observation{
		State: types.StateReady, Idle: true, Ending: ending, Rule: "prompt",
		Evidence: append(screen.Texts(last.paragraph()...), screen.Texts(b.Lines[0])...),
	}
	switch {
	case b.shellMode():
		return types.Observation{State: types.StateReady, Rule: "shell-mode", Detail: "the input is in shell mode", Evidence: screen.Texts(b.Lines...)}
	case ending == types.EndLimited:
		seen.State, seen.Rule, seen.Detail = types.StateRateLimited, "limit", last.text(b.width)
	case ending == types.EndFailed || ending == types.EndUnreachable:
		seen.State, seen.Rule, seen.Detail = types.StateError, "error", last.text(b.width)
	}
	return seen
}
