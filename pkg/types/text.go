package types

import (
	"fmt"
	"strings"
	"unicode"
)

// Printable drops the control characters, other than line feed and tab, with
// which text could act on a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Visible spells out, as <U+202E>, each character that a person would not see for what it is:
// one that acts on a terminal, reorders a line, has no width, or only looks like a space.
// It is for a request, which has to read as it runs. Line feed and tab stay.
func Visible(text string) string {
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
	return !unicode.IsPrint(r) || r == brailleBlank || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// ShellWord quotes a name for a command that the user is told to type.
func ShellWord(name string) string {
	if strings.ContainsAny(name, " \t'\"#$&;|<>()*?![]{}\\`~") {
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return name
}

// Truncate keeps so many bytes at most, and ends in an ellipsis if there were more.
func Truncate(text string, length int) string { return TruncateWith(text, length, "…") }

// TruncateWith is Text with another mark than the ellipsis.
func TruncateWith(text string, length int, mark string) string {
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[:length], "") + mark
}

func IsBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.IsControl(r) })
}
