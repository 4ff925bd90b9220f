//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
)

func TestTaskOutlivesAKillAtEachStep(t *testing.T) {
	t.Parallel()
	// The name of the worktree's folder tells an agent's set-up from the check's, and the user's commit that from the merge's.
	tm := newTasks(t, `
agents: {dev: {plugin: worker, worktree: true}, critic: {plugin: worker}}
worktrees: {setup: 'case $PWD in */dev) hold setup;; *) hold $(cat step || echo check)-setup;; esac'}
gates: ['hold $(cat step || echo check)-gate', check]
review: critic`)
	// This holds the real git before and after it moves the user's checkout.
	git, err := exec.LookPath("git")
	must(t, err)
	tm.program("git", fmt.Sprintf(`case "$*" in *--ff-only*) hold before && %q "$@" && hold after;; *) exec %[1]q "$@";; esac`, git))
	tm.write(tm.path(".git/hooks/pre-commit"), "#!/bin/sh\nhold hook\n")
	tm.crux("up")
	tm.reviews("tough", "hold review; echo pass")
	text := tm.job("tough", "put tough.txt survived; hold turn")
	waiting := tm.start("", cruxBinary, "task", "add", text, "--to", "dev", "--wait")

	for _, step := range []string{"setup", "turn", "check-setup", "hook", "check-gate", "review", "merge-setup", "merge-gate"} {
		first := tm.awaitHeld(step)
		tm.killSupervisor()
		tm.crux("up")
		if step != "turn" && step != "review" {
			tm.eventually(step+" to start again", func() bool { return len(tm.holders(step)) == 2 })
			equal(t, tm.isAlive(first), false)
		}
		if step == "review" {
			tm.shell("echo merge >step; git add step; git commit -q --no-verify --amend -m Start")
		}
		equal(t, tm.landed(), 0)
		tm.openGate(step)
	}
	unmoved := tm.awaitHeld("before")
	tm.killSupervisor()
	tm.kill(unmoved)
	equal(t, tm.landed(), 0)
	tm.openGate("before")
	tm.crux("up")
	tm.awaitHeld("after")
	tm.killSupervisor()
	tm.openGate("after")
	equal(t, tm.landed(), 1)
	tm.crux("up")
	tm.mustSucceed(waiting(), "task add")
	equal(t, tm.landed(), 1)
	equal(t, tm.shell("cat tough.txt; git status --porcelain"), "survived")
	equal(t, len(tm.prompts("tough")), 1)
	equal(t, len(tm.readLog("tough.review")), 1)
	equal(t, len(tm.messages()), 2)
}

func TestTaskGateEndsWithTheTeam(t *testing.T) {
	tm := startTasks(t, "agents: {dev: {plugin: worker, worktree: true}}\ngates: [hold gate]")
	tm.addTask("paused", "put paused.txt paused")
	tm.awaitHeld("gate")
	tm.crux("down")
	equal(t, tm.isAlive(tm.holders("gate")[0]), false)
	tm.crux("up")
	tm.eventually("the gate to start again", func() bool { return len(tm.holders("gate")) == 2 })
	tm.killSupervisor()
	tm.crux("down")
	equal(t, tm.isAlive(tm.holders("gate")[1]), false)
	tm.openGate("gate")
	tm.crux("up")
	equal(t, tm.awaitTask("paused", types.TaskMerged).Retries, 0)
	equal(t, len(tm.prompts("paused")), 1)
}

func TestTaskOutlivesKillsAtAnyMoment(t *testing.T) {
	count := 4
	if *thorough {
		count = 16
	}
	tm := startTasks(t, `
agents: {dev: {plugin: worker, worktree: true, replicas: 2}, critic: {plugin: worker}}
gates: [check]
review: critic`)
	var plan []types.PlannedTask
	for i := range count {
		plan = append(plan, tm.planned(fmt.Sprint("n", i), fmt.Sprintf("put n%d.txt number-%[1]d", i)))
	}
	tm.addTasks(plan...)
	random := rand.New(rand.NewPCG(1, 2))
	for kills := 0; kills < 2*count && strings.Count(tm.board(), "merged") < count; kills++ {
		// This picks the moment of the kill; nothing depends on which it is.
		<-time.After(time.Duration(random.IntN(200_000)) * time.Microsecond)
		tm.killSupervisor()
		tm.crux("up")
	}
	for _, task := range plan {
		tm.awaitTask(task.ID, types.TaskMerged)
		equal(t, len(tm.prompts(task.ID)), 1)
		equal(t, len(tm.readLog(task.ID+".review")), 1)
	}
	equal(t, tm.landed(), count)
	equal(t, tm.git("status", "--porcelain"), "")
}
