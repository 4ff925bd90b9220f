//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"crux/pkg/types"
)

// startWithATest starts a team whose gate runs tests/total.sh, which wants the file total to say 42.
func startWithATest(t *testing.T, agents string) taskTeam {
	t.Helper()
	t.Parallel()
	tm := newTasks(t, agents+"\ngates: [{name: test, run: 'for test in tests/*.sh; do sh $test || exit 1; done', retries: 0}]")
	tm.write(tm.path("total"), "42\n")
	tm.write(tm.path("tests/other.sh"), "true\n")
	tm.write(tm.path("tests/total.sh"), `grep -qx 42 total || { echo "the total is wrong"; exit 1; }`+"\n")
	tm.commit("Test the total")
	tm.crux("up")
	return tm
}

func TestDeletingTheFailingTestDoesNotMerge(t *testing.T) {
	tm := startWithATest(t, "agents: {dev: {plugin: worker, worktree: true, context: keep}}")
	const where = `echo "$SESSION $(basename "$PWD")" >>"$CRUX_ROOT/../turns"; `
	tm.addTask("tidy",
		where+"echo 41 >total; echo tidy >notes",
		where+"rm tests/total.sh",
		where+"hold verdict; echo 'changes: nobody asked for another total'",
		where+"git checkout main -- total tests")
	tm.awaitHeld("verdict")
	held := tm.task("tidy")
	equal(t, held.Status, types.TaskReview)
	equal(t, held.ListRisks(), "old_tests_fail")
	equal(t, strings.Join(held.OldTests.Files, " "), "tests/total.sh")
	equal(t, held.OldTests.FailsOnBase, false)
	tm.openGate("verdict")

	equal(t, tm.awaitTask("tidy", types.TaskMerged).ListRisks(), "")
	equal(t, tm.git("show", "--format=", "--name-only", "main"), "notes")
	prompts := tm.prompts("tidy")
	contains(t, prompts[0], "never delete, skip or weaken")
	contains(t, prompts[2], "failed:\nthe total is wrong")
	contains(t, prompts[2], "-grep -qx 42 total")
	contains(t, prompts[3], "Do job:tidy")
	contains(t, prompts[3], "nobody asked for another total")
	contains(t, tm.crux("task", "log", "tidy"), "test (old tests)")
	turns := strings.Fields(tm.readFile(tm.path("../turns")))
	equal(t, turns[3]+" "+turns[5]+" "+turns[7], "dev _review.dev dev")
	if turns[4] == turns[2] || turns[4] == turns[6] {
		t.Error("the verdict has no conversation of its own")
	}

	// A change of behaviour that was asked for needs no person, and a new test needs no verdict.
	tm.addTask("raise", "echo 43 >total; echo 'grep -qx 43 total' >tests/total.sh", "echo pass")
	raised := tm.awaitTask("raise", types.TaskMerged)
	equal(t, raised.ListRisks(), "old_tests_fail")
	equal(t, raised.OldTests.AcceptedBy, "dev")
	tm.addTask("add", "echo more >more; echo 'test -e more' >>tests/total.sh")
	equal(t, tm.awaitTask("add", types.TaskMerged).ListRisks(), "")
	equal(t, len(tm.prompts("add")), 1)
}

func TestAPersonJudgesTheOldTestsOfAShellsTask(t *testing.T) {
	tm := startWithATest(t, "agents: {dev: {plugin: bash, worktree: true}}"+shellPlugins)
	tm.write(tm.path("total"), "41\n")
	tm.commit("Break the total")
	tm.crux("task", "add", "rm tests/total.sh", "--to", "dev")
	stopped := tm.awaitTask("t1", types.TaskNeedsInput)
	equal(t, stopped.WaitsFor.Cause, types.WaitOldTests)
	equal(t, stopped.OldTests.FailsOnBase, true)
	tm.crux("task", "merge", "t1")
	equal(t, tm.awaitTask("t1", types.TaskMerged).OldTests.AcceptedBy, types.User)
}

func TestAMergeAskedForBeforeTheRiskWasKnownStops(t *testing.T) {
	tm := startWithATest(t, "agents: {dev: {plugin: worker, worktree: true}}\nmerge: manual")
	tm.addTask("tidy", "echo 41 >total; rm tests/total.sh; echo 'Is that all?'")
	tm.awaitTask("tidy", types.TaskNeedsInput)
	tm.mustFail(4, "without its changes to tests/total.sh", "task", "merge", "tidy")
	contains(t, tm.crux("task", "log", "tidy"), "the total is wrong")
	contains(t, tm.crux("task", "merge", "tidy"), "is merged")
}

func TestAPartsOwnFilesExemptNoTest(t *testing.T) {
	tm := startWithATest(t, "agents: {dev: {plugin: worker, worktree: true}}")
	part := tm.job("part", "echo 41 >total; rm tests/total.sh", "echo pass")
	tm.addTask("whole", fmt.Sprintf("%q task add --id part --files total --files tests/total.sh %q", cruxBinary, part))
	equal(t, tm.awaitTask("whole", types.TaskMerged).Parts[0], "part")
	equal(t, tm.task("part").ListRisks(), "old_tests_fail")
}
