package gemini

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	spinner    = screen.NewPattern(`^ ?[\x{2801}-\x{28ff}] `)
	cancelHint = screen.NewPattern(`\(esc to cancel, \d`)
	loading    = screen.NewPattern(`^ ?[\x{2801}-\x{28ff}] (?:Resuming session|Initializing|Connecting to MCP|Loading extensions)`)
	// The count of GEMINI.md files appears beside the mode as start-up ends.
	fileCount = screen.NewPattern(`\d+ \S+ file`)
	queued    = screen.NewPattern(`prompts will be queued`)
)

// bannerTitle in the pane's title says that the banner is not switched off. Until
// it shows, a resume can still take the input away, and a paste with it.
const bannerTitle = "crux"

// Read says what a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	s = plain(s)
	title := strings.TrimSpace(s.Title)
	b, found := findBox(s)
	if !found {
		if d, found := findDialog(s.Lines); found {
			return d.read()
		}
		if i := screen.LastIndex(s.Lines, loading.MatchLine); i >= 0 {
			return observe(types.StateStarting, "loading", "", s.Lines[i].Text)
		}
		return types.Observation{State: types.StateUnknown, Rule: "no-input"}
	}
	// A setting keeps the input on the screen below a request.
	if d, found := findDialog(b.conversation); found && d.asks() && !strings.HasPrefix(title, "◇") && !strings.HasPrefix(title, "✦") {
		return d.read()
	}
	seen := readBox(b, title)
	seen.Row = b.Row
	seen.Input, seen.Draft = b.draft(s.Cursor)
	return seen
}

func observe(state types.State, rule, detail string, evidence ...string) types.Observation {
	return types.Observation{State: state, Rule: rule, Detail: detail, Evidence: evidence}
}

func readBox(b box, title string) types.Observation {
	all := entries(b.conversation)
	prompt := screen.Texts(b.Lines[0])
	switch {
	case strings.HasPrefix(title, "✋"):
		return observe(types.StateBlocked, "title", "Gemini CLI waits for an answer in its pane", title)
	case slices.ContainsFunc(b.status, spinner.MatchLine) || slices.ContainsFunc(b.status, cancelHint.MatchLine):
		return observe(types.StateBusy, "spinner", "", screen.Texts(b.status...)...)
	case strings.HasPrefix(title, "✦") || strings.HasPrefix(title, "⏲"):
		return observe(types.StateBusy, "title", "", title)
	case queuedEarly(all):
		return observe(types.StateBusy, "queued", "a prompt waits for Gemini CLI and its MCP servers to start", prompt...)
	case b.Mark == "!":
		return observe(types.StateBlocked, "shell-mode", "the input is in shell mode; Esc leaves it", prompt...)
	case b.Mark == "(r:)":
		return observe(types.StateBlocked, "history-search", "a search of past prompts is open; Esc closes it", prompt...)
	case screen.HasPrefix(b.firstRow(), "  Press 'i'"):
		return observe(types.StateBlocked, "vim-mode", "the input is in Vim's normal mode; i leaves it", prompt...)
	case b.mode != nil && onlyWarning(all) && (!fileCount.Match(screen.Flow(b.mode)) || b.roomy && strings.HasSuffix(strings.ToLower(title), "("+bannerTitle+")")):
		return observe(types.StateStarting, "first-frame", "", prompt...)
	}
	ending, last := lastTurn(all)
	seen := types.Observation{State: types.StateReady, Idle: true, Ending: ending, Rule: "prompt", Evidence: prompt}
	switch ending {
	case types.EndLimited:
		seen.State, seen.Rule, seen.Detail = types.StateRateLimited, "limit", last.text()
	case types.EndFailed, types.EndUnreachable:
		seen.State, seen.Rule, seen.Detail = types.StateError, "error", last.text()
	default:
		return seen
	}
	seen.Evidence = append(screen.Texts(last.lines...), prompt...)
	return seen
}

// queuedEarly reports a prompt that was sent during start-up, and has not yet begun its turn.
func queuedEarly(all []entry) bool {
	for _, e := range slices.Backward(all) {
		switch {
		case e.mark == markInfo && queued.Match(e.text()):
			return true
		case e.mark == markPrompt || e.mark == markReply || e.mark == markTool:
			return false
		}
	}
	return false
}

// onlyWarning reports the first frames, which are drawn before even the banner.
func onlyWarning(all []entry) bool {
	return !slices.ContainsFunc(all, func(e entry) bool { return e.mark != markWarning })
}
