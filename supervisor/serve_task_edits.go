package supervisor

import (
	"context"

	"crux/internal/api"
	"crux/internal/store"
	"crux/pkg/types"
)

func (s *supervisor) closeTask(ctx context.Context, request api.TaskRequest) (types.Task, error) {
	return s.onTask(request.ID, func(t *store.Task) error { return s.tasks.board.Close(t, api.Caller(ctx)) })
}

func (s *supervisor) editTask(ctx context.Context, edit types.TaskEdit) (types.Task, error) {
	if edit.After != nil {
		if err := s.checkMerged(ctx, []types.PlannedTask{{After: *edit.After}}); err != nil {
			return types.Task{}, err
		}
	}
	return s.onTask(edit.ID, func(t *store.Task) error { return s.tasks.board.Edit(t, api.Caller(ctx), edit) })
}
