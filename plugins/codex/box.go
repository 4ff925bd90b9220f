package codex

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/internal/kit"
)

var (
	// promptMark opens the input, and also a sent message and a selected choice.
	promptMark   = kit.Pattern(`^([›»!])(?: |$)`)
	placeholders = []string{"Ask Codex to do anything", "Ask a follow-up question"}
)

// gutter is the width of a mark and its space.
const gutter = 2

// box is the input, which has no border, with what is above and below it.
type box struct {
	conversation, input, footer []types.Line
	row                         int
	mark                        string
	styled                      bool
}

// findBox takes the last line that starts at the left edge: drafts and the
// footer are indented.
func findBox(lines []types.Line) (box, bool) {
	lines = trimEnd(lines)
	row := kit.LastIndex(lines, atEdge)
	if row < 0 {
		return box{}, false
	}
	groups := promptMark().FindStringSubmatch(lines[row].Text)
	if groups == nil {
		return box{}, false
	}
	b := box{conversation: lines[:row], input: lines[row:], row: row, mark: groups[1], styled: hasStyles(lines)}
	if gap := kit.LastIndex(b.input, kit.Blank); gap > 0 {
		b.input, b.footer = b.input[:gap], b.input[gap+1:]
	}
	if b.styled {
		// A sent message's mark is dim, and a choice's is reversed.
		style := kit.StyleAt(lines[row], 0)
		return b, style.Bold && !style.Dim && !style.Reverse
	}
	return b, !namesKeys(lines) || boxHint().MatchString(b.hint())
}

// draft returns the unsent text. An empty input shows a dim placeholder, so one
// that shows nothing holds spaces.
func (b box) draft(cursor *types.Cursor) (string, bool) {
	// An arrow at the right edge says that the draft's start is out of sight.
	first := strings.TrimSuffix(strings.TrimSpace(strings.TrimPrefix(b.input[0].Text, b.mark)), "  ↑")
	rows := []string{strings.TrimSpace(first)}
	for _, line := range b.input[1:] {
		rows = append(rows, strings.TrimSpace(line.Text))
	}
	text := strings.TrimSpace(strings.Join(rows, "\n"))
	if b.mark == "!" {
		return b.mark + text, true
	}
	ghost := slices.Contains(placeholders, text) && (cursor == nil || cursor.X <= gutter)
	if b.styled {
		ghost = rows[0] != "" && kit.StyleAt(b.input[0], len(b.mark)+1).Dim
	}
	if ghost {
		return "", false
	}
	return text, true
}

// holds reports whether the cursor is in the input, as far as is known.
func (b box) holds(cursor *types.Cursor) bool {
	return cursor == nil || cursor.Y >= b.row && cursor.Y < b.row+len(b.input)
}

// hint is the last row of the footer.
func (b box) hint() string {
	if len(b.footer) == 0 {
		return ""
	}
	return strings.TrimSpace(b.footer[len(b.footer)-1].Text)
}

func atEdge(line types.Line) bool { return line.Text != "" && line.Text[0] != ' ' }

func trimEnd(lines []types.Line) []types.Line {
	return lines[:kit.LastIndex(lines, func(line types.Line) bool { return !kit.Blank(line) })+1]
}

// hasStyles looks for weight and not for colour, which NO_COLOR takes away.
func hasStyles(lines []types.Line) bool {
	return slices.ContainsFunc(lines, func(line types.Line) bool {
		return slices.ContainsFunc(line.Spans, func(span types.Span) bool { return span.Bold || span.Dim })
	})
}
