package outlook

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/internal/store"
	"crux/pkg/types"
)

func TestWhoWaitsForAPerson(t *testing.T) {
	at := func(status store.TaskStatus, agent string) store.Task {
		return store.Task{ID: "t", Status: status, Agent: agent, Thread: "m1", NeedsPerson: status == store.TaskNeedsInput}
	}
	waiting := func(id, to string, after ...string) store.Task {
		return store.Task{ID: id, Status: store.TaskWaiting, To: to, After: after}
	}
	for _, test := range []struct {
		name, held, want string
		tasks            []store.Task
	}{
		{"all move", "", "", []store.Task{at(store.TaskWorking, "a"), waiting("u", "dev", "t")}},
		{"behind a question", "", "t u v", []store.Task{waiting("v", "dev", "u"), waiting("u", "dev", "t"), at(store.TaskNeedsInput, "a")}},
		{"a question frees its agent", "", "t", []store.Task{at(store.TaskNeedsInput, "a"), waiting("u", "a")}},
		{"a blocked agent", "a", "t u", []store.Task{at(store.TaskWorking, "a"), waiting("u", "a"), waiting("v", "dev")}},
		{"gates need no agent", "a", "", []store.Task{at(store.TaskChecking, "a")}},
		{"every taker is held", "a b", "u", []store.Task{waiting("u", "dev")}},
		{"its turn has not come", "b", "", []store.Task{at(store.TaskWorking, "a"), waiting("u", "b", "t")}},
		{"a held reviewer keeps the author too", "critic", "t u", []store.Task{at(store.TaskReview, "a"), waiting("u", "a")}},
		{"stranded is over", "a b", "", []store.Task{at(store.TaskFailed, "a"), {ID: "u", Status: store.TaskWaiting, To: "dev", Stranded: true}}},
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
