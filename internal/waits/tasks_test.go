package waits

import (
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
)

func TestTasksInheritAWaitForAPerson(t *testing.T) {
	at := func(status types.TaskStatus, agent string) *types.Task {
		task := &types.Task{ID: "t", Status: status, Agent: agent, Thread: "m1", NeedsPerson: status == types.TaskNeedsInput}
		if task.NeedsPerson {
			task.WaitsFor = &types.WaitsFor{Cause: types.WaitQuestion, Person: true}
		}
		return task
	}
	waiting := func(id, to string, after ...string) *types.Task {
		return &types.Task{ID: id, Status: types.TaskWaiting, To: to, After: after}
	}
	for _, test := range []struct {
		name, held, want string
		tasks            []*types.Task
	}{
		{"all move", "", "", []*types.Task{at(types.TaskWorking, "a"), waiting("u", "dev", "t")}},
		{"behind a question", "", "u:dependency v:dependency", []*types.Task{waiting("v", "dev", "u"), waiting("u", "dev", "t"), at(types.TaskNeedsInput, "a")}},
		{"a question frees its agent", "", "", []*types.Task{at(types.TaskNeedsInput, "a"), waiting("u", "a")}},
		{"a blocked agent", "a", "t:pause u:pause", []*types.Task{at(types.TaskWorking, "a"), waiting("u", "a"), waiting("v", "dev")}},
		{"gates need no agent", "a", "", []*types.Task{at(types.TaskChecking, "a")}},
		{"every taker is held", "a b", "u:pause", []*types.Task{waiting("u", "dev")}},
		{"its turn has not come", "b", "", []*types.Task{at(types.TaskWorking, "a"), waiting("u", "b", "t")}},
		{"a held reviewer keeps the author too", "critic", "t:pause u:agent", []*types.Task{at(types.TaskReview, "a"), waiting("u", "a")}},
		{"stranded is over", "a b", "", []*types.Task{at(types.TaskFailed, "a"), {ID: "u", Status: types.TaskWaiting, To: "dev", Stranded: true}}},
		{"even if it had started", "a", "", []*types.Task{{ID: "t", Status: types.TaskWorking, Agent: "a", Stranded: true}}},
	} {
		team := Team{Tasks: test.tasks, Addressees: func(string) []string { return []string{"qa"} }, Members: []Member{
			{Name: "a", Role: "dev", HasWorktree: true}, {Name: "b", Role: "dev", HasWorktree: true},
			{Name: "c", Role: "dev"}, {Name: "critic", Role: "qa"},
		}}
		for i, m := range team.Members {
			if slices.Contains(strings.Fields(test.held), m.Name) {
				team.Members[i].WaitsFor = Paused(m.Name)
			}
		}
		var got []string
		for id, w := range team.BlockedTasks() {
			got = append(got, id+":"+string(w.Cause))
		}
		slices.Sort(got)
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, want %q", test.name, got, test.want)
		}
	}
}

func TestATaskInheritsItsAgentsUsageLimit(t *testing.T) {
	team := Team{
		Tasks:   []*types.Task{{ID: "t", Status: types.TaskWorking, Agent: "a"}, {ID: "u", Status: types.TaskWaiting, To: "a"}},
		Members: []Member{{Name: "a", HasWorktree: true, WaitsFor: &types.WaitsFor{Cause: types.WaitLimit, Text: "parked"}}},
	}
	got := team.BlockedTasks()
	if want := (types.WaitsFor{Cause: types.WaitLimit, Text: "a: parked"}); len(got) != 1 || got["t"] == nil || *got["t"] != want {
		t.Errorf("got %v, want only t with %v", got, want)
	}
}

func TestATaskNeedsNoPersonForAHungAgentThatCruxWillRestart(t *testing.T) {
	for _, hasStallTimeout := range []bool{true, false} {
		hung := &types.WaitsFor{Cause: types.WaitStall, Person: true}
		team := Team{
			Tasks:      []*types.Task{{ID: "t", Status: types.TaskWorking, Agent: "a"}},
			Members:    []Member{{Name: "a", HasWorktree: true, HasStallTimeout: hasStallTimeout, WaitsFor: hung}},
			Addressees: func(string) []string { return []string{"a"} },
		}
		if w := team.BlockedTasks()["t"]; w.NeedsPerson() == hasStallTimeout {
			t.Errorf("with a stall_timeout %t, the task waits for %v", hasStallTimeout, w)
		}
	}
}
