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

// ShellWord quotes a name for a command that the user is told to type.
func ShellWord(name string) string {
	if strings.ContainsAny(name, " \t'\"#$&;|<>()*?![]{}\\`~") {
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return name
}
