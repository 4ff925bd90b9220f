package types

import (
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
