//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

func TestCandidatesAreGatedAtOnceAndAFailureRedoesOnlyThoseBehind(t *testing.T) {
	// The gate names a tree by its tasks, and holds each that has several.
	tm := startTasks(t, `
agents: {dev: {plugin: worker, worktree: true}}
gates: [{retries: 0, run: 'tree=$(cat *.task | tr -d "\n"); case $tree in ??*) hold $tree;; esac; check'}]
tasks: {parallel_merges: 3}
merge: manual`)
	tm.addTask("a", "put a.task a")
	tm.addTask("b", "put b.task b; touch left")
	tm.addTask("c", "put c.task c; touch right", "rm right")
	tm.addTask("d", "put d.task d")
	ids := []string{"a", "b", "c", "d"}
	for _, id := range ids {
		tm.awaitTask(id, types.TaskPassed)
	}
	for _, id := range ids {
		_, err := api.MergeTask.Do(t.Context(), api.NewClient(project.Project(tm.root)), api.TaskRequest{ID: id}) // the command would wait
		must(t, err)
	}
	tm.awaitHeld("ab")
	tm.awaitHeld("abc")
	doomed := tm.awaitHeld("abcd")
	tm.openGate("abc")
	tm.awaitHeld("abd")
	equal(t, tm.isAlive(doomed), false)
	equal(t, len(tm.prompts("c")), 1)

	tm.openGate("abd")
	tm.openGate("ab")
	contains(t, tm.awaitTask("d", types.TaskMerged).Commit, tm.git("rev-parse", "main"))
	tm.openGate("abcd")
	tm.awaitTaskThat("c", "to pass again", func(task types.Task) bool { return task.NeedsPerson })
	contains(t, tm.prompts("c")[1], "left and right do not go together")
	equal(t, len(tm.prompts("d")), 1)
	equal(t, len(tm.holders("ab")), 1)
	equal(t, len(tm.holders("abd")), 1)
}

func TestTasksWaitForARedBaseUntilATaskMendsIt(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, "agents: {dev: {plugin: worker, worktree: true}}\ngates: [{name: suite, retries: 0, run: 'test ! -e red && check'}]")
	tm.shell("touch red; git add red; git commit -qm Red")
	tm.crux("up")
	tm.addTask("fine", "put fine.txt fine", "true")
	tm.addTask("flawed", "put flawed.txt flawed; touch it.bad", "true", "rm it.bad")
	for _, id := range []string{"fine", "flawed"} {
		task := tm.awaitWait(id, types.WaitRedBase)
		equal(t, task.NeedsPerson, false)
		equal(t, task.Retries, 0)
		contains(t, tm.prompts(id)[1], `main fails the gate "suite" by itself`)
	}
	tm.killSupervisor()
	tm.crux("up")
	tm.addTask("mend", "rm red")
	tm.awaitTask("fine", types.TaskMerged)
	equal(t, len(tm.prompts("fine")), 2)
	equal(t, tm.awaitTask("flawed", types.TaskMerged).Retries, 1)
	contains(t, tm.prompts("flawed")[2], "it.bad is broken")
	events := tm.crux("events")
	equal(t, strings.Count(events, "the tasks that fail it too wait"), 1)
	equal(t, strings.Count(events, "remedy red_base"), 2)
}

func TestATaskOutlastsASetupThatFailsEverywhere(t *testing.T) {
	tm := startTasks(t, oneWorker+"\nworktrees: {setup: 'test ! -e ~/offline'}\ntasks: {retries: 0}")
	tm.addTask("before", "put before.txt before")
	tm.awaitTask("before", types.TaskMerged)

	// The base has only just passed, and turns red with no commit.
	tm.shell("touch ~/offline")
	tm.addTask("during", "put during.txt during", "true")
	contains(t, tm.awaitWait("during", types.WaitRedBase).Detail, "setup")
	tm.shell("rm ~/offline")
	tm.awaitTask("during", types.TaskMerged)
	equal(t, len(tm.prompts("during")), 2)
}

func TestABaseThatTurnsRedByItselfCostsOneAttempt(t *testing.T) {
	tm := startTasks(t, "agents: {dev: {plugin: worker, worktree: true}}\ngates: [{retries: 0, run: 'test ! -e ~/offline'}]")
	tm.addTask("before", "put before.txt before")
	tm.awaitTask("before", types.TaskMerged)
	tm.shell("touch ~/offline")
	tm.addTask("during", "put during.txt during", "true")
	equal(t, tm.awaitWait("during", types.WaitRedBase).Retries, 1)
}

func TestWhatTheUserTakesOutOfARedBaseStaysOut(t *testing.T) {
	tm := startTasks(t, "agents: {dev: {plugin: worker, worktree: true}, critic: {plugin: worker}}\ngates: [check]\nreview: critic")
	tm.shell("touch user.bad; git add user.bad; git commit -qm Oops")
	tm.reviews("work", "echo changes", "echo pass")
	tm.addTask("work", "put work.txt work", "true", "put more.txt more")
	tm.awaitWait("work", types.WaitRedBase)
	tm.shell("git reset -q --hard HEAD^; touch good; git add good; git commit -qm Good")
	equal(t, tm.awaitTask("work", types.TaskMerged).Retries, 0)
	equal(t, tm.git("show", "--name-only", "--format=", "main"), "more.txt\nwork.txt")
	equal(t, strings.Contains(tm.readLog("work.review")[0], "good"), false)
}
