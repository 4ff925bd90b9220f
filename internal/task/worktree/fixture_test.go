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
	work         config.Work
	top, workdir string
	// starts holds each task's start commit, as the board would store it.
	starts map[string]string
}

func newFixture(t *testing.T, script string) *fixture {
	f := &fixture{T: t, work: config.Work{Base: "main", SetupTimeout: time.Minute, Hooks: true}, starts: map[string]string{}}
	f.top = must(filepath.EvalSymlinks(t.TempDir()))
	f.user("git init -q -b main --template=; echo a >a; echo b >b; echo cache >.gitignore; git add .; git commit -qm first\n" + script)
	f.Repo = must(Open(t.Context(), project.Project(f.top)))
	f.workdir = f.dirOf("dev")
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
func (f *fixture) agent(script string) string { f.Helper(); return f.sh(f.workdir, script) }

func (f *fixture) want(got, want string) {
	f.Helper()
	if got != want {
		f.Fatalf("got %q, want %q", got, want)
	}
}

func (f *fixture) wantError(err error, words string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		f.Fatalf("got the error %v, want one with %q", err, words)
	}
}

func (f *fixture) setGate(run string) {
	f.work.Gates = []config.Gate{{Name: "test", Run: run, Timeout: time.Minute}}
}

func (f *fixture) task(id string) Task {
	return Task{ID: id, Agent: "dev", Branch: "crux/dev/" + id, Start: f.starts[id]}
}

// begin calls Begin, and returns the files that are in conflict.
func (f *fixture) begin(id string, update bool) string {
	mode := KeepBranch
	if update {
		mode = UpdateBranch
	}
	begun := must(f.Begin(f.Context(), f.task(id), mode, f.work))
	f.starts[id] = begun.Start
	return strings.Join(begun.Conflicts, " ")
}

func (f *fixture) commitTask(id string) CommitResult {
	result := must(f.CommitWork(f.Context(), f.task(id), false, f.work))
	f.starts[id] = result.Start
	return result
}

// doTask begins a task, runs a script as its agent, and commits the work.
func (f *fixture) doTask(id, script string) CommitResult {
	f.Helper()
	f.begin(id, false)
	f.agent(script)
	return f.commitTask(id)
}

func (f *fixture) describe(id string) ChangeInfo {
	return must(f.Describe(f.Context(), f.task(id), must(f.Tip(f.Context(), f.task(id).Branch)), f.work))
}

func (f *fixture) check(id string) CheckResult {
	return must(f.Check(f.Context(), f.task(id), f.describe(id).Change, "Merge it", []string{"Crux-Task: " + id}, f.work))
}

// candidate checks a task, and returns the commit that is ready to land.
func (f *fixture) candidate(id string) string {
	f.Helper()
	checked := f.check(id)
	if checked.Failure != nil {
		f.Fatalf("%s fails %+v", id, checked.Failure)
	}
	candidate := must(f.MakeCandidate(f.Context(), f.task(id), checked.Change, "", f.work))
	if len(candidate.Conflicts) > 0 {
		f.Fatalf("%s conflicts in %s", id, candidate.Conflicts)
	}
	return must(f.Sign(f.Context(), "main", candidate.Commit))
}

func (f *fixture) land(id string) {
	f.Helper()
	must(0, f.Land(f.Context(), "main", f.candidate(id), f.task(id).Branch, f.describe(id).Head))
}

// changed lists the files of a task's change.
func (f *fixture) changed(id string) string {
	f.Helper()
	change := f.describe(id)
	return f.user("git diff-tree -r --name-only " + change.Start + " " + change.Head)
}

func leftOutOf(result CommitResult) string {
	var all []string
	for _, left := range result.LeftOut {
		all = append(all, left.Path+": "+left.Reason+map[bool]string{true: "!"}[left.ShouldTellAgent])
	}
	return strings.Join(all, ", ")
}

// requireProgram fails a test in CI, and skips it elsewhere, if a program is missing.
func requireProgram(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		skipUnlessInCI(t, err)
	}
}

// skipUnlessInCI ends a test that lacks a program. In CI, that is a failure.
func skipUnlessInCI(t *testing.T, err error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	t.Skip(err)
}
