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
	// waitingLine takes the done line's place while subagents work. A shell in the background leaves that line.
	waitingLine = screen.NewPattern(`^Waiting for \d+ `)
)

// Read says what a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	s = screen.Normalize(s)
	b, found := findInput(s)
	if !found {
		return readDialog(s.Lines)
	}
	// In these views there is a box, but Enter would not send a prompt.
	if hint, ok := b.findHint(sessionList); ok || sessionsTitle.Match(s.Title) {
		return blocked("agents-view", "the list of sessions is open; Esc goes back", hint)
	}
	if hint, ok := b.findHint(searchHint); ok {
		return blocked("history-search", "a search of past prompts is open; Esc closes it", hint)
	}
	if hint, ok := b.findHint(footerFocus); ok {
		return blocked("footer-focus", "an item of the footer is selected; Esc goes back", hint)
	}
	if b.selectedAgent != "" {
		return blocked("footer-focus", "an item of the footer is selected; Esc goes back", b.selectedAgent)
	}
	if hint, ok := b.findHint(subagentInView); ok {
		return blocked("subagent-view", "a subagent is in view, and would get what is typed; select main in the list under the input", hint)
	}
	obs, running := readRunning(b, s.Title)
	if !running {
		obs = readIdle(b)
	}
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

// readRunning looks for any sign of a turn, since each is missing at times.
func readRunning(b inputBox, title string) (types.Observation, bool) {
	busy := func(rule string, evidence ...string) (types.Observation, bool) {
		return types.Observation{State: types.StateBusy, Rule: rule, Evidence: evidence}, true
	}
	// Tips and to-do lists hang under the status line as results.
	all := slices.DeleteFunc(parseEntries(b.conversation), func(e entry) bool { return e.mark == markResult })
	if len(all) > 0 {
		last := all[len(all)-1]
		text := last.text(b.width)
		if groups := retryLine().FindStringSubmatch(text); groups != nil && last.mark == markStatus {
			return readRetry(text, groups[1], screen.Texts(last.paragraph()...)), true
		}
		if last.mark == markStatus && waitingLine.Match(text) {
			return types.Observation{State: types.StateBusy, Rule: "background-agent", Detail: text, Evidence: screen.Texts(last.lines[0])}, true
		}
		if spinner.Match(last.lines[0].Text) && !doneLine.Match(text) {
			return busy("spinner", screen.Texts(last.lines[0])...)
		}
	}
	if hint, ok := b.findHint(busyHint); ok {
		return busy("interrupt-hint", hint)
	}
	if row, ok := b.findHint(workingAgent); ok {
		return busy("background-agent", row)
	}
	if b.isGreyed() {
		return busy("grey-prompt", screen.Texts(b.Lines[0])...)
	}
	if strings.HasPrefix(title, "◐") || strings.HasPrefix(title, "◑") {
		return busy("title", title)
	}
	return types.Observation{}, false
}

// maxOwnBackoff is the most that Claude Code waits of its own accord in the first
// two retries, whose cause it hides. A longer wait was asked for by a limit.
const maxOwnBackoff = 2 * time.Second

func readRetry(text, cause string, evidence []string) types.Observation {
	obs := types.Observation{State: types.StateBusy, Rule: "retry", Detail: text, Evidence: evidence}
	var now time.Time
	next, named := plugins.ResetTime(text, now)
	if limitCause.Match(cause) || (strings.EqualFold(cause, "API error") && named && next.Sub(now) > maxOwnBackoff) {
		obs.State = types.StateRateLimited
		obs.Rule = "limit-retry"
	}
	return obs
}

func readIdle(b inputBox) types.Observation {
	ending, last := lastTurn(b.conversation, b.width)
	obs := types.Observation{
		State: types.StateReady, Idle: true, Ending: ending, Rule: "prompt",
		Evidence: append(screen.Texts(last.paragraph()...), screen.Texts(b.Lines[0])...),
	}
	switch {
	case b.isShellMode():
		return types.Observation{State: types.StateReady, Rule: "shell-mode", Detail: "the input is in shell mode", Evidence: screen.Texts(b.Lines...)}
	case ending == types.EndLimited:
		obs.State, obs.Rule, obs.Detail = types.StateRateLimited, "limit", last.text(b.width)
	case ending == types.EndFailed || ending == types.EndUnreachable:
		obs.State, obs.Rule, obs.Detail = types.StateError, "error", last.text(b.width)
	}
	return obs
}
