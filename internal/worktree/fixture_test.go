package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/project"
)

func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" {
			os.Unsetenv(name)
		}
	}
	home := must(os.MkdirTemp("", "home")) // for the worktrees that cannot be beside a checkout
	os.Setenv("HOME", home)
	os.Setenv("XDG_CONFIG_HOME", "/nonexistent")
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	status := m.Run()
	os.RemoveAll(home)
	os.Exit(status)
}

// fixture is a repository with the files a and b on main, and the agent dev.
type fixture struct {
	*testing.T
	*Repo
	work      config.Work
	top, tree string
}

func start(t *testing.T, script string) *fixture {
	f := &fixture{T: t, work: config.Work{Base: "main", SetupTimeout: time.Minute}}
	f.top = must(filepath.EvalSymlinks(t.TempDir()))
	f.user("git init -q -b main --template=; echo a >a; echo b >b; echo cache >.gitignore; git add .; git commit -qm first\n" + script)
	f.Repo = must(Open(t.Context(), project.Project(f.top)))
	f.tree = f.place("dev")
	return f
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f *fixture) sh(dir, script string) string {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GIT_AUTHOR_NAME=P", "GIT_AUTHOR_EMAIL=p@example.com", "GIT_COMMITTER_NAME=P", "GIT_COMMITTER_EMAIL=p@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func (f *fixture) user(script string) string  { f.Helper(); return f.sh(f.top, script) }
func (f *fixture) agent(script string) string { f.Helper(); return f.sh(f.tree, script) }

func (f *fixture) want(got, want string) {
	f.Helper()
	if got != want {
		f.Fatalf("got %q, want %q", got, want)
	}
}

func (f *fixture) refused(err error, words string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		f.Fatalf("got the error %v, want one with %q", err, words)
	}
}

func (f *fixture) gate(run string) {
	f.work.Gates = []config.Gate{{Name: "test", Run: run, Timeout: time.Minute}}
}

func (f *fixture) begin(task string, update bool) string {
	return strings.Join(must(f.Begin(f.Context(), "dev", Branch("dev", task), update, f.work)), " ")
}

func (f *fixture) seal(task string) Sealed {
	return must(f.Seal(f.Context(), "dev", Branch("dev", task), "Do "+task, f.work))
}

// do has the agent carry out a task, and returns its commit.
func (f *fixture) do(task, script string) string {
	f.Helper()
	f.begin(task, false)
	f.agent(script)
	return f.seal(task).Head
}

func (f *fixture) rehearse(head string) Rehearsal {
	return must(f.Rehearse(f.Context(), head, "Merge it", f.work))
}

func (f *fixture) land(task, head string) {
	f.Helper()
	if err := f.Land(f.Context(), "main", f.rehearse(head).Commit, Branch("dev", task), head); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) changed(task string) string {
	f.Helper()
	return f.user("git -c color.ui=false diff --name-only main..." + Branch("dev", task))
}
