//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"crux/internal/task/forge"
	"crux/internal/task/forge/forgetest"
	"crux/pkg/types"
)

func TestARevertPassesHooksAndGatesWithNoAgent(t *testing.T) {
	tm := startTasks(t, "agents: {dev: {plugin: worker, worktree: true}}\ngates: ['test -f tax.txt || hold revert']")
	tm.shell(`printf '#!/bin/sh\nhead -1 "$1" | grep -q "^SHOP-1 "' >.git/hooks/commit-msg; chmod +x .git/hooks/commit-msg`)
	tm.addTasks(
		types.PlannedTask{ID: "tax", To: "dev", Text: "SHOP-1 " + tm.job("tax", "echo 7 >tax.txt")},
		types.PlannedTask{ID: "more", To: "dev", Text: "SHOP-1 " + tm.job("more", "echo 8 >tax.txt"), After: []string{"tax"}},
	)
	tm.awaitTask("more", types.TaskMerged)
	tm.crux("pause", "dev")

	equal(t, strings.Contains(tm.crux("task", "revert", "tax", "--dependents"), "revert-tax takes tax, more out of main."), true)
	tm.awaitHeld("revert")
	tm.crashSupervisor()
	tm.openGate("revert")
	tm.awaitTask("revert-tax", types.TaskMerged)
	equal(t, tm.git("diff", "main~3", "main"), "")
	equal(t, tm.git("log", "-1", "--format=%s"), "SHOP-1 Revert Do job:tax")
	tm.mustFail(1, "is out of main already", "task", "revert", "more")

	tm.crux("resume", "dev")
	tm.crux("task", "retry", "tax", "--wait")
	equal(t, tm.git("show", "main:tax.txt"), "7")
	tm.mustFail(1, "is out of main already", "task", "revert", "more")
}

func TestARevertThatConflictsGoesToAnAgentAndCanBeUndone(t *testing.T) {
	tm := startTasks(t, oneWorker)
	tm.addTask("tax", "echo tax >shared.txt; echo 7 >tax.txt")
	tm.awaitTask("tax", types.TaskMerged)
	tm.shell("echo mine >>shared.txt; git commit -qam Mine")
	tm.job("none", "grep -q '^<<<<<<<' shared.txt && printf 'original\\nmine\\n' >shared.txt")
	tm.crux("task", "revert", "tax", "--wait")
	equal(t, tm.git("diff", "--name-only", "main~3", "main"), "shared.txt")
	equal(t, tm.git("show", "main:shared.txt"), "original\nmine")
	tm.mustFail(1, "is out of main already", "task", "revert", "tax")

	tm.git("revert", "--no-edit", "HEAD")
	tm.mustFail(1, "task tax is merged", "task", "retry", "tax")
}

func TestARevertOfAPullRequestIsAPullRequest(t *testing.T) {
	onEachForge(t, func(t *testing.T, repo forgetest.Repo) {
		tm := newForgeTeam(t, repo, oneWorker)
		tm.crux("up")
		tm.addTask("tax", "echo 7 >tax.txt"+reports("Add tax"))
		pull := tm.awaitProposed("tax")
		kims := tm.colleaguePushes(tm.task("tax").Branch, "kim.txt", "mine")
		tm.awaitOpen("tax", "to have the colleague's commit", func(pull forge.PullRequest) bool { return pull.Head == kims })
		repo.Merge(pull.Number, forgetest.Squash, true)
		tm.awaitTask("tax", types.TaskMerged)

		tm.crux("task", "revert", "tax", "--wait")
		equal(t, tm.task("tax").Status, types.TaskMerged)
		pull = tm.pull("revert-tax")
		contains(t, pull.Title, `Revert "Add tax`)
		repo.Merge(pull.Number, forgetest.Squash, true)
		tm.awaitTask("revert-tax", types.TaskMerged)
		equal(t, tm.colleague("main", "ls"), "shared.txt")
		tm.mustFail(1, "is out of main already", "task", "revert", "tax")
	})
}

func TestAnAgentThatMendsARevertCannotDropOtherTests(t *testing.T) {
	tm := startTasks(t, "agents: {dev: {plugin: worker, worktree: true}}\ngates: ['for t in *_test.sh; do [ ! -e $t ] || sh $t || exit 1; done']")
	tm.addTask("lib", "touch lib.txt; echo 'test -e lib.txt' >lib_test.sh")
	tm.awaitTask("lib", types.TaskMerged)
	tm.addTask("use", "echo 'test -e lib.txt' >use_test.sh")
	tm.awaitTask("use", types.TaskMerged)
	tm.job("none", "rm use_test.sh", "echo pass")
	tm.crux("task", "revert", "lib", "--wait")
	equal(t, strings.Join(tm.task("revert-lib").OldTests.Files, " "), "use_test.sh")
}
