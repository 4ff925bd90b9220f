package task

import (
	"strings"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

func (p *play) waits(id string, cause types.WaitCause, command string) {
	p.Helper()
	t := p.byID[id]
	if w := t.WaitsFor; w == nil || w.Cause != cause || w.Command != command || w.Person != t.NeedsPerson || strings.Contains(w.Text, "`crux ") {
		p.Fatalf("%s waits for %+v, want %s and %q", id, w, cause, command)
	}
}

func (p *play) hasJobs(want int) {
	p.Helper()
	if len(p.Jobs()) != want {
		p.Fatalf("the jobs are %+v, want %d", p.Jobs(), want)
	}
}

// worked takes a task through its first turn.
func (p *play) worked(id string, result Result) {
	p.Helper()
	p.did(id, preparing, Result{})
	p.answers(id, p.byID[id].Agent, "do "+id, "done")
	p.did(id, checking, result)
}

func alone(t *testing.T, work config.Work, plan ...types.PlannedTask) *play {
	for i := range plan {
		plan[i].To = "a"
	}
	return newPlay(t, work, plan...)
}

func TestATaskStoresWhyItWaitsAndUntilWhen(t *testing.T) {
	p := alone(t, config.Work{AutoMerge: true}, planned("x"), planned("y"), planned("z", "x"))
	p.waits("y", types.WaitAgent, "")
	p.waits("z", types.WaitDependency, "")
	p.worked("x", green)
	p.did("x", trying, Result{})
	p.are("passed waiting waiting")

	// It spends no turn, frees its agent, and tells a person once.
	for range 2 {
		p.did("x", signing, Result{err: worktree.NotSigned{Cause: "no key"}})
		p.waits("x", types.WaitSigning, "crux task merge x")
		p.are("passed! working waiting")
		p.hasJobs(1)
		if wake := p.NextWake(); !wake.Equal(p.clock.Add(slowRetry)) || len(p.notices) != 1 || p.byID["x"].Retries != 0 {
			t.Fatalf("wakes at %v, with the notices %q", wake, p.notices)
		}
		p.clock = p.NextWake()
		p.settle()
	}
	p.did("x", signing, Result{err: worktree.NotSigned{Cause: "no key"}})
	if err := p.Merge(p.byID["x"]); err != nil {
		t.Fatal(err)
	}
	p.are("passed working waiting")
	p.did("x", signing, Result{})
	p.did("x", landing, Result{err: &worktree.BaseGone{Base: "main"}})
	p.waits("x", types.WaitBase, "")
	p.clock = p.clock.Add(time.Hour)
	p.settle()
	p.did("x", landing, Result{})
	if x := p.byID["x"]; x.Status != types.TaskMerged || x.WaitsFor != nil || !p.NextWake().IsZero() {
		t.Fatalf("x is %+v", x)
	}
}

func TestATaskFreesItsAgentWhileTheMergesGatesRun(t *testing.T) {
	p := alone(t, config.Work{AutoMerge: true}, planned("x"), planned("y"))
	p.worked("x", green)
	p.did("x", trying, Result{interim: true, waits: inQueue()})
	p.worked("y", green)
	p.waits("y", types.WaitMerge, "")
	if p.Held("a") != nil {
		t.Fatal("a task in the queue holds its agent")
	}
}

func TestATaskThatWasAddedForAPersonToMergeStaysSo(t *testing.T) {
	p := alone(t, config.Work{}, planned("x"))
	p.Work.AutoMerge = true
	p.worked("x", green)
	p.waits("x", types.WaitMerge, "crux task merge x")
}

func TestAnAgentIsToldOnceOfWhatWasLeftOut(t *testing.T) {
	p := alone(t, config.Work{Retries: 1}, planned("x"))
	key := worktree.LeftOut{LeftOut: types.LeftOut{Path: "id_rsa", Reason: "a secret"}, Tell: true}
	sub := worktree.LeftOut{LeftOut: types.LeftOut{Path: "lib/"}, Blocks: true}
	result := green
	result.sealed.LeftOut = []worktree.LeftOut{key}
	p.worked("x", result)
	p.answers("x", "a", "leaves out id_rsa (a secret)", "done")
	p.did("x", checking, Result{sealed: worktree.Sealed{LeftOut: []worktree.LeftOut{key, sub}}})
	p.answers("x", "a", "inside the submodule lib/", "done")
	rejoined := result
	rejoined.sealed.Rejoined = "c0ffee"
	p.did("x", checking, rejoined)
	p.answers("x", "a", "left the task's branch at c0ffee", "done")
	p.did("x", checking, result)
	p.are("passed!")
	if left := p.byID["x"].LeftOut; len(left) != 1 || left[0] != key.LeftOut {
		t.Fatalf("left out: %v", left)
	}
}

func TestATaskThatMovesTakesItsWorkAndItsText(t *testing.T) {
	p := alone(t, config.Work{}, planned("x"))
	p.did("x", preparing, Result{})
	p.messages[0].Status = types.StatusFailed
	p.members[0].Node = "far"
	p.settle()
	retry := func(who string) error {
		defer p.settle()
		return p.Retry(p.byID["x"], who, "go on")
	}
	p.byID["x"].From = "lead"
	if err := retry("lead"); err != nil || p.Jobs()[0].Node() != "" {
		t.Fatalf("%v, with the jobs %+v", err, p.Jobs())
	}
	p.did("x", collecting, Result{})
	p.did("x", preparing, Result{})
	p.answers("x", "a", "do x\ncrux adds: work on this has begun, and is in your folder. The latest on it:\ngo on", "Which?")
	p.did("x", checking, Result{})

	// Only a person can give up what a node that is away may have.
	p.members[0].Node = ""
	if err := retry("lead"); err != nil || p.Jobs()[0].Node() != "far" {
		t.Fatalf("%v, with the jobs %+v", err, p.Jobs())
	}
	p.did("x", collecting, Result{interim: true, waits: &types.WaitsFor{Cause: types.WaitNode}})
	p.waits("x", types.WaitNode, "crux task retry x")
	if retry("lead") == nil || retry(types.User) != nil {
		t.Fatal("the wrong one may go on without it")
	}
	p.worked("x", green)
	if left := p.byID["x"].LeftOut; len(left) != 1 || !strings.Contains(left[0].Reason, "could not be fetched") {
		t.Fatalf("left out: %v", left)
	}
	p.answers("x", "a", "leaves out ./", "done")
	p.did("x", checking, green)
	p.are("passed!")
}

func TestATaskSaysThatItsNodeIsOutOfReach(t *testing.T) {
	p := alone(t, config.Work{}, planned("x"), planned("y"))
	p.did("x", preparing, Result{})
	p.members[0].Away = true
	p.settle()
	p.waits("x", types.WaitNode, "")
	p.waits("y", types.WaitNode, "")
	p.members[0].Away = false
	p.settle()
	p.waits("y", types.WaitAgent, "")
	if x := p.byID["x"]; x.WaitsFor != nil || x.Detail != "" {
		t.Fatalf("x is still %+v", x)
	}
}

func TestTheCommitsMessage(t *testing.T) {
	long := strings.Repeat("word ", 20) + "end"
	for _, c := range []struct{ text, own, reported, want string }{
		{"Add a lexer", "", "", "Add a lexer"},
		{"Add a lexer\nwith tests", "", "", "Add a lexer\n\nwith tests"},
		{"Add a lexer", "feat: own", "", "feat: own"},
		{"Add a lexer", "feat: own", "feat: reported", "feat: reported"},
		{long, "", "", "\n\n" + long},
	} {
		got := commitMessage(store.Task{Task: types.Task{Text: c.text}, Progress: store.Progress{CommitMessage: c.reported}}, c.own)
		if got != c.want && (c.text != long || !strings.HasSuffix(got, c.want)) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
