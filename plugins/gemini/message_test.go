package gemini

import (
	"strings"
	"testing"

	"crux/pkg/types"
)

func TestFormatMessage(t *testing.T) {
	for _, c := range []struct{ from, text, want string }{
		{types.User, "see @a.txt", "see @a.txt "},
		{"b", "see x@a.txt,@b and @ 5", `see x\@a.txt,\@b and @ 5 `},
		{types.User, `ends in \`, `ends in \ `},
	} {
		sender, got, _ := strings.Cut(New().FormatMessage(types.Message{ID: "m1", From: c.from, Text: c.text}), "\n")
		if got != c.want || !strings.HasPrefix(sender, "[crux] Message m1") {
			t.Errorf("%q became %q, %q", c.text, sender, got)
		}
	}
}
