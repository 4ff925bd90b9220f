package task

import (
	"strings"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func (p *harness) wantWait(id string, cause types.WaitCause, command string) {
	p.Helper()
	t := p.byID[id]
	if w := t.WaitsFor; w == nil || w.Cause != cause || w.Command != command || w.Person != t.NeedsPerson || strings.Contains(w.Text, "`crux ") {
		p.Fatalf("%s waits for %+v, want %s and %q", id, w, cause, command)
	}
}

func (p *harness) wantJobCount(want int) {
	p.Helper()
	if len(p.Jobs()) != want {
		p.Fatalf("the jobs are %+v, want %d", p.Jobs(), want)
	}
}

// finishFirstTurn takes a task through its first turn.
func (p *harness) finishFirstTurn(id string, result Result) {
	p.Helper()
	p.finishJob(id, stepPreparing, Result{})
	p.reply(id, p.byID[id].Agent, "do "+id, "done")
	p.finishJob(id, stepChecking, result)
}

func TestATaskStoresWhyItWaitsAndUntilWhen(t *testing.T) {
	p := newHarnessForOneAgent(t, config.Work{AutoMerge: true}, planned("x"), planned("y"), planned("z", "x"))
	p.wantWait("y", types.WaitAgent, "")
	p.wantWait("z", types.WaitDependency, "")
	p.finishFirstTurn("x", passedCheck)
	p.finishJob("x", stepTryingMerge, Result{})
	p.wantStatuses("passed waiting waiting")

	// It spends no turn, frees its agent, and tells a person once.
	for range 2 {
		p.finishJob("x", stepSigning, Result{err: worktree.NotSigned{Cause: "no key"}})
		p.wantWait("x", types.WaitSigning, "crux task merge x")
		p.wantStatuses("passed! working waiting")
		p.wantJobCount(1)
		if wake := p.NextWake(); !wake.Equal(p.clock.Add(slowRetryDelay)) || len(p.notices) != 1 || p.byID["x"].Retries != 0 {
			t.Fatalf("wakes at %v, with the notices %q", wake, p.notices)
		}
		p.clock = p.NextWake()
		p.advanceAndReload()
	}
	p.finishJob("x", stepSigning, Result{err: worktree.NotSigned{Cause: "no key"}})
	if err := p.Merge(p.byID["x"]); err != nil {
		t.Fatal(err)
	}
	p.wantStatuses("passed working waiting")
	p.finishJob("x", stepSigning, Result{})
	p.finishJob("x", stepLanding, Result{err: &worktree.BaseGone{Base: "main"}})
	p.wantWait("x", types.WaitBase, "")
	p.clock = p.clock.Add(time.Hour)
	p.advanceAndReload()
	p.finishJob("x", stepLanding, Result{})
	if x := p.byID["x"]; x.Status != types.TaskMerged || x.WaitsFor != nil || !p.NextWake().IsZero() {
		t.Fatalf("x is %+v", x)
	}
}

func TestATaskFreesItsAgentWhileTheMergesGatesRun(t *testing.T) {
	p := newHarnessForOneAgent(t, config.Work{AutoMerge: true}, planned("x"), planned("y"))
	p.finishFirstTurn("x", passedCheck)
	p.finishJob("x", stepTryingMerge, Result{isInterim: true, waitsFor: mergeQueueWait()})
	p.finishFirstTurn("y", passedCheck)
	p.wantWait("y", types.WaitMerge, "")
	if p.Held("a") != nil {
		t.Fatal("a task in the queue holds its agent")
	}
}

func TestATaskThatWasAddedForAPersonToMergeStaysSo(t *testing.T) {
	p := newHarnessForOneAgent(t, config.Work{}, planned("x"))
	p.Work.AutoMerge = true
	p.finishFirstTurn("x", passedCheck)
	p.wantWait("x", types.WaitMerge, "crux task merge x")
}

func TestAnAgentIsToldOnceOfWhatWasLeftOut(t *testing.T) {
	p := newHarnessForOneAgent(t, config.Work{Retries: 1}, planned("x"))
	key := worktree.LeftOut{LeftOut: types.LeftOut{Path: "id_rsa", Reason: "a secret"}, Tell: true}
	sub := worktree.LeftOut{LeftOut: types.LeftOut{Path: "lib/"}, Blocks: true}
	result := passedCheck
	result.committed.LeftOut = []worktree.LeftOut{key}
	p.finishFirstTurn("x", result)
	p.reply("x", "a", "leaves out id_rsa (a secret)", "done")
	p.finishJob("x", stepChecking, Result{committed: worktree.Sealed{LeftOut: []worktree.LeftOut{key, sub}}})
	p.reply("x", "a", "inside the submodule lib/", "done")
	rejoined := result
	rejoined.committed.Rejoined = "c0ffee"
	p.finishJob("x", stepChecking, rejoined)
	p.reply("x", "a", "left the task's branch at c0ffee", "done")
	p.finishJob("x", stepChecking, result)
	p.wantStatuses("passed!")
	if left := p.byID["x"].LeftOut; len(left) != 1 || left[0] != key.LeftOut {
		t.Fatalf("left out: %v", left)
	}
}

func TestATaskThatMovesTakesItsWorkAndItsText(t *testing.T) {
	p := newHarnessForOneAgent(t, config.Work{}, planned("x"))
	p.finishJob("x", stepPreparing, Result{})
	p.messages[0].Status = types.StatusFailed
	p.members[0].Node = "far"
	p.advanceAndReload()
	retry := func(who string) error {
		defer p.advanceAndReload()
		return p.Retry(p.byID["x"], who, "go on")
	}
	p.byID["x"].From = "lead"
	if err := retry("lead"); err != nil || p.Jobs()[0].Node() != "" {
		t.Fatalf("%v, with the jobs %+v", err, p.Jobs())
	}
	p.finishJob("x", stepCollecting, Result{})
	p.finishJob("x", stepPreparing, Result{})
	p.reply("x", "a", "do x\ncrux adds: work on this has begun, and is in your folder. The latest on it:\ngo on", "Which?")
	p.finishJob("x", stepChecking, Result{})

	// Only a person can give up what a node that is away may have.
	p.members[0].Node = ""
	if err := retry("lead"); err != nil || p.Jobs()[0].Node() != "far" {
		t.Fatalf("%v, with the jobs %+v", err, p.Jobs())
	}
	p.finishJob("x", stepCollecting, Result{isInterim: true, waitsFor: &types.WaitsFor{Cause: types.WaitNode}})
	p.wantWait("x", types.WaitNode, "crux task retry x")
	if retry("lead") == nil || retry(types.User) != nil {
		t.Fatal("the wrong one may go on without it")
	}
	p.finishFirstTurn("x", passedCheck)
	if left := p.byID["x"].LeftOut; len(left) != 1 || !strings.Contains(left[0].Reason, "could not be fetched") {
		t.Fatalf("left out: %v", left)
	}
	p.reply("x", "a", "leaves out ./", "done")
	p.finishJob("x", stepChecking, passedCheck)
	p.wantStatuses("passed!")
}

func TestATaskSaysThatItsNodeIsOffline(t *testing.T) {
	p := newHarnessForOneAgent(t, config.Work{}, planned("x"), planned("y"))
	p.finishJob("x", stepPreparing, Result{})
	p.members[0].Away = true
	p.advanceAndReload()
	p.wantWait("x", types.WaitNode, "")
	p.wantWait("y", types.WaitNode, "")
	p.members[0].Away = false
	p.advanceAndReload()
	p.wantWait("y", types.WaitAgent, "")
	if x := p.byID["x"]; x.WaitsFor != nil || x.Detail != "" {
		t.Fatalf("x is still %+v", x)
	}
}
