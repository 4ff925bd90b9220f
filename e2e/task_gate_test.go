//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crux/pkg/types"
)

func TestTaskGates(t *testing.T) {
	tm := startTasks(t, oneWorker)
	tm.addTask("mended", "put mended.txt mended; touch it.bad", "rm it.bad")
	tm.addTask("hopeless", "put hopeless.bad hopeless")
	tm.addTask("cheat", "put cheat.bad cheat; echo 'gates: [\"true\"]' > .crux/config.yaml")
	tm.awaitTask("mended", types.TaskMerged)
	failure := tm.prompts("mended")[1]
	contains(t, failure, "5000\nit.bad is broken")
	equal(t, strings.Contains(failure, "\n100\n"), false)

	contains(t, tm.awaitTask("hopeless", types.TaskFailed).Detail, "check")
	equal(t, len(tm.prompts("hopeless")), 1+3)
	tm.awaitTask("cheat", types.TaskFailed)

	// A person's word is no way past a gate.
	tm.crux("task", "cancel", "cheat")
	tm.try("task", "merge", "hopeless")
	tm.awaitTask("hopeless", types.TaskFailed)
	equal(t, tm.landed(), 1)
}

func TestTaskGateThatHangs(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, `
agents: {dev: {plugin: worker, worktree: true}}
gates: [{name: endless, run: 'if [ -e hang ]; then echo started; hold never & hold never; fi', timeout: 1s}]
tasks: {retries: 1}
notify: {command: [tell]}`)
	tm.program("tell", fmt.Sprintf(`{ cat; env; echo "$@"; } >> %q`, filepath.Join(tm.logs, "told")))
	tm.crux("up")
	tm.addTask("stuck", "put hang hanging")
	contains(t, tm.awaitTask("stuck", types.TaskFailed).Detail, "endless")
	contains(t, tm.prompts("stuck")[1], "1s")
	tm.awaitHeld("never")
	for _, pid := range tm.holders("never") {
		equal(t, tm.isAlive(pid), false)
	}
	tm.eventually("a person to be told", func() bool { return strings.Contains(tm.read("told"), "stuck") })
	equal(t, tm.landed(), 0)
}

func TestTaskReview(t *testing.T) {
	tm := startTasks(t, `
agents: {dev: {plugin: worker, worktree: true}, critic: {plugin: worker}}
gates: [check]
review: critic
tasks: {review_rounds: 2}`)
	tm.reviews("good", "echo 'changes: add a title'", "echo Better.; echo pass")
	tm.addTask("good", "put good.txt body", "put title.txt heading")
	tm.reviews("vague", "echo 'The tests pass, I suppose.'")
	tm.addTask("vague", "put vague.txt vague")
	tm.reviews("never", "echo 'changes: once more'")
	tm.addTask("never", "echo more >> never.txt")

	equal(t, tm.awaitTask("good", types.TaskMerged).Rounds, 2)
	contains(t, tm.prompts("good")[1], "add a title")
	reviews := tm.readLog("good.review")
	contains(t, reviews[0], "+body")
	contains(t, reviews[1], "+heading")

	contains(t, tm.awaitTask("vague", types.TaskNeedsInput).Detail, "verdict")
	contains(t, tm.crux("report"), "sends it back. It said: The tests pass, I suppose.")
	tm.awaitTask("never", types.TaskNeedsInput)
	equal(t, len(tm.readLog("never.review")), 2)
	equal(t, tm.landed(), 1)
	tm.crux("task", "merge", "vague")
	tm.awaitTask("vague", types.TaskMerged)
	equal(t, tm.shell("echo *.txt"), "good.txt shared.txt title.txt vague.txt")
}

func TestAReviewerSeesTheCommitInItsFolderAfresh(t *testing.T) {
	tm := startTasks(t, `
agents: {dev: {plugin: worker, worktree: true, replicas: 2}, critic: {plugin: worker}}
review: critic`)
	tm.reviews("where", "pwd -P")
	home := tm.ask("critic", "Do job:where")
	tm.crux("pause", "critic")
	for _, id := range []string{"one", "two"} {
		tm.reviews(id, `echo $SESSION *.txt >> "`+tm.logs+`/seen"; touch scribble.txt; hold `+id+`; echo pass`)
		tm.addTask(id, "put "+id+".txt "+id)
		tm.awaitTask(id, types.TaskReview)
	}
	tm.mustFail(4, "critic needs a person", "wait", "--idle", "--no-input")
	tm.crux("resume", "critic")
	tm.awaitHeld("one")
	equal(t, tm.shell("echo *.txt; git status --porcelain; git branch --show-current"), "shared.txt\nmain")
	tm.killSupervisor()
	tm.crux("up")
	tm.crux("clean")
	tm.openGate("one")
	tm.openGate("two")
	tm.awaitTask("one", types.TaskMerged)
	equal(t, tm.awaitTask("two", types.TaskMerged).Reviewer, "critic")
	equal(t, tm.shell(`cut -d' ' -f2- "$1/seen"; cut -d' ' -f1 "$1/seen" | uniq | grep -c .`, tm.logs), "one.txt shared.txt\nshared.txt two.txt\n2")
	equal(t, tm.ask("critic", "Do job:where"), home)
}

func TestTaskIsReviewedByAnotherThanItsAuthor(t *testing.T) {
	tm := startTasks(t, `
agents:
  dev: {plugin: worker, worktree: true, role: peer}
  critic: {plugin: worker, role: peer}
review: peer`)
	// The author is the only member that is free.
	tm.crux("pause", "critic")
	tm.addTask("own", "put own.txt own")
	tm.awaitTask("own", types.TaskReview)
	tm.crux("wait", tm.crux("send", "dev", "Do job:other"))
	tm.crux("resume", "critic")
	tm.awaitTask("own", types.TaskMerged)
	equal(t, len(tm.prompts("own")), 1)
	equal(t, len(tm.readLog("own.review")), 1)
}
