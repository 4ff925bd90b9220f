package pluginloader

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/generic"
	"crux/pkg/types"
	"crux/plugins"
)

// minimalAdapter is an adapter with nothing but the methods of AgentPlugin.
type minimalAdapter struct{ prompt string }

func (minimalAdapter) Name() string                           { return "Nine" }
func (minimalAdapter) FormatMessage(msg types.Message) string { return msg.Text }
func (minimalAdapter) Capabilities() []types.Capability       { return nil }
func (n minimalAdapter) DetectReady(pane string) bool         { return strings.HasSuffix(pane, n.prompt) }
func (minimalAdapter) DetectBusy(pane string) bool            { return strings.Contains(pane, "working") }
func (minimalAdapter) DetectError(pane string) (string, bool) {
	return "broken", strings.Contains(pane, "oops")
}

func (minimalAdapter) LaunchCmd(cfg types.AgentConfig) (string, []string, error) {
	return "nine", []string{cfg.Model}, nil
}

func (minimalAdapter) DetectRateLimit(pane string) (time.Duration, bool) {
	return time.Minute, strings.Contains(pane, "slow down")
}

func (minimalAdapter) ParseOutput(pane string) (types.AgentOutput, error) {
	if pane == "garbled" {
		return types.AgentOutput{}, errors.New("no marker")
	}
	return types.AgentOutput{Text: strings.ToUpper(pane)}, nil
}

func TestAPlainAdapterReadsScreens(t *testing.T) {
	for _, c := range []struct {
		prompt, capture string
		cursor          *types.Cursor
		state           types.State
		idle            bool
	}{
		{"> ", "hello\n\x1b[1m>\x1b[0m\n\n", &types.Cursor{X: 2, Y: 1}, "ready", true},
		{"> ", ">      \n", &types.Cursor{X: 2}, "ready", true},
		{"> ", "> \n", nil, "ready", true},
		{"> ", ">\n", nil, "ready", true},
		{">", ">\n", nil, "ready", true},
		{">", ">\n", &types.Cursor{X: 2}, "ready", true},
		{"> ", "你>\n", &types.Cursor{X: 4}, "ready", true},
		{"> ", "你>\n", &types.Cursor{X: 3}, "unknown", false},
		{"> ", ">\n\n", &types.Cursor{Y: 1}, "unknown", false},
		{"> ", "> draft\n", &types.Cursor{X: 7}, "unknown", false},
		{"> ", "", nil, "unknown", false},
		{">", "oops\nworking\n>", nil, "busy", false},
		{">", "oops\n>", nil, "error", true},
		{">", "oops, slow down\n>", nil, "rate_limited", true},
		{">", "slow down", nil, "rate_limited", false},
	} {
		screen := types.ParseScreen(c.capture)
		screen.Cursor = c.cursor
		if obs := withDefaults(minimalAdapter{c.prompt}).Read(screen); obs.State != c.state || obs.Idle != c.idle {
			t.Errorf("prompt %q on %q, cursor %v: %s, idle %v; want %s, %v", c.prompt, c.capture, c.cursor, obs.State, obs.Idle, c.state, c.idle)
		}
	}
}

func TestAPlainAdapterJudgesTurns(t *testing.T) {
	for output, want := range map[string]plugins.Outcome{
		"fine":            {Ending: types.EndAnswered, Reply: "FINE"},
		"oops":            {Ending: types.EndFailed, Reply: "OOPS", Error: "broken"},
		"oops\nslow down": {Ending: types.EndLimited, Reply: "OOPS\nSLOW DOWN", Error: "slow down", Wait: time.Minute},
		"garbled":         {Ending: types.EndFailed, Reply: "garbled", Error: "cannot read the reply: no marker"},
	} {
		if got := withDefaults(minimalAdapter{}).Judge(output); got != want {
			t.Errorf("%q = %+v, want %+v", output, got, want)
		}
	}
}

func TestAPlainAdapterGetsDefaults(t *testing.T) {
	p := withDefaults(minimalAdapter{})
	if command, err := p.Launch(types.AgentConfig{Model: "big"}, plugins.LaunchContext{}); err != nil || command.Path != "nine" || !slices.Equal(command.Args, []string{"big"}) {
		t.Errorf("launch = %+v, %v", command, err)
	}
	if traits := p.Traits; traits.FullScreen || traits.Settle != 25*time.Millisecond || traits.Backoff != 30*time.Second ||
		!slices.Equal(traits.InterruptKeys, []string{"C-c"}) || !slices.Equal(traits.ClearKeys, []string{"C-u"}) {
		t.Errorf("traits = %+v", traits)
	}
	_, hooked := p.ReadHook([]byte("{}"))
	_, recorded := p.TurnSince("session", time.Time{}, nil)
	if hooked || recorded || p.Advise(types.AgentConfig{}, nil) != nil {
		t.Error("it claims hooks, a transcript or advice")
	}
}

func TestLoad(t *testing.T) {
	specs := map[string]generic.Spec{
		"My.Tool": {Binary: "tool", Patterns: generic.Patterns{ReadyPattern: "^> $", Settle: time.Second}},
		"bad":     {Binary: "tool", Patterns: generic.Patterns{ReadyPattern: "("}},
	}
	if p, err := Load("My.Tool", specs); err != nil || p.Traits.Settle != time.Second || !p.Read(types.ParseScreen("> hi")).Draft {
		t.Errorf("a regex plugin lost its own traits or reader: %v", err)
	}
	if p, err := Load("Claude", specs); err != nil || !p.Traits.FullScreen {
		t.Errorf("an adapter in another letter case: %v", err)
	}
	for name, want := range map[string]string{"bad": "plugin bad: ready_pattern", "other": "My.Tool"} {
		if _, err := Load(name, specs); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q in it", name, err, want)
		}
	}
}
