// Package splice changes one part of a JSON or TOML text, and keeps the comments,
// indentation and line ends around it. It parses nothing: callers pass byte offsets.
// This file has the helpers for lines, and list.go those for items between commas.
package splice

import "strings"

// Span is a range of bytes in a text.
type Span struct{ Start, End int }

// Replace returns the text with the span replaced.
func (s Span) Replace(text, with string) string { return text[:s.Start] + with + text[s.End:] }

// Insert returns the text with added put in at an offset.
func Insert(text string, at int, added string) string { return text[:at] + added + text[at:] }

// Newline returns the line end that the text's first line uses.
func Newline(text string) string {
	if line, _, found := strings.Cut(text, "\n"); found && strings.HasSuffix(line, "\r") {
		return "\r\n"
	}
	return "\n"
}

// AddLines puts lines after the line that ends at an offset. They get that line's
// line end, since a file may mix the two kinds.
func AddLines(text string, at int, lines string) string {
	end := Newline(text)
	if at < len(text) {
		end = Newline(text[at:])
	}
	return Insert(text, at, end+strings.NewReplacer("\r\n", end, "\n", end).Replace(lines))
}

// LineStart returns the start of the line that holds an offset.
func LineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// LineEnd returns where the line's \n or \r\n starts, or else the end of the text.
func LineEnd(text string, at int) int {
	line, _, _ := strings.Cut(text[at:], "\n")
	return at + len(strings.TrimSuffix(line, "\r"))
}

// NextLine returns the start of the next line, or else the end of the text.
func NextLine(text string, at int) int {
	_, rest, _ := strings.Cut(text[at:], "\n")
	return len(text) - len(rest)
}

// IndentAt returns the indentation of the line that holds an offset.
func IndentAt(text string, at int) string {
	line := text[LineStart(text, at):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// StartsLine reports whether only white space precedes an offset on its line.
func StartsLine(text string, at int) bool { return IsBlank(text[LineStart(text, at):at]) }

// IsBlank reports whether a text is empty or all white space.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }
