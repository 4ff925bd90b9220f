package outlook

import (
	"context"
	"slices"

	"crux/internal/api"
	"crux/internal/config"
	"crux/internal/pluginloader"
	"crux/internal/store"
	"crux/pkg/types"
)

// Follow calls enough with the view now and after each change, until it returns true.
// It outlasts a restart of the supervisor, and returns the last view that it had.
func Follow(ctx context.Context, client *api.Client, enough func(View) bool) (last View, err error) {
	for {
		team, err := api.Status.Persist(ctx, client, api.StatusRequest{})
		if err != nil {
			return last, err
		}
		// Read second, so that a task is not taken to wait for an agent that is done with it.
		list, err := api.Tasks.Persist(ctx, client, api.TasksRequest{})
		if err != nil {
			return last, err
		}
		view := View{Tasks: list.Tasks, Agents: team.Agents}
		if slices.ContainsFunc(team.Agents, func(agent api.Agent) bool { return agent.NeedsPerson }) {
			if view.Open, err = openMessages(ctx, client); err != nil {
				return last, err
			}
			if err := excuseUnattended(ctx, client, view.Agents); err != nil {
				return last, err
			}
		}
		if last = view; enough(view) {
			return last, nil
		}
		if err := change(ctx, client, list.Version, team.Version); err != nil {
			return last, err
		}
	}
}

func openMessages(ctx context.Context, client *api.Client) (open []types.Message, err error) {
	for _, status := range []types.Status{types.StatusQueued, types.StatusDelivering, types.StatusDelivered} {
		messages, err := api.Messages.Persist(ctx, client, store.Filter{Status: string(status)})
		if err != nil {
			return nil, err
		}
		open = append(open, messages...)
	}
	return open, nil
}

// excuseUnattended clears NeedsPerson where deny_after is going to give the answer.
func excuseUnattended(ctx context.Context, client *api.Client, agents []api.Agent) error {
	approvals, err := api.Approvals.Persist(ctx, client, api.None{})
	if err != nil || len(approvals) == 0 {
		return err
	}
	path, _ := config.Find(string(client.Project))
	if cfg, _ := config.Load(path, pluginloader.Adapters()); cfg != nil { // a broken file must not end a wait
		for i, agent := range agents {
			deniable := func(a api.Approval) bool { return a.Agent == agent.Name && slices.Contains(a.Answers, "deny") }
			unattended := func(a types.AgentConfig) bool { return a.Name == agent.Name && a.DenyAfter > 0 }
			if !agent.Paused && slices.ContainsFunc(approvals, deniable) && slices.ContainsFunc(cfg.Agents, unattended) {
				agents[i].NeedsPerson = false
			}
		}
	}
	return nil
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
	if _, err := api.Tasks.Persist(waiting, client, api.TasksRequest{After: tasks}); waiting.Err() == nil {
		return err
	}
	return ctx.Err()
}
