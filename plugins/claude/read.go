package claude

import (
	"slices"
	"strings"
	"time"

	"crux/plugins/internal/kit"

	"crux/pkg/types"
	"crux/plugins"
)

var (
	spinner     = kit.Pattern(`^[·✢✳✶✻✽*] [^·]*…`)
	retryLine   = kit.Pattern(`(?i)^(.*?) ?· (?:retrying|next try)`)
	limitCause  = kit.Pattern(`^429\b|limit reached$`)
	searchHint  = kit.Pattern(`^  (?:search prompts|no matching prompt):`)
	footerFocus = kit.Pattern(` · enter to view\b`)
	sessionList = kit.Pattern(`^  (?:.* · )?enter to (?:open|return|create)\b`)
)

// Read says what a screen shows.
func (Plugin) Read(screen types.Screen) types.Observation { return read(screen) }

func read(screen types.Screen) types.Observation {
	b, found := findBox(screen.Lines)
	if !found {
		return readDialog(screen.Lines)
	}
	// In these views there is a box, but Enter would not send a prompt.
	if hint, ok := b.hint(sessionList().MatchString); ok || strings.HasSuffix(screen.Title, "claude agents") {
		return blocked("agents-view", "the list of sessions is open; Esc goes back", hint)
	}
	if hint, ok := b.hint(searchHint().MatchString); ok {
		return blocked("history-search", "a search of past prompts is open; Esc closes it", hint)
	}
	if hint, ok := b.hint(footerFocus().MatchString); ok {
		return blocked("footer-focus", "an item of the footer is selected; Esc goes back", hint)
	}
	seen, running := readRunning(b, screen.Title)
	if !running {
		seen = readIdle(b)
	}
	seen.Row = b.row
	seen.Input, seen.Draft = b.draft(screen.Cursor)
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
			return readRetry(text, groups[1], kit.Texts(last.paragraph()...)), true
		}
		if spinner().MatchString(last.lines[0].Text) && !doneLine().MatchString(text) {
			return busy("spinner", kit.Texts(last.lines[0])...)
		}
	}
	if hint, ok := b.hint(busyHint().MatchString); ok {
		return busy("interrupt-hint", hint)
	}
	if b.greyed() {
		return busy("grey-prompt", kit.Texts(b.input[0])...)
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
	if limitCause().MatchString(cause) || (cause == "API error" && named && next.Sub(now) > ownBackoff) {
		seen.State, seen.Rule = types.StateRateLimited, "limit-retry"
	}
	return seen
}

func readIdle(b box) types.Observation {
	ending, last := lastTurn(b.conversation, b.width)
	seen := types.Observation{
		State: types.StateReady, Idle: true, Ending: ending, Rule: "prompt",
		Evidence: append(kit.Texts(last.paragraph()...), kit.Texts(b.input[0])...),
	}
	switch {
	case b.shellMode():
		return types.Observation{State: types.StateReady, Rule: "shell-mode", Detail: "the input is in shell mode", Evidence: kit.Texts(b.input...)}
	case ending == types.EndLimited:
		seen.State, seen.Rule, seen.Detail = types.StateRateLimited, "limit", last.text(b.width)
	case ending == types.EndFailed || ending == types.EndUnreachable:
		seen.State, seen.Rule, seen.Detail = types.StateError, "error", last.text(b.width)
	}
	return seen
}
