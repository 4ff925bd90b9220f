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
		list.Update(changed)
		if isDone(list.Tasks) {
			return list.Tasks, nil
		}
	}
}
