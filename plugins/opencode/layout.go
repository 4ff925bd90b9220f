package opencode

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// bar runs down the left of the input, a dialog, a prompt, an error and a tool's output.
const bar = "┃"

// sidebarFoot ends the sidebar, which opens by itself in a pane wider than 120.
var sidebarFoot = screen.NewPattern(`  • OpenCode \S+\s*$`)

// layout is a screen cut at its lowest barred block, which is the input or the
// dialog that has taken its place.
type layout struct {
	conversation, block, below []types.Line
	// top and left are where the block's bar starts.
	top, left int
}

func findLayout(lines []types.Line) (layout, bool) {
	lines = withoutSidebar(withoutToast(lines))
	end := screen.LastIndex(lines, barred)
	if end < 0 {
		return layout{}, false
	}
	top := end
	// A list of completions sits right on the input, with a bar on both sides.
	for top > 0 && barred(lines[top-1]) && indent(lines[top-1]) == indent(lines[end]) && !completion(lines[top-1]) {
		top--
	}
	return layout{lines[:top], lines[top : end+1], lines[end+1:], top, indent(lines[end])}, true
}

func indent(line types.Line) int { return len(line.Text) - len(strings.TrimLeft(line.Text, " ")) }

func barred(line types.Line) bool { return strings.HasPrefix(line.Text[indent(line):], bar) }

func completion(line types.Line) bool {
	text := inside(line)
	return strings.HasSuffix(text, bar) && !strings.HasPrefix(line.Text[indent(line):], bar+"  ")
}

// inside returns a row's text without its bar and padding.
func inside(line types.Line) string {
	return strings.TrimSpace(strings.TrimPrefix(line.Text[indent(line):], bar))
}

// unwrap joins a block's rows. OpenCode also breaks lines after punctuation,
// but a space is the likelier guess.
func unwrap(lines []types.Line) string {
	var words []string
	for _, line := range lines {
		words = append(words, strings.Fields(inside(line))...)
	}
	return strings.Join(words, " ")
}

// styleOf returns the style in which a text starts in a line.
func styleOf(line types.Line, text string) types.Style {
	return screen.StyleAt(line, max(strings.Index(line.Text, text), 0))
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
	last := screen.LastIndex(lines, func(line types.Line) bool { return !screen.Blank(line) })
	for _, line := range lines[max(last-1, 0) : last+1] {
		if at := sidebarFoot().FindStringIndex(line.Text); at != nil {
			return crop(lines, cells(line.Text[:at[0]]))
		}
	}
	return lines
}

// crop cuts the text of each line at a column. The spans stay, for looking up styles.
func crop(lines []types.Line, width int) []types.Line {
	lines = slices.Clone(lines)
	for i, line := range lines {
		column := 0
		for at, r := range line.Text {
			if column += cells(string(r)); column > width {
				lines[i].Text = line.Text[:at]
				break
			}
		}
	}
	return lines
}

// cells is about how wide a text is drawn. The margins beside the sidebar take up a small error.
func cells(text string) int {
	width := utf8.RuneCountInString(text)
	for _, r := range text {
		switch {
		case r < 0x300:
		case unicode.In(r, unicode.Mn, unicode.Cf):
			width--
		case unicode.In(r, unicode.Han, unicode.Hangul), r >= 0x3000 && r <= 0x30ff, r >= 0xff01 && r <= 0xff60, r >= 0x1f300 && r <= 0x1faff:
			width++
		}
	}
	return width
}
