package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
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
