//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"crux/pkg/types"
)

func TestWorkThatLeftTheBaseIsDoneAnew(t *testing.T) {
	tm := startTasks(t, oneWorker)
	plan := tm.plan(tm.planned("a", "put a.txt a"), tm.planned("b", "put b.txt b", "a"))
	tm.crux("run", plan)
	first := tm.task("a")
	tm.crux("down")
	tm.git("revert", "--no-edit", first.Commit)

	order := strings.Join(strings.Fields(tm.crux("run", plan, "--dry-run")), " ")
	contains(t, order, "skip b dev a merged")
	contains(t, order, "1 a dev - reverted")
	rerun := tm.try("run", plan)
	tm.mustSucceed(rerun, "the rerun")
	contains(t, rerun.err, "a was merged, but its work is no longer in main")
	equal(t, tm.shell("cat a.txt b.txt"), "a\nb")
	equal(t, tm.task("a").Branch != first.Branch, true)
	equal(t, len(tm.prompts("b")), 1)
	contains(t, tm.prompts("a")[1], "Do job:a")

	// Nothing starts after work that is gone, until that is back.
	tm.git("revert", "--no-edit", "HEAD")
	tm.mustFail(1, "c is stranded: waits for a (reverted)", "task", "add", "--id", "c", "--after", "a", tm.job("c", "put c.txt c"), "--wait")
	contains(t, tm.crux("task", "show", "a"), "crux task retry a")
	tm.mustFail(1, "does it again", "task", "merge", "a")
	tm.git("revert", "--no-edit", "HEAD")
	tm.crux("run", plan)
	tm.awaitTask("c", types.TaskMerged)
	equal(t, len(tm.prompts("a")), 2)

	for _, again := range [][]string{{"task", "add", "--id", "c", "Do job:c"}, {"task", "retry", "c"}} {
		tm.git("reset", "--hard", "HEAD~")
		tm.crux(append(again, "--wait")...)
		equal(t, tm.shell("cat c.txt"), "c")
	}
	tm.mustFail(1, "task c is merged", "task", "retry", "c")
}
