package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/fileutil"
)

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// start does what a supervisor does, and returns the state's folder.
func start(t *testing.T, p Project, idle bool) string {
	t.Helper()
	lock, err := p.Lock()
	must(t, err)
	defer lock.Close()
	must(t, lock.Start(func() bool { return idle }))
	must(t, lock.Check())
	runtime := p.Runtime()
	t.Cleanup(func() { must(t, os.RemoveAll(runtime)) })
	return p.State()
}

func TestEachProjectOfARepositoryHasItsOwnState(t *testing.T) {
	base := t.TempDir()
	shell(t, base, `git init shop; cd shop; git -c user.name=a -c user.email=a@example.com commit --allow-empty -m Start
		git worktree add ../linked; mkdir -p api/.crux web/.crux ../plain`)
	for folder, want := range map[string]string{
		"shop":     "shop/.git/crux-state",
		"shop/api": "shop/.git/crux-state-" + Key("api"),
		"shop/web": "shop/.git/crux-state-" + Key("web"),
		"linked":   "shop/.git/worktrees/linked/crux-state",
		"plain":    "plain/.crux/state",
	} {
		if got := start(t, Project(filepath.Join(base, folder)), true); !strings.HasSuffix(got, "/"+want) {
			t.Errorf("the state of %s is in %s, want %s", folder, got, want)
		}
	}
}

func TestAProjectRenamedInItsCheckoutKeepsItsState(t *testing.T) {
	base := t.TempDir()
	shell(t, base, "git init; mkdir -p api/.crux")
	before, after := Project(filepath.Join(base, "api")), Project(filepath.Join(base, "server"))
	must(t, os.WriteFile(filepath.Join(start(t, before, true), "history"), nil, 0o600))
	id := before.ID()
	shell(t, base, "mv api server")
	for _, idle := range []bool{false, true} {
		state := start(t, after, idle)
		if !fileutil.Exists(filepath.Join(state, "history")) || (after.ID() == id) == idle {
			t.Errorf("idle %v: the state is in %s, and the id has gone from %s to %s", idle, state, id, after.ID())
		}
	}
}

func TestStateMovesToAGitFolderOnAnotherDisk(t *testing.T) {
	elsewhere, err := os.MkdirTemp("/dev/shm", "crux-test")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("there is no second file system: ", err)
	}
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(elsewhere)) })
	p := Project(t.TempDir())
	shell(t, string(p), "mkdir -p .crux/state/agents; echo kept >.crux/state/agents/journal; git init --separate-git-dir "+elsewhere)
	// A crash has cut an earlier move short.
	shell(t, elsewhere, "mkdir crux-state~incomplete")
	state := start(t, p, true)
	if kept, _ := os.ReadFile(filepath.Join(elsewhere, "crux-state/agents/journal")); string(kept) != "kept\n" || fileutil.Exists(p.stateInProject()) {
		t.Errorf("the state is in %s, with %q", state, kept)
	}
}
