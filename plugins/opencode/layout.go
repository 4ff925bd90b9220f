package opencode

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// bar is drawn down the left of the input, a dialog, a prompt, an error and a tool's output.
const bar = "┃"

// sidebarFooter ends the sidebar, which opens by itself in a pane wider than 120.
var sidebarFooter = screen.NewPattern(`  • OpenCode \S+\s*$`)

var (
	// lowerEdge matches the line under the input, which starts with the end of the bar.
	lowerEdge   = screen.NewPattern(`^ *[╹╵]`)
	placeholder = screen.NewPattern(`^(?:Ask anything|Run a command)…(?: "[^"]*"?)?$`)
)

// layout is a screen split at its lowest block of rows with a bar. That block is the input, or a
// dialog that has replaced it.
type layout struct {
	conversation, block, below []types.Line
	// top and left are where the block's bar starts.
	top, left int
}

func findLayout(lines []types.Line) (layout, bool) {
	lines = withoutSidebar(withoutToast(withHeavyBars(lines)))
	end := screen.LastIndex(lines, hasBar)
	if end < 0 {
		return layout{}, false
	}
	top := end
	left := screen.Indent(lines[end])
	// A list of completions sits right on the input, with a bar on both sides.
	isInBlock := func(line types.Line) bool { return hasBar(line) && screen.Indent(line) == left && !isCompletion(line) }
	for top > 0 && isInBlock(lines[top-1]) {
		top--
	}
	return layout{conversation: lines[:top], block: lines[top : end+1], below: lines[end+1:], top: top, left: left}, true
}

// status returns the lines under the input, and false if the block is not the input.
func (l layout) status() ([]types.Line, bool) {
	if len(l.block) < 3 || len(l.below) == 0 {
		return nil, false
	}
	status := screen.FirstParagraph(l.below[1:])
	if !screen.IsBlank(l.below[0]) {
		return status, lowerEdge.MatchLine(l.below[0])
	}
	// A theme with no background draws no lower edge.
	text := screen.Join(status)
	return status, progress.Match(text) || screen.Contains(text, " commands") || screen.Contains(text, "exit shell")
}

// draft returns the unsent text, which is between the input's top padding and the line that names the model.
func (l layout) draft(cursor *types.Cursor) (string, bool) {
	end := len(l.block) - 1
	for end > 1 && rowText(l.block[end]) != "" { // that line wraps in a narrow pane
		end--
	}
	rows := l.block[1:max(end, 2)]
	text := joinRows(rows)
	start := types.Cursor{X: l.left + 3, Y: l.top + 1}
	isCursorMoved := cursor != nil && cursor.Y > l.top && cursor.Y <= l.top+len(rows) && *cursor != start
	if !isCursorMoved && (text == "" || placeholder.Match(text)) {
		return "", false
	}
	return text, true
}

func hasBar(line types.Line) bool { return strings.HasPrefix(line.Text[screen.Indent(line):], bar) }

func isCompletion(line types.Line) bool {
	text := rowText(line)
	return strings.HasSuffix(text, bar) && !strings.HasPrefix(line.Text[screen.Indent(line):], bar+"  ")
}

// rowText returns a row's text without its bar and padding.
func rowText(line types.Line) string {
	return strings.TrimSpace(strings.TrimPrefix(line.Text[screen.Indent(line):], bar))
}

// joinRows joins a block's rows with spaces. OpenCode also wraps after punctuation, where there
// was no space, but that is rarer.
func joinRows(lines []types.Line) string {
	var words []string
	for _, line := range lines {
		words = append(words, strings.Fields(rowText(line))...)
	}
	return strings.Join(words, " ")
}

// styleOf returns the style in which a text starts in a line.
func styleOf(line types.Line, text string) types.Style {
	return screen.StyleAt(line, max(strings.Index(line.Text, text), 0))
}

// withHeavyBars replaces the kind of bar that is lowest on the screen with the usual heavy one.
// It leaves other kinds alone, since a reply's tables and quotes have those.
func withHeavyBars(lines []types.Line) []types.Line {
	last := screen.LastIndex(lines, screen.StartsWithBar)
	if last < 0 || hasBar(lines[last]) {
		return lines
	}
	own := lines[last].Text[screen.Indent(lines[last]):][:len(bar)]
	lines = slices.Clone(lines)
	for i := range lines {
		lines[i].Text = strings.ReplaceAll(lines[i].Text, own, bar)
	}
	return lines
}

// withoutToast erases the notice that shows for a few seconds at the top right, between two bars.
func withoutToast(lines []types.Line) []types.Line {
	const toastRow = 2
	lines = slices.Clone(lines)
	for i := toastRow; i < len(lines); i++ {
		text, closed := strings.CutSuffix(strings.TrimRight(lines[i].Text, " "), bar)
		start := strings.LastIndex(text, bar)
		if !closed || start < 0 {
			break
		}
		lines[i].Text = text[:start]
	}
	return lines
}

func withoutSidebar(lines []types.Line) []types.Line {
	last := screen.LastIndex(lines, func(line types.Line) bool { return !screen.IsBlank(line) })
	for _, line := range lines[max(last-1, 0) : last+1] {
		if at := sidebarFooter().FindStringIndex(line.Text); at != nil {
			return screen.Crop(lines, screen.Cells(line.Text[:at[0]]))
		}
	}
	return lines
}
