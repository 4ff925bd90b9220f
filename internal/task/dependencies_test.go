package task

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/internal/store"
	"crux/pkg/types"
)

// chain is a plan in which each task comes after the next, the worst order for a single pass.
func chain(n int) (plan []types.PlannedTask) {
	for i := range n - 1 {
		plan = append(plan, planned(fmt.Sprint("t", i), fmt.Sprint("t", i+1)))
	}
	return append(plan, planned(fmt.Sprint("t", n-1)))
}

// countingTeam is a Team that counts what the board asks of it.
type countingTeam struct {
	harness
	calls int
}

func (c *countingTeam) Save(*store.Task) { c.calls++ }

func (c *countingTeam) Members() []Member {
	c.calls++
	return []Member{{AgentConfig: types.AgentConfig{Name: "dev", Worktree: true}}}
}

func TestALongPlanTakesAFewStepsForEachTask(t *testing.T) {
	const n = 10_000
	team := &countingTeam{}
	b := NewBoard(nil, team, time.Now)
	plan := chain(n)
	var all []string
	for _, p := range plan {
		all = append(all, p.ID)
	}
	plan = append(plan, planned("last", all...))
	plan = append(plan, slices.Repeat([]types.PlannedTask{planned("")}, n)...)
	added, err := b.Add(types.User, types.Plan{Tasks: plan})
	if err != nil || len(types.TasksByID(added)) != len(plan) {
		t.Fatalf("%d ids for %d tasks: %v", len(types.TasksByID(added)), len(plan), err)
	}
	b.Advance()
	if detail := b.byID["last"].Detail; !strings.HasSuffix(detail, "t9 (waiting) and 9990 more") {
		t.Errorf("got %.300s", detail)
	}

	if err := b.Cancel(b.byID[all[n-1]], types.User); err != nil {
		t.Fatal(err)
	}
	b.advanceOnce()
	if !b.byID["t0"].Stranded || !b.byID["last"].Stranded || b.tasks[2*n].Stranded {
		t.Error("one pass does not find just those that are stranded")
	}
	if team.calls > 5*len(plan) {
		t.Errorf("%d calls for %d tasks", team.calls, len(plan))
	}
}

func TestALongCycleIsNamedInShort(t *testing.T) {
	plan := chain(10_000)
	plan[len(plan)-1].After = []string{"t1"}
	err := ValidatePlan(plan, []types.AgentConfig{{Name: "dev", Worktree: true}}, nil)
	if want := "cycle: t1 after t2 after t3 after t4 after t5 after t6 after t7 after t8 after 9990 others after t9999 after t1;"; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %.300v", err)
	}
}

func TestANewIDSharesNoBranchOnADiskThatIgnoresCase(t *testing.T) {
	b := NewBoard(nil, &countingTeam{}, time.Now)
	added, err := b.Add(types.User, types.Plan{Tasks: []types.PlannedTask{planned(""), planned("T1"), planned("")}})
	if err != nil || added[0].ID != "t2" || added[2].ID != "t4" {
		t.Errorf("got %+v, %v", added, err)
	}
}
