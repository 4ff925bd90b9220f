package task

import (
	"strings"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func TestATaskStoresWhyItWaitsAndUntilWhen(t *testing.T) {
	h := newHarnessForOneAgent(t, config.Work{Merge: config.MergeAuto}, planned("x"), planned("y"), planned("z", "x"))
	h.wantWait("y", types.WaitAgent, "")
	h.wantWait("z", types.WaitDependency, "")
	h.finishFirstTurn("x", passedCheck)
	h.finishJob("x", stepTryingMerge, Result{candidate: worktree.Candidate{Commit: "unsigned"}})
	h.wantStatuses("passed waiting waiting")

	// It spends no turn, frees its agent, and tells a person once.
	for range 2 {
		h.finishJob("x", stepSigning, Result{err: worktree.SignError{Cause: "no key"}})
		h.wantWait("x", types.WaitSigning, "crux task merge x")
		h.wantStatuses("passed! working waiting")
		h.wantJobCount(1)
		if wake := h.NextWake(); !wake.Equal(h.clock.Add(slowRetryDelay)) || len(h.notices) != 1 || h.byID["x"].Retries != 0 {
			t.Fatalf("wakes at %v, with the notices %q", wake, h.notices)
		}
		h.clock = h.NextWake()
		h.advanceAndReload()
	}
	h.finishJob("x", stepSigning, Result{err: worktree.SignError{Cause: "no key"}})
	if err := h.Merge(h.byID["x"]); err != nil {
		t.Fatal(err)
	}
	h.wantStatuses("passed working waiting")
	h.finishJob("x", stepSigning, Result{})
	h.finishJob("x", stepLanding, Result{err: &worktree.MissingBaseError{Base: "main"}})
	h.wantWait("x", types.WaitBase, "")
	h.clock = h.clock.Add(time.Hour)
	h.advanceAndReload()
	h.finishJob("x", stepLanding, Result{})
	if x := h.byID["x"]; x.Status != types.TaskMerged || x.WaitsFor != nil || !h.NextWake().IsZero() {
		t.Fatalf("x is %+v", x)
	}
}

func TestATaskFreesItsAgentWhileTheMergesGatesRun(t *testing.T) {
	h := newHarnessForOneAgent(t, config.Work{Merge: config.MergeAuto}, planned("x"), planned("y"))
	h.finishFirstTurn("x", passedCheck)
	h.finishJob("x", stepTryingMerge, Result{candidate: worktree.Candidate{Commit: "unsigned", NeedsGates: true}})
	h.finishFirstTurn("y", passedCheck)
	h.wantWait("y", types.WaitMerge, "")
	if h.TaskInWorktree("a") != nil {
		t.Fatal("a task in the queue holds its agent")
	}
}

func TestATaskThatWasAddedForAPersonToMergeStaysSo(t *testing.T) {
	h := newHarnessForOneAgent(t, config.Work{}, planned("x"))
	h.Work.Merge = config.MergeAuto
	h.finishFirstTurn("x", passedCheck)
	h.wantWait("x", types.WaitMerge, "crux task merge x")
}

func TestAnAgentIsToldOnceOfWhatWasLeftOut(t *testing.T) {
	h := newHarnessForOneAgent(t, config.Work{Retries: 1}, planned("x"))
	key := worktree.LeftOut{LeftOut: types.LeftOut{Path: "id_rsa", Reason: "a secret"}, ShouldTellAgent: true}
	sub := worktree.LeftOut{LeftOut: types.LeftOut{Path: "lib/"}, BlocksMerge: true}
	result := passedCheck
	result.committed.LeftOut = []worktree.LeftOut{key}
	h.finishFirstTurn("x", result)
	h.reply("x", "a", "leaves out id_rsa (a secret)", "done")
	h.finishJob("x", stepRunningGates, Result{committed: worktree.CommitResult{LeftOut: []worktree.LeftOut{key, sub}}})
	h.reply("x", "a", "inside the submodule lib/", "done")
	rejoined := result
	rejoined.committed.Rejoined = "c0ffee"
	h.finishJob("x", stepRunningGates, rejoined)
	h.reply("x", "a", "left the task's branch at c0ffee", "done")
	h.finishJob("x", stepRunningGates, result)
	h.wantStatuses("passed!")
	if left := h.byID["x"].LeftOut; len(left) != 1 || left[0] != key.LeftOut {
		t.Fatalf("left out: %v", left)
	}
}

func TestATaskThatMovesTakesItsWorkAndItsText(t *testing.T) {
	h := newHarnessForOneAgent(t, config.Work{}, planned("x"))
	h.finishJob("x", stepPreparing, Result{})
	h.messages[0].Status = types.StatusFailed
	h.members[0].Node = "far"
	h.advanceAndReload()
	retry := func(who string) error {
		defer h.advanceAndReload()
		return h.Retry(h.byID["x"], who, "go on")
	}
	h.byID["x"].From = "lead"
	if err := retry("lead"); err != nil || h.Jobs()[0].Node() != "" {
		t.Fatalf("%v, with the jobs %+v", err, h.Jobs())
	}
	h.finishJob("x", stepCollecting, Result{})
	h.finishJob("x", stepPreparing, Result{})
	h.reply("x", "a", "do x\ncrux adds: work on this has begun, and is in your folder. The latest on it:\ngo on", "Which?")
	h.finishJob("x", stepRunningGates, Result{})

	// Only a person can give up what a node that is away may have.
	h.members[0].Node = ""
	if err := retry("lead"); err != nil || h.Jobs()[0].Node() != "far" {
		t.Fatalf("%v, with the jobs %+v", err, h.Jobs())
	}
	h.finishJob("x", stepCollecting, Result{isInterim: true, waitsFor: &types.WaitsFor{Cause: types.WaitNode}})
	h.wantWait("x", types.WaitNode, "crux task retry x")
	if retry("lead") == nil || retry(types.User) != nil {
		t.Fatal("the wrong one may go on without it")
	}
	h.finishFirstTurn("x", passedCheck)
	if left := h.byID["x"].LeftOut; len(left) != 1 || !strings.Contains(left[0].Reason, "could not be fetched") {
		t.Fatalf("left out: %v", left)
	}
	h.reply("x", "a", "leaves out ./", "done")
	h.finishJob("x", stepRunningGates, passedCheck)
	h.wantStatuses("passed!")
}

func TestATaskSaysThatItsNodeIsOffline(t *testing.T) {
	h := newHarnessForOneAgent(t, config.Work{}, planned("x"), planned("y"))
	h.finishJob("x", stepPreparing, Result{})
	h.members[0].IsOffline = true
	h.advanceAndReload()
	h.wantWait("x", types.WaitNode, "")
	h.wantWait("y", types.WaitNode, "")
	h.members[0].IsOffline = false
	h.advanceAndReload()
	h.wantWait("y", types.WaitAgent, "")
	if x := h.byID["x"]; x.WaitsFor != nil || x.Detail != "" {
		t.Fatalf("x is still %+v", x)
	}
}
