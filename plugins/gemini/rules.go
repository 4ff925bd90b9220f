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
	fileCount  = screen.NewPattern(`\d+ \S+ file`)
	queuedText = screen.NewPattern(`prompts will be queued`)
)

// bannerTitle in the pane's title says that the banner is not switched off. Until
// it shows, a resume can still take the input away, and a paste with it.
const bannerTitle = "crux"

// Read says what a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	s = normalize(s)
	title := strings.TrimSpace(s.Title)
	b, found := findInput(s)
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
	if d, found := findDialog(b.conversation); found && d.isRequest() && !strings.HasPrefix(title, "◇") && !strings.HasPrefix(title, "✦") {
		return d.read()
	}
	obs := readInput(b, title)
	obs.Row = b.Row
	obs.Input, obs.Draft = b.draft(s.Cursor)
	return obs
}

func observe(state types.State, rule, detail string, evidence ...string) types.Observation {
	return types.Observation{State: state, Rule: rule, Detail: detail, Evidence: evidence}
}

func readInput(b inputBox, title string) types.Observation {
	all := parseEntries(b.conversation)
	prompt := screen.Texts(b.Lines[0])
	switch {
	case strings.HasPrefix(title, "✋"):
		return observe(types.StateBlocked, "title", "Gemini CLI waits for an answer in its pane", title)
	case slices.ContainsFunc(b.status, spinner.MatchLine) || slices.ContainsFunc(b.status, cancelHint.MatchLine):
		return observe(types.StateBusy, "spinner", "", screen.Texts(b.status...)...)
	case strings.HasPrefix(title, "✦") || strings.HasPrefix(title, "⏲"):
		return observe(types.StateBusy, "title", "", title)
	case isQueuedAtStartup(all):
		return observe(types.StateBusy, "queued", "a prompt waits for Gemini CLI and its MCP servers to start", prompt...)
	case b.Mark == "!":
		return observe(types.StateBlocked, "shell-mode", "the input is in shell mode; Esc leaves it", prompt...)
	case b.Mark == "(r:)":
		return observe(types.StateBlocked, "history-search", "a search of past prompts is open; Esc closes it", prompt...)
	case screen.HasPrefix(b.firstRow(), "  Press 'i'"):
		return observe(types.StateBlocked, "vim-mode", "the input is in Vim's normal mode; i leaves it", prompt...)
	case b.mode != nil && hasOnlyWarnings(all) && (!fileCount.Match(screen.Join(b.mode)) || b.hasFreeRows && strings.HasSuffix(strings.ToLower(title), "("+bannerTitle+")")):
		return observe(types.StateStarting, "first-frame", "", prompt...)
	}
	ending, last := lastTurn(all)
	obs := types.Observation{State: types.StateReady, Idle: true, Ending: ending, Rule: "prompt", Evidence: prompt}
	switch ending {
	case types.EndLimited:
		obs.State, obs.Rule, obs.Detail = types.StateRateLimited, "limit", last.text()
	case types.EndFailed, types.EndUnreachable:
		obs.State, obs.Rule, obs.Detail = types.StateError, "error", last.text()
	default:
		return obs
	}
	obs.Evidence = append(screen.Texts(last.lines...), prompt...)
	return obs
}

// isQueuedAtStartup reports a prompt that was sent during start-up, and has not yet begun its turn.
func isQueuedAtStartup(all []entry) bool {
	for _, e := range slices.Backward(all) {
		switch {
		case e.mark == markInfo && queuedText.Match(e.text()):
			return true
		case e.mark == markPrompt || e.mark == markReply || e.mark == markTool:
			return false
		}
	}
	return false
}

// hasOnlyWarnings reports the first frames, which are drawn before even the banner.
func hasOnlyWarnings(all []entry) bool {
	return !slices.ContainsFunc(all, func(e entry) bool { return e.mark != markWarning })
}
