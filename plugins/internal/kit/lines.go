// Package kit holds what the Go adapters share.
package kit

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"crux/pkg/types"
)

// Pattern compiles on first use, so that commands which read no screen start fast.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Blank reports a line with nothing on it.
func Blank(line types.Line) bool { return strings.TrimSpace(line.Text) == "" }

// StyleAt returns the style at a byte offset of the line's text.
func StyleAt(line types.Line, offset int) types.Style {
	for _, span := range line.Spans {
		if offset < len(span.Text) {
			return span.Style
		}
		offset -= len(span.Text)
	}
	return types.Style{}
}

// Styled is false for a plain capture, and for an agent run with NO_COLOR.
func Styled(lines []types.Line) bool {
	return slices.ContainsFunc(lines, func(line types.Line) bool {
		return slices.ContainsFunc(line.Spans, func(span types.Span) bool { return span.Foreground != "" })
	})
}

// Texts returns the lines that are not blank, without their trailing spaces.
func Texts(lines ...types.Line) []string {
	var rows []string
	for _, line := range lines {
		if !Blank(line) {
			rows = append(rows, strings.TrimRightFunc(line.Text, unicode.IsSpace))
		}
	}
	return rows
}

// Flow joins lines into one, with single spaces.
func Flow(lines []types.Line) string {
	return strings.Join(strings.Fields(strings.Join(Texts(lines...), " ")), " ")
}

// Unwrap joins rows that were wrapped to the given width. Only a word too long
// for any row is broken in the middle.
func Unwrap(rows []string, width int) string {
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

// LastIndex is slices.IndexFunc from the end.
func LastIndex(lines []types.Line, match func(types.Line) bool) int {
	for i, line := range slices.Backward(lines) {
		if match(line) {
			return i
		}
	}
	return -1
}
