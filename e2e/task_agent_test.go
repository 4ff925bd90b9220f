//go:build e2e

package e2e

import (
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

func TestTaskAgentsHabits(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, `
agents: {dev: {plugin: worker, worktree: true}}
worktrees: {copy: [.env, local.cfg], setup: cp .env built}
gates: ['test -e built && touch coverage.out', check]`)
	tm.write(tm.path(".env"), "SECRET=1\n")
	tm.write(tm.path("local.cfg"), "not even ignored\n")
	tm.crux("up")
	tm.addTask("idle", "true")
	tm.addTask("asks", "put asks.txt draft; echo 'Red or blue?'", `put colour.txt "a blue $(cat asks.txt)"`)
	tm.addTask("commits", "put broken.bad interim; git add broken.bad; git commit -qm Wip; git mv broken.bad own.txt; git commit -qm Done")
	tm.addTask("wanders", "git switch -qc mine; put one.txt one; git add one.txt; git commit -qm One; git switch -q --detach; put two.txt two")
	tm.addTask("leaves", `put left.txt "uses $(cat .env)"; rm shared.txt`)

	tm.awaitTask("idle", types.TaskNeedsInput)
	contains(t, tm.awaitTask("asks", types.TaskNeedsInput).Detail, "Red or blue?")
	for _, id := range []string{"commits", "wanders", "leaves"} {
		tm.awaitTask(id, types.TaskMerged)
	}
	tm.crux("task", "retry", "asks", "Make it blue.")
	tm.awaitTask("asks", types.TaskMerged)
	contains(t, tm.prompts("asks")[1], "Make it blue.")
	equal(t, tm.shell("cat colour.txt left.txt"), "a blue draft\nuses SECRET=1")
	equal(t, tm.shell("echo $(git ls-files '[a-z]*')"), "asks.txt colour.txt left.txt one.txt own.txt two.txt")
	equal(t, tm.git("log", "--all", "--", ".env", "local.cfg"), "")
	equal(t, tm.git("log", "--branches", "--", "built", "coverage.out"), "")
	equal(t, tm.landed(), 4)
}

func TestTaskContextIsFreshOrKept(t *testing.T) {
	tm := startTasks(t, `
agents:
  fresh: {plugin: worker, worktree: true}
  kept: {plugin: worker, worktree: true, context: keep}
  outside: {plugin: fake}
gates: [check]`)
	tm.mustFail(2, "worktree", "task", "add", "anything", "--to", "outside")
	for agent, conversations := range map[string]string{"fresh": "2", "kept": "1"} {
		text := tm.job(agent, "touch it.bad; echo $SESSION >> "+agent+".txt", "rm it.bad; echo $SESSION >> "+agent+".txt")
		tm.crux("task", "add", text, "--to", agent, "--wait")
		tm.crux("task", "add", text, "--to", agent, "--wait")
		equal(t, tm.shell(`echo $(wc -l < $1) $(uniq $1 | wc -l)`, agent+".txt"), "3 "+conversations)
	}

	// The worktree holds a copy of the team file, which is not another team.
	inside := decode[api.Team](tm.team, "-C", tm.path("../shop-crux/kept"), "status")
	equal(t, inside.Supervisor.PID, tm.status().Supervisor.PID)
}

func TestTaskForAgentsThatReadLines(t *testing.T) {
	tm := startTasks(t, "agents: {dev: {plugin: fake, args: [-plain], worktree: true}}\ngates: [check]\ntasks: {retries: 1}")
	tm.crux("task", "add", "run put one.txt one\nrun put two.txt two", "--to", "dev", "--wait")
	tm.expectPrompts("dev", "run put one.txt one", "run put two.txt two")
	equal(t, tm.shell("cat one.txt two.txt"), "one\ntwo")
	tm.mustFail(1, "failed", "task", "add", "run put it.bad broken", "--to", "dev", "--wait")
	// No line of the gate's output is a prompt of its own.
	equal(t, len(tm.readLog("dev")), 4)
	contains(t, tm.readLog("dev")[3], "it.bad is broken")

	// An agent that dies leaves its work to the task's branch.
	tm.addTasks(types.PlannedTask{ID: "dies", To: "dev", Text: "run put dies.txt rescued\nexit 3"})
	tm.awaitTaskThat("dies", "to stop", func(task types.Task) bool { return task.Status.HasEnded() || task.NeedsPerson })
	tm.crux("task", "add", "run put three.txt three", "--to", "dev", "--wait")
	equal(t, tm.git("show", "crux/dev/dies:dies.txt"), "rescued")
	equal(t, tm.shell("echo *.txt"), "one.txt shared.txt three.txt two.txt")
}
