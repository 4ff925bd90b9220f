package supervisor

import (
	"context"

	"crux/internal/api"
	"crux/internal/store"
	"crux/pkg/types"
)

func (s *supervisor) revertTask(ctx context.Context, request api.RevertRequest) (revert types.Task, err error) {
	// A person may have taken the work out by hand, or put it back.
	if err := s.checkMerged(ctx, []types.PlannedTask{{ID: request.ID}}); err != nil {
		return revert, err
	}
	_, err = s.onTask(request.ID, func(original *store.Task) error {
		t, err := s.tasks.board.Revert(original, request.WithDependents, request.Key)
		if err == nil {
			revert = t.Task
		}
		return err
	})
	return revert, err
}
