package types

import (
	"fmt"
	"strings"
	"unicode"
)

// StripControls removes the control characters with which text could act on a terminal.
// Line feed and tab stay.
func StripControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// EscapeHidden spells out, as in <U+202E>, each character that could mislead a reader: one that acts
// on a terminal, reorders a line, has no width, or only looks like a space. Line feed and tab stay.
// It is for permission requests, where a person must see exactly what would run.
func EscapeHidden(text string) string {
	if !strings.ContainsFunc(text, isHidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isHidden(r) {
			fmt.Fprintf(&out, "<%U>", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isHidden(r rune) bool {
	const brailleBlank = '\u2800'
	if r <= unicode.MaxASCII {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return !unicode.IsPrint(r) || r == brailleBlank ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// ShellWord quotes a name for a command that the user is told to type.
func ShellWord(name string) string {
	if strings.ContainsAny(name, " \t'\"#$&;|<>()*?![]{}\\`~") {
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return name
}

// Truncate shortens text to at most length bytes, and appends an ellipsis if it did.
func Truncate(text string, length int) string { return TruncateWith(text, length, "…") }

// TruncateWith is Truncate with another mark in place of the ellipsis.
func TruncateWith(text string, length int, mark string) string {
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[:length], "") + mark
}

// IsBlank reports whether text has only white space and control characters.
func IsBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.IsControl(r) })
}

// Count returns a number with a noun, such as "1 task" or "2 tasks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
