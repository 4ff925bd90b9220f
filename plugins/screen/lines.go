// Package screen parses the structure of a full-screen program's display: its input box
// (input.go), borders and frames (border.go), side panels (panel.go), menus (menu.go) and
// wrapped text (wrap.go). Start with lines.go, which has the helpers for single lines.
//
// The package knows no particular agent. Nothing in it depends on letter case, or on the style
// of a border.
package screen

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"crux/pkg/types"
)

// Pattern is a regular expression for text on a screen, which ignores letter case.
// It compiles on first use, so that commands which read no screen start fast.
type Pattern func() *regexp.Regexp

// NewPattern returns the pattern for an expression, which must be valid.
func NewPattern(expression string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

// Match reports whether the pattern is found in the text.
func (p Pattern) Match(text string) bool { return p().MatchString(text) }

// MatchLine reports whether the pattern is found in the line.
func (p Pattern) MatchLine(line types.Line) bool { return p.Match(line.Text) }

// HasPrefix is strings.HasPrefix in any letter case.
func HasPrefix(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// Contains is strings.Contains in any letter case.
func Contains(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// IsBlank reports whether the line has only white space.
func IsBlank(line types.Line) bool { return strings.TrimSpace(line.Text) == "" }

// Indent counts the spaces that start a line.
func Indent(line types.Line) int { return len(line.Text) - len(strings.TrimLeft(line.Text, " ")) }

// IsAtMargin reports whether the line starts in the first two columns. Agents draw their own
// marks there and indent everything else, so a reply or a draft cannot imitate such a line.
func IsAtMargin(line types.Line) bool { return !strings.HasPrefix(line.Text, "  ") && !IsBlank(line) }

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

// HasColor reports whether any text has a colour. None has in a plain-text capture, or for an
// agent that runs with NO_COLOR.
func HasColor(lines []types.Line) bool {
	return HasStyle(lines, func(style types.Style) bool { return style.Foreground != "" })
}

// HasStyle reports whether any text is drawn in a style that matches.
func HasStyle(lines []types.Line, match func(types.Style) bool) bool {
	return slices.ContainsFunc(lines, func(line types.Line) bool {
		return slices.ContainsFunc(line.Spans, func(span types.Span) bool { return match(span.Style) })
	})
}

// Slice returns the part of a line between two byte offsets, with its styles.
func Slice(line types.Line, from, to int) types.Line {
	part := types.Line{Text: line.Text[from:to]}
	for _, span := range line.Spans {
		length := len(span.Text)
		start := max(from, 0)
		end := min(to, length)
		if start < end {
			part.Spans = append(part.Spans, types.Span{Text: span.Text[start:end], Style: span.Style})
		}
		from -= length
		to -= length
	}
	return part
}

// Texts returns the lines that are not blank, without their trailing spaces.
func Texts(lines ...types.Line) []string {
	var rows []string
	for _, line := range lines {
		if !IsBlank(line) {
			rows = append(rows, strings.TrimRightFunc(line.Text, unicode.IsSpace))
		}
	}
	return rows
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

// TrimEnd drops the blank lines at the end.
func TrimEnd(lines []types.Line) []types.Line {
	return lines[:LastIndex(lines, func(line types.Line) bool { return !IsBlank(line) })+1]
}

// FirstParagraph returns the lines down to the first blank one.
func FirstParagraph(lines []types.Line) []types.Line {
	if end := slices.IndexFunc(lines, IsBlank); end >= 0 {
		return lines[:end]
	}
	return lines
}

// LastParagraph splits off the last run of lines that are not blank.
func LastParagraph(lines []types.Line) (before, paragraph []types.Line) {
	lines = TrimEnd(lines)
	start := LastIndex(lines, IsBlank) + 1
	return lines[:start], lines[start:]
}
