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
	if seen, found := readOverlay(s.Lines); found {
		return seen
	}
	l, found := findLayout(s.Lines)
	if !found {
		return types.Observation{State: types.StateUnknown}
	}
	status, isInput := l.status()
	if !isInput {
		return readDialog(l)
	}
	seen := readTurn(l, status, s.Cursor)
	seen.Row = l.top + 1
	seen.Input, seen.Draft = l.draft(s.Cursor)
	return seen
}

func readTurn(l layout, status []types.Line, cursor *types.Cursor) types.Observation {
	text := screen.Flow(status)
	mode := inside(l.block[len(l.block)-1])
	seen := types.Observation{Evidence: screen.Texts(status...)}
	switch {
	case progress.Match(text) && retrying.Match(text):
		seen.State = types.StateBusy
		seen.Rule = "retry"
		seen.Detail = strings.TrimSpace(progressBar().ReplaceAllString(text, " "))
		if failure(seen.Detail) == types.EndLimited {
			seen.State = types.StateRateLimited
			seen.Rule = "limit-retry"
		}
	case progress.Match(text):
		seen.State = types.StateBusy
		seen.Rule = "progress"
	case mode == "":
		seen.State = types.StateStarting
		seen.Rule = "loading"
	case strings.EqualFold(mode, "Shell"):
		seen.State = types.StateReady
		seen.Rule = "shell-mode"
		seen.Detail = "the input is in shell mode"
	case screen.Contains(mode, "No provider selected"):
		return blocked("sign-in", "OpenCode has no model to use; type /connect in its pane, then Enter", mode)
	case cursor != nil && (cursor.Y < l.top || cursor.Y >= l.top+len(l.block)):
		seen.State = types.StateUnknown
		seen.Rule = "unfocused"
	default:
		return readIdle(l)
	}
	return seen
}

func readIdle(l layout) types.Observation {
	ending, detail, evidence := lastTurn(l.conversation)
	seen := types.Observation{
		State: types.StateReady, Idle: true, Ending: ending, Detail: detail, Rule: "prompt",
		Evidence: append(screen.Texts(evidence...), screen.Texts(l.block[len(l.block)-1])...),
	}
	switch ending {
	case types.EndLimited:
		seen.State = types.StateRateLimited
		seen.Rule = "limit"
	case types.EndFailed, types.EndUnreachable:
		seen.State = types.StateError
		seen.Rule = "error"
	}
	return seen
}

// status returns the lines under the input, and false if the block is no input.
func (l layout) status() ([]types.Line, bool) {
	if len(l.block) < 3 || len(l.below) == 0 {
		return nil, false
	}
	status := screen.FirstParagraph(l.below[1:])
	// A theme with no background draws no lower edge.
	text := screen.Flow(status)
	edgeless := screen.Blank(l.below[0]) && (progress.Match(text) || screen.Contains(text, " commands") || screen.Contains(text, "exit shell"))
	return status, edgeless || lowerEdge.MatchLine(l.below[0])
}

// draft reads the rows between the input's top padding and the line that names the model.
func (l layout) draft(cursor *types.Cursor) (string, bool) {
	end := len(l.block) - 1
	for end > 1 && inside(l.block[end]) != "" { // that line wraps in a narrow pane
		end--
	}
	rows := l.block[1:max(end, 2)]
	text := unwrap(rows)
	moved := cursor != nil && cursor.Y > l.top && cursor.Y <= l.top+len(rows) && *cursor != types.Cursor{X: l.left + 3, Y: l.top + 1}
	if !moved && (text == "" || placeholder.Match(text)) {
		return "", false
	}
	return text, true
}

func blocked(rule, detail string, evidence ...string) types.Observation {
	return types.Observation{State: types.StateBlocked, Rule: rule, Detail: detail, Evidence: evidence}
}
