package claude

import (
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins/internal/screentest"
)

func TestFormatMessage(t *testing.T) {
	for _, test := range []struct {
		from, text, sender, body string
		noted                    bool
	}{
		{types.User, "/clear @a.go", "from the user", "/clear @a.go ", false},
		{"lead", "mail a@b.c, 3 @ 4", `teammate "lead"`, "mail a@b.c, 3 @ 4 ", false},
		{"lead", "@a @b\n@c。@d \\@e", `teammate "lead"`, "\\@a \\@b\n\\@c。\\@d \\\\@e ", true},
	} {
		first, body, _ := strings.Cut(New().FormatMessage(types.Message{ID: "m7", From: test.from, Text: test.text}), "\n")
		if !strings.Contains(first, "m7") || !strings.Contains(first, test.sender) || strings.Contains(first, "backslash") != test.noted || body != test.body {
			t.Errorf("%q from %s became %q and %q", test.text, test.from, first, body)
		}
	}
	if got := New().FormatMessage(types.Message{From: types.User, Text: "/clear", Raw: true}); got != "/clear" {
		t.Errorf("a raw message became %q", got)
	}
}

func TestParseOutput(t *testing.T) {
	const done = "\n\n✻ Baked for 2s · done 9:00 AM"
	for name, test := range map[string]struct {
		screen string
		want   types.AgentOutput
	}{
		"whole":      {"❯ go\n\n● One.\n\n    two" + done, types.AgentOutput{Text: "One.\n\n  two"}},
		"after tool": {"❯ go\n\n● First.\n\n● Write(a)\n  ⎿  Wrote 1 line\n\n● Last." + done, types.AgentOutput{Text: "Last."}},
		"cut":        {"  row 8\n  row 9" + done, types.AgentOutput{Text: "row 8\nrow 9", Cut: true}},
		"none":       {"● Old." + done + "\n\n❯ go" + done, types.AgentOutput{}},
	} {
		if got, err := New().ParseOutput(aboveInput(test.screen)); err != nil || got != test.want {
			t.Errorf("%s: %+v, %v; want %+v", name, got, err, test.want)
		}
	}
	for _, name := range []string{"ready/plain-fresh", "ready/tiny-fresh", "ready/views-scrolled"} {
		if got, err := New().ParseOutput(screentest.Capture(t, name)); err == nil {
			t.Errorf("%s has the reply %+v", name, got)
		}
	}
}
