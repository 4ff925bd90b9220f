package codex

import (
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins/internal/screentest"
)

// These screens last too briefly to be captured.
func TestBriefScreens(t *testing.T) {
	const input, footer = "\n\n› Ask Codex to do anything\n\n", "  big default · /shop\n  ? for shortcuts"
	const retry = "• Reconnecting... 1/5 (4s • esc to interrupt)\n  └ "
	for _, test := range []struct {
		text, title string
		want        types.State
	}{
		{input + "  ? for shortcuts", "host", types.StateStarting},
		{"\n\n› typed early", "host", types.StateStarting},
		{input + footer, "codex | Ready", types.StateStarting},
		{input + footer, "codex | Ready | " + session, types.StateReady},
		{input + footer, "codex | Thinking | " + session, types.StateBusy},
		{input + footer, "[ ! ] Action Required | shop", types.StateBlocked},
		{retry + "unexpected status 502" + input + footer, "⠋ shop", types.StateBusy},
		{retry + "Rate limit reached for big" + input + footer, "⠋ shop", types.StateRateLimited},
		{"$ codex\nerror: unexpected argument\n$", "host", types.StateUnknown},
	} {
		screen := types.ParseScreen(test.text)
		screen.Title = test.title
		if obs := read(screen); obs.State != test.want || obs.Idle != (test.want == types.StateReady) {
			t.Errorf("%s\n%s\ngot %+v", test.title, test.text, obs)
		}
	}
}

func TestReplyOutOfView(t *testing.T) {
	reply, err := New().ParseOutput(screentest.Capture(t, "ready/views-long"))
	if err != nil || !reply.Cut || !strings.HasPrefix(reply.Text, "Row ") || !strings.HasSuffix(reply.Text, "60 of 60 in a long reply.") {
		t.Errorf("got %+v, %v", reply, err)
	}
	if reply, err := New().ParseOutput(screentest.Capture(t, "ready/views-scrolled")); err == nil {
		t.Errorf("a scrolled pane gave %+v", reply)
	}
}

func TestTheArrowOfAScrolledDraftIsNoText(t *testing.T) {
	screen := types.ParseScreen("\n\n› two        ↑\n  three\n\n  big default · /shop")
	screen.Title = "codex | Ready | " + session
	if obs := read(screen); obs.Input != "two\nthree" {
		t.Errorf("%+v", obs)
	}
}

func TestAChoiceThatIsNotReversedIsNoInput(t *testing.T) {
	screen := types.ParseScreen("  Hooks need review\n\n\x1b[1m› 1. Review hooks\x1b[0m\n  2. Trust all and continue\n\n  enter confirm · esc skip\n\n")
	screen.Cursor, screen.Width = &types.Cursor{X: 1, Y: 6}, 80
	if obs := read(screen); obs.State != types.StateBlocked {
		t.Errorf("%+v", obs)
	}
}
