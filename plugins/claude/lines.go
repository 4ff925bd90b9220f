package claude

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"crux/pkg/types"
)

func blank(line types.Line) bool { return strings.TrimSpace(line.Text) == "" }

// indented reports whether a line leaves the gutter free. Claude Code draws its
// own marks there and indents all else, so no reply or draft can forge one.
func indented(line types.Line) bool { return blank(line) || strings.HasPrefix(line.Text, "  ") }

// isRule reports whether a line is the edge of the input box or of a dialog.
// A session's name can take up all of it but the end.
func isRule(line types.Line) bool {
	text := strings.TrimRight(line.Text, " ")
	return strings.HasPrefix(text, "─") || strings.HasPrefix(text, "▔") ||
		(!indented(line) && strings.HasPrefix(text, " ") && strings.HasSuffix(text, " ─"))
}

// styleAt returns the style at a byte offset of the line's text.
func styleAt(line types.Line, offset int) types.Style {
	for _, span := range line.Spans {
		if offset < len(span.Text) {
			return span.Style
		}
		offset -= len(span.Text)
	}
	return types.Style{}
}

// styled is false for a plain capture, and for an agent run with NO_COLOR.
func styled(lines []types.Line) bool {
	return slices.ContainsFunc(lines, func(line types.Line) bool {
		return slices.ContainsFunc(line.Spans, func(span types.Span) bool { return span.Foreground != "" })
	})
}

// texts returns the lines that are not blank, without their trailing spaces.
func texts(lines ...types.Line) []string {
	var rows []string
	for _, line := range lines {
		if !blank(line) {
			rows = append(rows, strings.TrimRightFunc(line.Text, unicode.IsSpace))
		}
	}
	return rows
}

// flow joins lines into one, with single spaces.
func flow(lines []types.Line) string {
	return strings.Join(strings.Fields(strings.Join(texts(lines...), " ")), " ")
}

// unwrap joins rows that were wrapped to the given width. Only a word too long
// for any row is broken in the middle.
func unwrap(rows []string, width int) string {
	var text strings.Builder
	for i, row := range rows {
		text.WriteString(row)
		if i+1 == len(rows) {
			break
		}
		next, _, _ := strings.Cut(rows[i+1], " ")
		word := row[strings.LastIndex(row, " ")+1:] + next
		if utf8.RuneCountInString(row) < width || utf8.RuneCountInString(word) <= width {
			text.WriteByte(' ')
		}
	}
	return text.String()
}

// lastIndex is slices.IndexFunc from the end.
func lastIndex(lines []types.Line, match func(types.Line) bool) int {
	for i, line := range slices.Backward(lines) {
		if match(line) {
			return i
		}
	}
	return -1
}
