package supervisor

import (
	"context"

	"crux/internal/api"
	"crux/internal/store"
	"crux/internal/task"
)

// handleTaskLogs reads the store and the logs outside the loop.
func (s *supervisor) handleTaskLogs(server *api.Server) {
	api.TaskStory.Handle(server, func(ctx context.Context, request api.TaskRequest) (api.Story, error) {
		t, err := s.findTask(ctx, request.ID)
		if err != nil {
			return api.Story{}, err
		}
		return task.ReadStory(s.host.Project, s.store, t.Task)
	})
	api.GateLogs.Handle(server, func(ctx context.Context, request api.GateLogsRequest) (api.GateRuns, error) {
		t, err := s.findTask(ctx, request.ID)
		if err != nil {
			return api.GateRuns{}, err
		}
		return task.ReadGateLogs(s.host.Project, t.Task, request.Run)
	})
}

func (s *supervisor) findTask(ctx context.Context, id string) (store.Task, error) {
	type answer struct {
		task store.Task
		err  error
	}
	found, err := read(ctx, s, func() (answer, bool) {
		t, err := s.tasks.board.Find(id)
		if err != nil {
			return answer{err: err}, true
		}
		return answer{task: store.Task{Task: s.tasks.public(t), Progress: t.Progress}}, true
	})
	if err != nil {
		return store.Task{}, err
	}
	return found.task, found.err
}
