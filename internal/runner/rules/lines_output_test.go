package rules

import (
	"strings"
	"testing"
)

func TestAnEchoThatOutlastsTheEnterIsNoReply(t *testing.T) {
	ms, rows := strings.Repeat("m", 300), strings.Repeat("row\n", 100)
	for _, c := range []struct{ name, message, shown, text, want string }{
		{"within a line", ms + ms, ms, ms + "\ngot it", "got it"},
		{"between lines", rows + rows + "end", rows, "\n" + rows + "end\ngot it", "got it"},
		{"a reply that repeats a whole echo", rows, rows, "\nrow\nrow", "\nrow\nrow"},
		{"a reply that repeats a folded paste", "hi", "[pasted]", "\nhi", "\nhi"},
		{"output on the echo's line", "hi", "hi", "hi there", "hi there"},
	} {
		if got := withoutLateEcho(c.text, position{Text: ">"}, position{Text: ">" + stripSpace(c.shown)}, c.message); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
