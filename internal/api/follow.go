package api

import (
	"context"

	"crux/pkg/types"
)

// Follow calls isDone with all the tasks, now and after each change, until it returns true.
// It survives a restart of the supervisor, and returns the tasks as it last saw them.
func (c *Client) Follow(ctx context.Context, isDone func([]types.Task) bool) ([]types.Task, error) {
	var list TaskList
	for {
		changed, err := Tasks.DoWithRetry(ctx, c, TasksRequest{After: list.Version, Since: list.Version})
		if err != nil {
			return list.Tasks, err
		}
		for i := range changed.Tasks {
			fillInWait(&changed.Tasks[i])
		}
		list.Update(changed)
		if isDone(list.Tasks) {
			return list.Tasks, nil
		}
	}
}

// fillInWait gives a task that needs a person its wait, if it has none. After an upgrade, a team
// keeps its old supervisor until `crux down`, and that may not send waits_for.
func fillInWait(t *types.Task) {
	needsPerson := t.NeedsPerson || t.Status == types.TaskNeedsInput
	if t.WaitsFor != nil || !needsPerson {
		return
	}
	t.NeedsPerson = true
	t.WaitsFor = &types.WaitsFor{Cause: types.WaitQuestion, Text: t.Detail, Person: true}
	if t.Status == types.TaskPassed {
		t.WaitsFor.Cause = types.WaitMerge
	}
}
