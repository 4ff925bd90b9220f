package supervisor

import (
	"context"

	"crux/internal/api"
	"crux/internal/store"
	"crux/internal/task"
	"crux/pkg/types"
)

func (s *supervisor) closeTask(ctx context.Context, request api.TaskRequest) (types.Task, error) {
	return s.onTask(request.ID, func(t *store.Task) error { return s.tasks.board.Close(t, api.Caller(ctx)) })
}

func (s *supervisor) editTask(ctx context.Context, edit types.TaskEdit) (types.Task, error) {
	if edit.After != nil {
		t, err := s.findTask(ctx, edit.ID)
		if err != nil {
			return types.Task{}, err
		}
		if err := s.checkMerged(ctx, []types.PlannedTask{edit.Apply(types.PlannedTask{Base: task.OwnBase(&t)})}); err != nil {
			return types.Task{}, err
		}
	}
	if edit.Base != nil {
		if err := s.adoptBases(ctx, []types.PlannedTask{{ID: edit.ID, Base: *edit.Base}}); err != nil {
			return types.Task{}, err
		}
	}
	return s.onTask(edit.ID, func(t *store.Task) error { return s.tasks.board.Edit(t, api.Caller(ctx), edit) })
}
