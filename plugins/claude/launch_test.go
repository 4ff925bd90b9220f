package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/plugins/internal/kit"

	"github.com/google/uuid"

	"crux/pkg/types"
	"crux/plugins"
)

// What these launches do to the real agent is tested in e2e/capture.

// withTranscript returns an environment in which the session "old" has these lines.
func withTranscript(t *testing.T, lines ...string) func(string) string {
	dir := t.TempDir()
	project := filepath.Join(dir, "projects", "-shop")
	if err := os.MkdirAll(project, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(project, "old.jsonl"), []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return func(name string) string { return map[string]string{"CLAUDE_CONFIG_DIR": dir}[name] }
}

func TestLaunchChoosesTheSession(t *testing.T) {
	getenv := withTranscript(t, "broken", `{"type": "user"}`)
	for _, test := range []struct {
		previous, args, flag, session string
	}{
		{"", "", "--session-id", "new"},
		{"gone", "", "--session-id", "new"},
		{"old", "", "--resume", "old"},
		{"", "--session-id mine", "--session-id", "mine"},
		{"", "--session-id=old", "--resume", "old"},
		{"old", "--continue", "", ""},
		{"old", "-- --continue", "--resume", "old"},
	} {
		command, err := New().Launch(types.AgentConfig{Args: strings.Fields(test.args)},
			plugins.LaunchContext{Dir: t.TempDir(), Session: test.previous, Getenv: getenv})
		if err != nil {
			t.Fatal(err)
		}
		if test.session == "new" && len(command.Session) == len(uuid.NewString()) {
			test.session = command.Session
		}
		for _, flag := range []string{"--session-id", "--resume"} {
			want := map[string]string{test.flag: test.session}[flag]
			if got, _ := kit.CutFlag(command.Args, flag); got != want || command.Session != test.session {
				t.Errorf("%+v: session %q, arguments %q", test, command.Session, command.Args)
			}
		}
	}
}

func TestLaunchLeavesATranscriptWithNoConversation(t *testing.T) {
	for _, content := range []string{"", "\x00broken", `{"type": "mode"}`} {
		command, err := New().Launch(types.AgentConfig{Args: []string{"--session-id", "old"}},
			plugins.LaunchContext{Dir: t.TempDir(), Session: "old", Getenv: withTranscript(t, content)})
		if id, _ := kit.CutFlag(command.Args, "--session-id"); err != nil || id == "old" || id == "" || id != command.Session {
			t.Errorf("%q: session %q, arguments %q, error %v", content, command.Session, command.Args, err)
		}
	}
}

func TestLaunchCmd(t *testing.T) {
	path, args, err := New().LaunchCmd(types.AgentConfig{
		Permission: types.PermissionElevated, Model: "opus", Instructions: "Lead.",
		Args: []string{"--append-system-prompt=Be brief.", "--settings", "{}", "hello"},
	})
	want := []string{
		"--permission-mode", "acceptEdits", "--allowedTools=Bash", "--model", "opus",
		"--append-system-prompt", "Lead.\n\nBe brief.", "--settings", "{}", "hello",
	}
	if path != "claude" || !slices.Equal(args, want) || err != nil {
		t.Errorf("LaunchCmd = %s %q, %v", path, args, err)
	}
}

func TestLaunchRefuses(t *testing.T) {
	for words, cfg := range map[string]types.AgentConfig{
		"--settings in args": {Args: []string{"--settings", "{broken"}},
		"missing.md":         {Args: []string{"--append-system-prompt-file", "missing.md"}},
		"unknown permission": {Permission: "godlike"},
	} {
		if _, err := New().Launch(cfg, plugins.LaunchContext{Dir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%+v: error %v; want %q in it", cfg, err, words)
		}
	}
}

func TestAutonomousIsRefusedOnlyAsRoot(t *testing.T) {
	cfg, getenv := types.AgentConfig{Permission: types.PermissionAutonomous}, withTranscript(t)
	_, err := New().Launch(cfg, plugins.LaunchContext{Dir: t.TempDir(), Getenv: getenv})
	advice, root := New().Advise(cfg, getenv), os.Getuid() == 0
	if (err != nil) != root || (len(advice) == 1) != root {
		t.Errorf("as root (%v): error %v, advice %q", root, err, advice)
	}
}

func TestAdviseOnAnAPIKey(t *testing.T) {
	advice := New().Advise(types.AgentConfig{}, func(name string) string { return map[string]string{"ANTHROPIC_API_KEY": "sk-secret"}[name] })
	if len(advice) != 1 || !strings.Contains(advice[0], "{ANTHROPIC_API_KEY: null}") || strings.Contains(advice[0], "sk-secret") {
		t.Errorf("advice %q", advice)
	}
}

func TestCheck(t *testing.T) {
	for words, cfg := range map[string]types.AgentConfig{
		"":                 {Allow: []string{"npm test"}},
		"permission mode":  {Args: []string{"--permission-mode=auto"}},
		"it can write":     {Permission: types.PermissionReadonly, Allow: []string{"npm test"}},
		"compound command": {Allow: []string{"make && make test"}},
	} {
		if got := strings.Join(New().Check(cfg), "\n"); !strings.Contains(got, words) || (got == "") != (words == "") {
			t.Errorf("%+v: warnings %q; want %q", cfg, got, words)
		}
	}
}

func TestLaunchWithoutHooks(t *testing.T) {
	command, err := New().Launch(types.AgentConfig{Args: []string{"--settings", `{"permissions": {"allow": ["Read"]}}`}},
		plugins.LaunchContext{Dir: t.TempDir(), Tools: []string{"crux", "mcp"}})
	if err != nil {
		t.Fatal(err)
	}
	got, err := settingsFromArgs(types.AgentConfig{Args: command.Args})
	if err != nil || got["hooks"] != nil || !slices.Equal(got.section("permissions").list("allow"), []any{"Read", "mcp__crux"}) {
		t.Errorf("settings %v, %v", got, err)
	}
}

func TestReadHookIgnoresOthersEvents(t *testing.T) {
	for _, payload := range []string{
		`{"hook_event_name": "StopFailure", "agent_id": "a1", "error": "rate_limit"}`,
		`{"hook_event_name": "SubagentStop"}`,
		`{"hook_event_name": "Sto`,
	} {
		if signal, ok := New().ReadHook([]byte(payload)); ok {
			t.Errorf("%s is read as %+v", payload, signal)
		}
	}
}

func TestTurnSince(t *testing.T) {
	const (
		earlier = `{"type": "user", "timestamp": "2026-01-01T09:00:00Z", "message": {"content": "before"}}`
		prompt  = `{"type": "user", "timestamp": "2026-01-01T10:00:00Z", "message": {"content": "go"}}`
		command = `{"type": "user", "timestamp": "2026-01-01T10:00:00Z", "message": {"content": "<command-name>/model</command-name>"}}`
	)
	says := func(text string) string {
		return `{"type": "assistant", "message": {"id": "1", "stop_reason": "end_turn", "content": [{"type": "text", "text": "` + text + `"}]}}`
	}
	hook := func(kind string, kept bool) string {
		return fmt.Sprintf(`{"type": "system", "timestamp": "2026-01-01T10:00:00Z", "promptSubmitEnding": {"ending": {"kind": %q, "reason": "No."}, "promptKept": %t}}`, kind, kept)
	}
	const refusal = "a UserPromptSubmit hook blocked the message: No."
	answer := func(reply string) plugins.Outcome { return plugins.Outcome{Ending: types.EndAnswered, Reply: reply} }
	for name, test := range map[string]struct {
		lines []string
		want  plugins.Outcome
	}{
		"only an older turn":  {[]string{earlier, says("old")}, plugins.Outcome{}},
		"the first of two":    {[]string{earlier, says("old"), command, prompt, says("a"), prompt, says("b")}, answer("a")},
		"several blocks":      {[]string{prompt, says("a"), says("b")}, answer("a\nb")},
		"half a line":         {[]string{prompt, says("a")[:60]}, plugins.Outcome{}},
		"a subagent's answer": {[]string{prompt, `{"isSidechain": true, ` + says("a")[1:]}, plugins.Outcome{}},
		"blocked by a hook":   {[]string{earlier, says("old"), hook("blocked_by_hook", false)}, plugins.Outcome{Ending: types.EndFailed, Error: refusal, Forgotten: true}},
		"stopped by a hook":   {[]string{prompt, hook("stopped_by_hook", true)}, plugins.Outcome{Ending: types.EndFailed, Error: refusal}},
		"another's blocked":   {[]string{prompt, says("a"), hook("blocked_by_hook", false)}, answer("a")},
		"taken back":          {[]string{prompt, prompt, says("b")}, plugins.Outcome{Ending: types.EndInterrupted}},
	} {
		got, ended := New().TurnSince("old", time.Date(2026, 1, 1, 10, 0, 0, 500, time.UTC), withTranscript(t, test.lines...))
		if got != test.want || ended != (test.want.Ending != "") {
			t.Errorf("%s: %+v, %v; want %+v", name, got, ended, test.want)
		}
	}
}
