package types

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzParseScreen(f *testing.F) {
	for _, seed := range []string{"a\x1b[1mb\x1b[mc", "\x1b[38;2", "\x1b]8;;open", "\xff\x1b\x1b[\n", "a\r\n\x0eq\x0f\n\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, capture string) {
		screen := ParseScreen(capture + "\n")
		if rows := strings.Count(capture, "\n") + 1; len(screen.Lines) != rows {
			t.Fatalf("%d rows became %d lines, so the cursor is on another", rows, len(screen.Lines))
		}
		for _, line := range screen.Lines {
			var joined strings.Builder
			for _, span := range line.Spans {
				joined.WriteString(span.Text)
			}
			if joined.String() != line.Text || strings.ContainsAny(line.Text, "\x1b\x0e\x0f\n") {
				t.Errorf("text %q, spans %q", line.Text, joined.String())
			}
		}
		if styled := ParseScreen("\x1b[1;38;5;220m" + capture + "\n"); styled.Text() != screen.Text() {
			t.Errorf("a style turns %q into %q", screen.Text(), styled.Text())
		}
	})
}

func FuzzPrintable(f *testing.F) {
	for _, seed := range []string{"a\tb\n日本", "\x1b[201~\r", "\xc2\x1b\x9b", "\u009b2J\x7f"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		acts := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		got := StripControls(text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, acts) {
			t.Errorf("%q can act on a terminal", got)
		}
		if utf8.ValidString(text) && !strings.ContainsFunc(text, acts) && got != text {
			t.Errorf("harmless text became %q", got)
		}
	})
}
