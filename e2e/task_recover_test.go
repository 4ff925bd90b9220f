//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"crux/internal/task/report"
	"crux/pkg/types"
)

func TestATaskOutlivesItsAgent(t *testing.T) {
	tm := startTasks(t, oneWorker)
	tm.addTask("long", "put one.txt one; hold crash", "put two.txt two; hold reboot", "put three.txt three; hold down", "put four.txt four")
	tm.awaitHeld("crash")
	tm.kill(tm.agent("dev").PID)

	tm.awaitHeld("reboot")
	server := tm.atoi(tm.tmux("display-message", "-p", "#{pid}"))
	tm.killSupervisor()
	tm.kill(server)
	tm.crux("up")

	tm.awaitHeld("down")
	tm.crux("down")
	tm.crux("up")
	equal(t, tm.awaitTask("long", types.TaskMerged).Retries, 0)
	equal(t, tm.shell("cat one.txt two.txt three.txt four.txt"), "one\ntwo\nthree\nfour")
	equal(t, tm.landed(), 1)
	var failures []types.Failure
	for _, m := range tm.messages() {
		failures = append(failures, m.Failure)
	}
	equal(t, fmt.Sprint(failures), "[crash crash stopped ]")
	for _, prompt := range tm.prompts("long")[1:] {
		contains(t, prompt, "go on with task long")
	}
	equal(t, fmt.Sprint(decode[report.Report](tm.team, "report").Remedies), "[{continue 3 [long] [dev]}]")

	// A plain message is not sent again.
	id := tm.crux("send", "dev", tm.job("plain", "hold plain"))
	tm.awaitHeld("plain")
	tm.kill(tm.agent("dev").PID)
	tm.mustFail(1, "partly done", "wait", id)
	equal(t, tm.ask("dev", tm.job("next", "printf here")), "here")
	equal(t, len(tm.prompts("plain")), 1)
}

func TestATaskIsMovedByHandWithItsUncommittedWork(t *testing.T) {
	tm := startTasks(t, "agents: {dev: {plugin: worker, worktree: true}, other: {plugin: worker, worktree: true}}\ngates: [check]")
	tm.addTask("moved", "put half.txt half; hold first", `put rest.txt "after the $(cat half.txt)"`)
	first := tm.awaitHeld("first")
	tm.mustFail(2, "no agent has `worktree: true`", "task", "retry", "moved", "--to", "ghost")
	tm.crux("task", "retry", "moved", "Mind the rest", "--to", "other", "--wait")
	equal(t, tm.isAlive(first), false)
	equal(t, tm.task("moved").Agent, "other")
	equal(t, tm.shell("cat rest.txt"), "after the half")
	_, note, _ := strings.Cut(tm.prompts("moved")[1], "Do job:moved")
	contains(t, note, "half.txt")
	contains(t, note, "Mind the rest")
}

func TestTasksThatCrashTheirAgentLeaveItToTheOthers(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, "agents: {dev: {plugin: fake, worktree: true}}\ngates: [check]")
	plan := tm.plan(types.PlannedTask{ID: "bad", Text: "exit 1"}, types.PlannedTask{ID: "worse", Text: "exit 2"},
		types.PlannedTask{ID: "good", Text: "run put good.txt good"})
	tm.mustFail(1, "did not succeed", "run", plan)
	contains(t, tm.task("bad").Detail, "cut off 4 times")
	contains(t, tm.task("worse").Detail, "cut off 4 times")
	equal(t, tm.task("good").Status, types.TaskMerged)
}
