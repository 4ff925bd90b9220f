package worktree

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/task/gatelog"
)

// checkOldTests commits a script's work beside main, and returns the files with which its old tests fail.
func (f *fixture) checkOldTests(id, script string, files ...string) (failed string, change Change) {
	f.Helper()
	commits := f.user("git checkout -q --detach main\n" + script + "\ngit add -A; git commit -qm work; git rev-parse main HEAD; git checkout -q main")
	change.Start, change.Head, _ = strings.Cut(commits, " ")
	if failure := must(f.CheckOldTests(f.Context(), f.task(id), change, files, f.work)); failure != nil {
		failed = strings.Join(failure.Files, " ")
	}
	return failed, change
}

func (f *fixture) loggedRuns(id string) string {
	var runs []string
	for _, run := range gatelog.List(gatelog.Folder(f.project, id), time.Time{}) {
		runs = append(runs, fmt.Sprint(run.Name, ": ", run.Outcome))
	}
	return strings.Join(runs, ", ")
}

func newShellProject(t *testing.T) *fixture {
	f := newFixture(t, `mkdir tests; echo 'grep -qx a a' >tests/a.sh; git add .; git commit -qm tests`)
	f.setGate(`for test in tests/*.sh; do sh $test || exit 1; done`)
	return f
}

func TestOnlyAChangeToExistingTestsCostsARun(t *testing.T) {
	t.Parallel()
	f := newShellProject(t)
	const changesBoth = "echo x >a; echo 'grep -qx x a' >tests/a.sh"
	f.checkOldTests("none", "echo x >b; echo true >tests/b.sh; mkdir new; touch new/conftest.py")
	f.checkOldTests("none", changesBoth, "a", "tests/*.sh")
	must(f.RunGates(t.Context(), f.task("base"), f.user("git rev-parse main"), f.work))
	f.want(f.loggedRuns("base"), "test: passed")
	f.checkOldTests("none", "echo true >>tests/a.sh")
	f.want(f.loggedRuns("none"), "")

	failed, _ := f.checkOldTests("all", changesBoth, "**")
	f.want(failed, "tests/a.sh")
	f.want(f.loggedRuns("all"), "test (old tests): failed")
}

func TestOldTestsGoOnPastWhatIsNoTest(t *testing.T) {
	t.Parallel()
	f := newShellProject(t)
	f.work.Gates = append([]config.Gate{
		{Name: "lint", Run: "false", Timeout: time.Minute},
		{Name: "measure", Run: "echo coverage is below 90%; false", Retries: 1, Timeout: time.Minute},
	}, f.work.Gates...)
	failed, _ := f.checkOldTests("breaks", "echo x >a; echo true >>tests/a.sh")
	f.want(failed, "tests/a.sh")
	f.want(f.loggedRuns("breaks"), "measure (old tests): failed, test (old tests): failed")
}

func TestAFlakyOldTestIsNoRisk(t *testing.T) {
	t.Parallel()
	f := newShellProject(t)
	f.setGate(`! mkdir "$CRUX_ROOT/ran"`)
	f.work.Gates[0].Retries = 1
	failed, _ := f.checkOldTests("t", "echo x >b; echo true >>tests/a.sh")
	f.want(failed+f.loggedRuns("t"), "test (old tests): failed, test (old tests): passed")
}

func TestCodeMayNeedANewTestFile(t *testing.T) {
	t.Parallel()
	f := newShellProject(t)
	f.setGate(`sh tests/a.sh && for test in $(grep tests b); do sh $test; done`)
	const lists = "echo tests/b.sh >b; echo true >tests/b.sh; echo true >>tests/a.sh"
	failed, _ := f.checkOldTests("t", lists)
	f.want(failed, "")
	failed, _ = f.checkOldTests("t", lists+"; echo x >a")
	f.want(failed, "tests/a.sh")
}

func TestOldTestsOfAProjectInASubfolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `mkdir e2e; cd e2e; echo a >code; echo 'grep -qx a code' >qa.sh
		printf 'fn a() {}\n#[cfg(test)]\nmod tests {\n    old\n}\n' >lib.rs; git add .; git commit -qm project`)
	f.Repo = must(Open(t.Context(), project.Project(filepath.Join(f.top, "e2e"))))
	f.setGate("sh qa.sh && ! { grep -q old lib.rs && grep -q 'fn b' lib.rs; }")
	failed, _ := f.checkOldTests("t", `printf 'fn b() {}\n' >e2e/lib.rs`)
	f.want(failed, "e2e/lib.rs")

	const changesBoth = "echo x >e2e/code; echo true >e2e/qa.sh"
	failed, _ = f.checkOldTests("t", changesBoth)
	f.want(failed, "") // the project's own folder makes no file a test
	f.work.Tests.Paths = []string{"./qa.sh"}
	failed, _ = f.checkOldTests("t", changesBoth)
	f.want(failed, "e2e/qa.sh")
}
