package gemini

import (
	"strings"
	"testing"

	"crux/pkg/types"
)

// These frames pass too quickly to be captured.
func TestStartUpIsNotIdle(t *testing.T) {
	const queue = "Tips\n\nℹ Initializing... Prompts will be queued.\n\n⚠  WARNING: hooks\n"
	for _, c := range []struct {
		above, counts, title string
		want                 types.State
	}{
		{"⚠  Warning: colours\n", "", "", types.StateStarting},
		{"", "1 MCP server", "", types.StateStarting},
		{"", "1 GEMINI.md file · 1 MCP server", "", types.StateReady}, // the banner can be switched off
		{"", "1 GEMINI.md file · 1 MCP server", "◇  Ready (crux)", types.StateStarting},
		{queue, "1 GEMINI.md file", "", types.StateBusy},
		{queue + "\n > hi\n\n✦ hello\n", "1 GEMINI.md file", "", types.StateReady},
	} {
		screen := c.above + "\n\n" + strings.Repeat("─", 60) + "\n YOLO Ctrl+Y    " + c.counts + "\n\n *   Type your message\n\n workspace\n\n\n\n"
		shown := types.ParseScreen(screen)
		shown.Title = c.title
		if obs := read(shown); obs.State != c.want || obs.Idle != (c.want == types.StateReady) {
			t.Errorf("%s by rule %s; want %s for:\n%s", obs.State, obs.Rule, c.want, screen)
		}
	}
}
