package claude

import (
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins/internal/screentest"
)

// The screens in this file are made up, for what the mock cannot bring about.

var rule = strings.Repeat("─", 40)

func aboveInput(conversation string) string {
	return conversation + "\n\n" + rule + "\n❯\u00a0\n" + rule + "\n  ⏸ manual mode on\n"
}

func TestLimitMenu(t *testing.T) {
	menu := func(choices ...string) string {
		return "What do you want to do?\n" + strings.Join(choices, "\n") + "\nEnter to confirm · Esc to cancel"
	}
	for name, test := range map[string]struct {
		screen string
		keys   []string
	}{
		"selected":     {menu("❯ 1. Stop and wait for limit to reset", "  2. Switch to extra usage", "  3. Upgrade your plan"), []string{"Enter"}},
		"paid first":   {menu("❯ 1. Switch to extra usage", "  2. Upgrade your plan", "  3. Stop"), []string{"Down", "Down", "Enter"}},
		"two choices":  {menu("  1. Stop and wait for limit to reset", "❯ 2. Upgrade your plan"), []string{"Up", "Enter"}},
		"all paid":     {menu("❯ 1. Switch to extra usage", "  2. Stop saving and upgrade"), nil},
		"greyed":       {menu("  1. Stop", "  2. \x1b[2mReset used\x1b[0m", "❯ 3. Upgrade your plan"), nil},
		"model's own":  {"What do you want to do?\n❯ 1. Stop\n  2. Go on\nEnter to select · Esc to cancel", nil},
		"in a command": {rule + "\n Bash command\n" + menu(" ❯ 1. Stop") + "\n Do you want to proceed?\n ❯ 1. Yes\n\n Esc to cancel · Tab to amend", nil},
	} {
		want := types.StateRateLimited
		if test.keys == nil {
			want = types.StateBlocked
		}
		if obs := read(types.ParseScreen(test.screen)); obs.State != want || obs.Idle || !slices.Equal(obs.WaitKeys, test.keys) {
			t.Errorf("%s: %s, idle %v, keys %q; want %s, %q", name, obs.State, obs.Idle, obs.WaitKeys, want, test.keys)
		}
	}
}

func TestLimitWordings(t *testing.T) {
	for _, text := range []string{
		"You've hit your weekly limit · resets Aug 3, 7am (Europe/Zurich)",
		"You're out of extra usage · resets 1pm (America/Los_Angeles)",
		"5-hour limit reached ∙ resets 1am",
		"Claude Max usage limit reached. Your limit will reset at 12am.",
		"Claude AI usage limit reached|1762952400",
	} {
		screen := aboveInput("❯ go\n  ⎿  " + text)
		if obs := read(types.ParseScreen(screen)); obs.Ending != types.EndLimited || obs.Detail != text {
			t.Errorf("%q is read as %+v", text, obs)
		}
	}
	if wait, limited := New().DetectRateLimit(aboveInput("❯ go\n\n✻ API error · retrying in 18s · attempt 1/10")); !limited || wait.Seconds() != 18 {
		t.Errorf("DetectRateLimit = %v, %v; want 18s", wait, limited)
	}
}

func TestScreensThatAreNotReady(t *testing.T) {
	sessions := rule + "\n❯\u00a0describe a task for a new session\n" + rule + "\n"
	for name, test := range map[string]struct {
		screen, title string
		want          types.State
	}{
		"shell":             {"$ claude\nbash: claude: command not found\n❯ ", "", types.StateUnknown},
		"half a box":        {"● Done.\n\n" + rule + "\n❯\u00a0", "", types.StateUnknown},
		"after exit":        {aboveInput("● Done.") + "Resume this session with:\nclaude --resume 1", "", types.StateUnknown},
		"quoted box":        {"● Like so:\n  " + rule + "\n  ❯\u00a0\n  " + rule, "", types.StateUnknown},
		"sessions by title": {sessions, "1 awaiting input · claude agents", types.StateBlocked},
		"sessions by hint":  {sessions + "  enter to return · space to reply", "", types.StateBlocked},
		"spinning title":    {aboveInput("● Row 1"), "◐ Claude Code", types.StateBusy},
		"macOS bullet":      {aboveInput("❯ go\n\n⏺ API Error: 400 no"), "", types.StateError},
	} {
		screen := types.ParseScreen(test.screen)
		screen.Title = test.title
		if obs := read(screen); obs.State != test.want {
			t.Errorf("%s: %s by rule %s; want %s", name, obs.State, obs.Rule, test.want)
		}
	}
}

func TestDetailJoinsABrokenWord(t *testing.T) {
	screen := aboveInput("❯ go\n\n● API Error: 400 see\n  https://example.com/a/very/long/path/t\n  o/the/page for more")
	want := "API Error: 400 see https://example.com/a/very/long/path/to/the/page for more"
	if detail, _ := New().DetectError(screen); detail != want {
		t.Errorf("detail %q; want %q", detail, want)
	}
}

// A pane can be read at any moment of a redraw.
func TestPartsOfScreensAreNeverAnswered(t *testing.T) {
	for _, name := range []string{"blocked/plain-permission", "blocked/mimic-question", "blocked/light-question", "ready/mimic-menu"} {
		lines := types.ParseScreen(screentest.Capture(t, name)).Lines
		for from := range lines {
			for to := from; to <= len(lines); to++ {
				obs := read(types.Screen{Lines: lines[from:to]})
				if obs.WaitKeys != nil || (obs.Idle && strings.HasPrefix(name, "blocked")) {
					t.Fatalf("rows %d to %d of %s are read as %+v", from, to, name, obs)
				}
			}
		}
	}
}
