package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempProject(t *testing.T) Project {
	p := Project(filepath.Join(t.TempDir(), "my shop #1"))
	t.Cleanup(func() { must(t, os.RemoveAll(p.Runtime())) })
	return p
}

func TestSocketsAreShortApartAndTheSameInEveryShell(t *testing.T) {
	long, other := Project("/"+strings.Repeat("deep/", 60)+"shop"), Project("/other/shop")
	socket := long.Socket()
	t.Setenv("TMPDIR", "/elsewhere")
	t.Setenv("XDG_RUNTIME_DIR", "/elsewhere")
	if len(long.TmuxSocket()) > 100 || socket != long.Socket() || socket == other.Socket() || socket == long.TmuxSocket() {
		t.Errorf("sockets: %s, then %s, %s and %s", socket, long.Socket(), long.TmuxSocket(), other.Socket())
	}
}

func TestPrepareMakesPrivateIgnoredFolders(t *testing.T) {
	p := tempProject(t)
	must(t, os.MkdirAll(p.State(), 0o755))
	// A full disk can leave the file empty.
	must(t, os.WriteFile(p.State(".gitignore"), nil, 0o600))
	must(t, errors.Join(p.Prepare(), p.Prepare(), CheckRuntime()))
	for _, dir := range []string{p.State(), p.Runtime()} {
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is not private: %v", dir, err)
		}
	}
	if ignored, _ := os.ReadFile(p.State(".gitignore")); string(ignored) != "*\n" {
		t.Errorf(".gitignore = %q", ignored)
	}
}

func TestPrepareRefusesAStateFolderThatIsALink(t *testing.T) {
	p, target := tempProject(t), t.TempDir()
	must(t, os.MkdirAll(filepath.Dir(p.State()), 0o755))
	must(t, os.Symlink(target, p.State()))
	if err := p.Prepare(); err == nil || !strings.Contains(err.Error(), "not a folder of your own") {
		t.Errorf("prepare: %v", err)
	}
	if written, _ := os.ReadDir(target); len(written) > 0 {
		t.Errorf("it wrote through the link: %v", written)
	}
}

func TestOneSupervisorAtATime(t *testing.T) {
	p := tempProject(t)
	must(t, p.Prepare())
	must(t, os.WriteFile(p.State("lock"), []byte("4194304   \n"), 0o600)) // a dead supervisor's
	lock, err := p.Lock()
	must(t, err)
	if _, err := p.Lock(); !errors.Is(err, ErrLocked) || !strings.Contains(err.Error(), fmt.Sprintf("(process %d)", os.Getpid())) {
		t.Errorf("a second lock: %v", err)
	}
	must(t, lock.Close())
	lock, err = p.Lock()
	must(t, err)
	must(t, lock.Close())
}
