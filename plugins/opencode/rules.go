package opencode

import (
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	// progress opens the status line of a running turn; the second form is without animations.
	progress    = screen.NewPattern(`^(?:[■⬝]|\[⋯)`)
	progressBar = screen.NewPattern(`[■⬝]+|^\[⋯\]?`)
	// In a narrow pane, any part of a retry's notice can be cut off.
	retrying = screen.NewPattern(`\[retr|retrying|attempt|#\d+\]`)
	// lowerEdge starts with the end of the bar.
	lowerEdge   = screen.NewPattern(`^ *[╹╵]`)
	placeholder = screen.NewPattern(`^(?:Ask anything|Run a command)…(?: "[^"]*"?)?$`)
)

// Read says what a screen shows.
func (Plugin) Read(s types.Screen) types.Observation { return read(s) }

func read(s types.Screen) types.Observation {
	s = screen.WithoutPanel(s)
	if obs, found := readOverlay(s.Lines); found {
		return obs
	}
	l, found := findLayout(s.Lines)
	if !found {
		return types.Observation{State: types.StateUnknown}
	}
	status, isInput := l.status()
	if !isInput {
		return readDialog(l)
	}
	obs := readInput(l, status, s.Cursor)
	obs.Row = l.top + 1
	obs.Input, obs.Draft = l.draft(s.Cursor)
	return obs
}

func readInput(l layout, status []types.Line, cursor *types.Cursor) types.Observation {
	text := screen.Join(status)
	mode := rowText(l.block[len(l.block)-1])
	obs := types.Observation{Evidence: screen.Texts(status...)}
	switch {
	case progress.Match(text) && retrying.Match(text):
		obs.State = types.StateBusy
		obs.Rule = "retry"
		obs.Detail = strings.TrimSpace(progressBar().ReplaceAllString(text, " "))
		if classifyError(obs.Detail) == types.EndLimited {
			obs.State = types.StateRateLimited
			obs.Rule = "limit-retry"
		}
	case progress.Match(text):
		obs.State = types.StateBusy
		obs.Rule = "progress"
	case mode == "":
		obs.State = types.StateStarting
		obs.Rule = "loading"
	case strings.EqualFold(mode, "Shell"):
		obs.State = types.StateReady
		obs.Rule = "shell-mode"
		obs.Detail = "the input is in shell mode"
	case screen.Contains(mode, "No provider selected"):
		return blocked("sign-in", "OpenCode has no model to use; type /connect in its pane, then Enter", mode)
	case cursor != nil && (cursor.Y < l.top || cursor.Y >= l.top+len(l.block)):
		obs.State = types.StateUnknown
		obs.Rule = "unfocused"
	default:
		return readIdle(l)
	}
	return obs
}

func readIdle(l layout) types.Observation {
	ending, detail, evidence := lastTurn(l.conversation)
	obs := types.Observation{
		State: types.StateReady, Idle: true, Ending: ending, Detail: detail, Rule: "prompt",
		Evidence: append(screen.Texts(evidence...), screen.Texts(l.block[len(l.block)-1])...),
	}
	switch ending {
	case types.EndLimited:
		obs.State = types.StateRateLimited
		obs.Rule = "limit"
	case types.EndFailed, types.EndUnreachable:
		obs.State = types.StateError
		obs.Rule = "error"
	}
	return obs
}

// status returns the lines under the input, and false if the block is no input.
func (l layout) status() ([]types.Line, bool) {
	if len(l.block) < 3 || len(l.below) == 0 {
		return nil, false
	}
	status := screen.FirstParagraph(l.below[1:])
	// A theme with no background draws no lower edge.
	text := screen.Join(status)
	edgeless := screen.IsBlank(l.below[0]) && (progress.Match(text) || screen.Contains(text, " commands") || screen.Contains(text, "exit shell"))
	return status, edgeless || lowerEdge.MatchLine(l.below[0])
}

// draft reads the rows between the input's top padding and the line that names the model.
func (l layout) draft(cursor *types.Cursor) (string, bool) {
	end := len(l.block) - 1
	for end > 1 && rowText(l.block[end]) != "" { // that line wraps in a narrow pane
		end--
	}
	rows := l.block[1:max(end, 2)]
	text := joinRows(rows)
	moved := cursor != nil && cursor.Y > l.top && cursor.Y <= l.top+len(rows) && *cursor != types.Cursor{X: l.left + 3, Y: l.top + 1}
	if !moved && (text == "" || placeholder.Match(text)) {
		return "", false
	}
	return text, true
}

func blocked(rule, detail string, evidence ...string) types.Observation {
	return types.Observation{State: types.StateBlocked, Rule: rule, Detail: detail, Evidence: evidence}
}
