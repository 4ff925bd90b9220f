package task

import (
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// harness is a Team whose board is made anew from what was stored before every step,
// as after a crash.
type harness struct {
	*testing.T
	*Board
	members     []Member
	messages    []*types.Message
	stored      []*store.Task
	resetAgents []string
	hasTools    bool
	notices     []string
	clock       time.Time
}

func newHarness(t *testing.T, work config.Work, plan ...types.PlannedTask) *harness {
	t.Helper()
	p := &harness{T: t, clock: time.Unix(1_800_000_000, 0)}
	for _, name := range []string{"a", "b"} {
		p.members = append(p.members, Member{AgentConfig: types.AgentConfig{Name: name, Role: "dev", Worktree: true}, Idle: true})
	}
	p.Board = NewBoard(nil, p, func() time.Time { return p.clock })
	p.Work = work
	if _, err := p.Add(types.User, types.Plan{Tasks: plan}); err != nil {
		t.Fatal(err)
	}
	p.advanceAndReload()
	return p
}

func newHarnessForOneAgent(t *testing.T, work config.Work, plan ...types.PlannedTask) *harness {
	for i := range plan {
		plan[i].To = "a"
	}
	return newHarness(t, work, plan...)
}

func planned(id string, after ...string) types.PlannedTask {
	return types.PlannedTask{ID: id, Text: "do " + id, To: "dev", After: after}
}

var (
	failedCheck = Result{check: &checkResult{Checked: worktree.Checked{Failure: &worktree.Failure{Gate: "test", Output: "boom"}}}}
	passedCheck = Result{check: &checkResult{Checked: worktree.Checked{Change: worktree.Change{Start: "start", Head: "head"}}, source: "source", hasPassed: true}}
)
