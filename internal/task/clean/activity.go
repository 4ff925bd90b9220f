package clean

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"crux/internal/api"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// teamState is what can be found out about a team, with or without its supervisor.
type teamState struct {
	hasSupervisor bool
	// hasOrphans is true if agents have outlived a supervisor that was killed.
	hasOrphans bool
	// isNode is true on a node, which knows its agents but no tasks.
	isNode bool
	agents []string
	tasks  []types.Task
}

// activity returns the worktrees and branches that the team uses.
func (s teamState) activity() worktree.TeamActivity {
	activity := worktree.TeamActivity{
		IsRunning: s.hasSupervisor || s.hasOrphans, HasUnknownAgents: s.hasOrphans, Agents: s.agents, Branches: map[string]string{},
	}
	if s.isNode { // any of them may have a task
		activity.Busy = s.agents
		return activity
	}
	for _, t := range s.tasks {
		if t.Branch == "" || t.Status.HasEnded() {
			continue
		}
		activity.Branches[t.Branch] = t.ID
		if activity.IsRunning && (t.Merging || t.Status == types.TaskChecking) {
			activity.IsChecking = true
		}
		if t.Status == types.TaskWorking || t.Status == types.TaskChecking {
			activity.Busy = append(activity.Busy, t.Agent)
		}
	}
	return activity
}

func askSupervisor(ctx context.Context, client *api.Client, isNode bool) (teamState, error) {
	team, err := api.Status.Do(ctx, client, api.StatusRequest{})
	if err != nil {
		return teamState{}, err
	}
	state := teamState{hasSupervisor: true, isNode: isNode}
	for _, agent := range team.Agents {
		state.agents = append(state.agents, agent.Name)
	}
	if isNode {
		return state, nil
	}
	list, err := api.Tasks.Do(ctx, client, api.TasksRequest{})
	state.tasks = list.Tasks
	return state, err
}

// lockAndRead reads the state of a team that has no supervisor. The caller must close the lock if
// it is not nil, even after an error. A project that has never run is not locked.
func lockAndRead(p project.Project, isNode bool) (teamState, io.Closer, error) {
	state := teamState{isNode: isNode}
	if !isNode && !hasStore(p) {
		return state, nil, nil
	}
	lock, err := p.Lock()
	if err != nil {
		return state, nil, fmt.Errorf("the team is starting or stopping, so try again: %w", err)
	}
	state.hasOrphans = len(proc.Family{Mark: p.MarkPrefix()}.Members()) > 0
	if isNode {
		return state, lock, nil
	}
	stored, err := task.ReadStored(p)
	for _, t := range stored {
		state.tasks = append(state.tasks, t.Task)
	}
	return state, lock, err
}

func hasStore(p project.Project) bool {
	_, err := os.Stat(p.State(store.File))
	return !errors.Is(err, os.ErrNotExist)
}
