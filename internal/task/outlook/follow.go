package outlook

import (
	"context"
	"slices"

	"crux/internal/api"
	"crux/pkg/types"
)

// Follow calls enough with the view now and after each change, until it returns true.
// It outlasts a restart of the supervisor, and returns the last view that it had.
func Follow(ctx context.Context, client *api.Client, enough func(View) bool) (last View, err error) {
	var list api.TaskList
	for {
		team, err := api.Status.Persist(ctx, client, api.StatusRequest{})
		if err != nil {
			return last, err
		}
		// Read second, so that a task is not taken to wait for an agent that is done with it.
		changed, err := api.Tasks.Persist(ctx, client, api.TasksRequest{Since: list.Version})
		if err != nil {
			return last, err
		}
		list.Update(changed)
		view := View{Tasks: list.Tasks, Agents: team.Agents}
		if slices.ContainsFunc(team.Agents, func(agent api.Agent) bool { return agent.NeedsPerson }) {
			if view.Open, err = openMessages(ctx, client); err != nil {
				return last, err
			}
		}
		last = view
		if enough(view) {
			return last, nil
		}
		if err := change(ctx, client, list.Version, team.Version); err != nil {
			return last, err
		}
	}
}

func openMessages(ctx context.Context, client *api.Client) (open []types.Message, err error) {
	for _, status := range []types.Status{types.StatusQueued, types.StatusDelivering, types.StatusDelivered} {
		messages, err := api.Messages.Persist(ctx, client, types.MessageFilter{Status: string(status)})
		if err != nil {
			return nil, err
		}
		open = append(open, messages...)
	}
	return open, nil
}

// change returns once the tasks or the team have another version.
func change(ctx context.Context, client *api.Client, tasks string, team uint64) error {
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		// The wait for the tasks is the one that meets, and outlasts, any failure.
		if _, err := api.Status.Do(waiting, client, api.StatusRequest{After: team}); err == nil {
			stop()
		}
	}()
	if _, err := api.Tasks.Persist(waiting, client, api.TasksRequest{After: tasks, Since: tasks}); waiting.Err() == nil {
		return err
	}
	return ctx.Err()
}
