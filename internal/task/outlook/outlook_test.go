package outlook

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

func TestWhoWaitsForAPerson(t *testing.T) {
	at := func(status types.TaskStatus, agent string) types.Task {
		return types.Task{ID: "t", Status: status, Agent: agent, Thread: "m1", NeedsPerson: status == types.TaskNeedsInput}
	}
	waiting := func(id, to string, after ...string) types.Task {
		return types.Task{ID: id, Status: types.TaskWaiting, To: to, After: after}
	}
	for _, test := range []struct {
		name, held, want string
		tasks            []types.Task
	}{
		{"all move", "", "", []types.Task{at(types.TaskWorking, "a"), waiting("u", "dev", "t")}},
		{"behind a question", "", "t u v", []types.Task{waiting("v", "dev", "u"), waiting("u", "dev", "t"), at(types.TaskNeedsInput, "a")}},
		{"a question frees its agent", "", "t", []types.Task{at(types.TaskNeedsInput, "a"), waiting("u", "a")}},
		{"a blocked agent", "a", "t u", []types.Task{at(types.TaskWorking, "a"), waiting("u", "a"), waiting("v", "dev")}},
		{"gates need no agent", "a", "", []types.Task{at(types.TaskChecking, "a")}},
		{"every taker is held", "a b", "u", []types.Task{waiting("u", "dev")}},
		{"its turn has not come", "b", "", []types.Task{at(types.TaskWorking, "a"), waiting("u", "b", "t")}},
		{"a held reviewer keeps the author too", "critic", "t u", []types.Task{at(types.TaskReview, "a"), waiting("u", "a")}},
		{"stranded is over", "a b", "", []types.Task{at(types.TaskFailed, "a"), {ID: "u", Status: types.TaskWaiting, To: "dev", Stranded: true}}},
	} {
		view := View{Tasks: test.tasks, Open: []types.Message{{Thread: "m1", To: "qa"}}, Agents: []api.Agent{
			{Name: "a", Role: "dev", Worktree: true}, {Name: "b", Role: "dev", Worktree: true}, {Name: "c", Role: "dev"}, {Name: "critic", Role: "qa"},
		}}
		for i, agent := range view.Agents {
			view.Agents[i].NeedsPerson = slices.Contains(strings.Fields(test.held), agent.Name)
		}
		if needs := view.Needs(); strings.Join(slices.Sorted(maps.Keys(needs)), " ") != test.want {
			t.Errorf("%s: got %v, want %q", test.name, needs, test.want)
		}
	}
}
