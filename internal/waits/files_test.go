package waits

import (
	"testing"

	"crux/pkg/types"
)

func TestAWaitForFilesNeedsAPersonIfTheirTaskDoes(t *testing.T) {
	behind := func(id, other string, status types.TaskStatus) *types.Task {
		return &types.Task{ID: id, To: "dev", Status: status, WaitsFor: &types.WaitsFor{Cause: types.WaitFiles, Task: other}}
	}
	for _, wait := range []*types.WaitsFor{nil, Paused("a")} {
		team := Team{
			Tasks: []*types.Task{
				behind("last", "next", types.TaskWaiting), behind("next", "first", types.TaskWorking),
				{ID: "first", Status: types.TaskWorking, Agent: "a"},
			},
			Members:    []Member{{Name: "a", Role: "dev", HasWorktree: true, WaitsFor: wait}, {Name: "b", Role: "dev", HasWorktree: true}},
			Addressees: func(string) []string { return nil },
		}
		blocked := team.BlockedTasks()
		if blocked["next"].NeedsPerson() != (wait != nil) || blocked["last"].NeedsPerson() != (wait != nil) {
			t.Errorf("with a waiting for %v, the tasks wait for %v", wait, blocked)
		}
	}
}
