package worktree

import (
	"strings"
	"testing"

	"crux/internal/proc"
)

func TestEachUseOfThePoolIsTornDown(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	var failures []string
	f.OnTeardownFailure = func(failure TeardownFailure) { failures = append(failures, failure.Err.Error()) }
	note := func(word string) string {
		return `ps -o stat= -p $(cat cache) | grep -qv Z && echo ` + word + ` $CRUX_TASK >>"$CRUX_ROOT/runs"`
	}
	f.work.Setup = "sleep 600 >/dev/null 2>&1 & echo $! >cache"
	f.work.Teardown = note("teardown") + "; echo oops; false"
	f.setGate(note("gate"))

	// A use is cut off, as by a crash.
	w := must(f.acquireFromPool(t.Context(), "main"))
	must(w.setUp(t.Context(), f.task("old"), "main", f.work))
	w.unlock()
	if failure := must(f.RunGates(t.Context(), f.task("t"), "main", f.work)).Failure; failure != nil {
		t.Fatal(failure)
	}
	f.want(f.user("cat runs"), "teardown old gate t teardown t")
	f.want(strings.Join(failures, ";"), "oops\n(exit status 1);oops\n(exit status 1)")
	if left := (proc.Family{Mark: f.project.MarkPrefix()}).Members(); len(left) > 0 {
		t.Fatalf("%v are left", left)
	}
}

func TestAnAgentsWorktreeIsTornDownOnceForEachSetup(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	f.work.Setup = `echo setup $CRUX_TASK >>"$CRUX_ROOT/runs"; touch server.pid`
	f.work.Teardown = `echo teardown $CRUX_TASK >>"$CRUX_ROOT/runs"; rm server.pid b; echo stopped >server.txt`
	f.begin("t", false)
	f.agent("touch work")
	f.begin("u", false)
	f.want(f.changed("t"), "work") // and nothing of the teardown's

	must(0, f.TearDown(t.Context(), f.task("t")))
	f.want(f.user("cat runs"), "setup t teardown t setup u")
	must(0, f.RemoveWorktree(t.Context(), "dev"))
	must(0, TearDownProject(t.Context(), f.project))
	f.want(f.user("cat runs"), "setup t teardown t setup u teardown u")
}
