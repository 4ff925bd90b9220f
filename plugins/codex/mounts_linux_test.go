package codex

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"crux/internal/sandbox"
	"crux/pkg/types"
	"crux/plugins"
)

func expectEntries(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", folder, got, want)
	}
}

func TestNoCodexRemovesTheMountPointsOfAnother(t *testing.T) {
	_, getenv := newHome(t, nil)
	worktree, temp, cache := t.TempDir(), t.TempDir(), t.TempDir()
	box := &sandbox.Sandbox{Dir: t.TempDir(), Temp: temp, Writable: []string{worktree, temp, cache}}
	cfg := types.AgentConfig{Workdir: worktree, Sandbox: true}
	command, err := Plugin{}.Launch(cfg, plugins.LaunchContext{Dir: t.TempDir(), Getenv: getenv, Sandbox: box})
	if err != nil {
		t.Fatal(err)
	}
	expectEntries(t, cache, ".agents", ".aws", ".codex", ".git")
	expectEntries(t, worktree)
	if got := command.Env["TMPDIR"]; got != temp {
		t.Errorf("patches have the TMPDIR %q, and commands %q", got, temp)
	}

	// Somebody cleans the cache, and the agent runs its next command.
	if err := os.Remove(filepath.Join(cache, ".aws")); err != nil {
		t.Fatal(err)
	}
	Plugin{}.Guard([]byte(`{"hook_event_name": "PreToolUse", "tool_input": {"command": "ls"}}`), box)
	expectEntries(t, cache, ".agents", ".aws", ".codex", ".git")
}
