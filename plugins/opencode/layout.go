package opencode

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// bar runs down the left of the input, a dialog, a prompt, an error and a tool's output.
const bar = "┃"

// sidebarFooter ends the sidebar, which opens by itself in a pane wider than 120.
var sidebarFooter = screen.NewPattern(`  • OpenCode \S+\s*$`)

// layout is a screen cut at its lowest barred block, which is the input or the
// dialog that has taken its place.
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
	// A list of completions sits right on the input, with a bar on both sides.
	for top > 0 && hasBar(lines[top-1]) && screen.Indent(lines[top-1]) == screen.Indent(lines[end]) && !isCompletion(lines[top-1]) {
		top--
	}
	return layout{lines[:top], lines[top : end+1], lines[end+1:], top, screen.Indent(lines[end])}, true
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

// joinRows joins a block's rows. OpenCode also breaks lines after punctuation,
// but a space is the likelier guess.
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

// withHeavyBars takes the lowest bar for OpenCode's own, whatever its weight. Only that
// weight counts, since a reply's tables and quotes have bars of another.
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
