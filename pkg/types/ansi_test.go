package types

import (
	"testing"
)

func TestParseScreenText(t *testing.T) {
	for capture, want := range map[string]string{
		"":                          "",
		"a  \r\n\n  日本🙂\n":          "a  \n\n  日本🙂",
		"\x1b[1;31ma\x1b[0m\x1b[Kb": "ab",
		"\x1b]8;;file:///x\x1b\\link\x1b]8;;\x1b\\ \x1b]0;title\a!": "link !",
		"\x0eqq\x0f":     "qq",
		"a\x1b(B\x1b[mb": "ab", // what tput sgr0 prints
		"cut short\x1b":  "cut short",
	} {
		if got := ParseScreen(capture).Text(); got != want {
			t.Errorf("%q = %q, want %q", capture, got, want)
		}
	}
}

func TestParseScreenStyles(t *testing.T) {
	for codes, want := range map[string]Style{
		"1;2;7":           {Bold: true, Dim: true, Reverse: true},
		"1;2;7;22;27":     {},
		"1;31;0":          {},
		"1;;2":            {Dim: true},
		"31;42":           {Foreground: "1", Background: "2"},
		"91;107":          {Foreground: "9", Background: "15"},
		"31;42;39;49":     {},
		"38;5;220;1":      {Foreground: "220", Bold: true},
		"48;2;1;2;255":    {Background: "#0102ff"},
		"58;2;1;2;7;4:3":  {},
		"38;5":            {},
		"3;4;9;53;999999": {},
	} {
		// A style lasts across lines.
		if got := ParseScreen("\x1b[" + codes + "m\nx").Lines[1].Spans[0].Style; got != want {
			t.Errorf("%s = %+v, want %+v", codes, got, want)
		}
	}
}
