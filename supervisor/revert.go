package supervisor

import (
	"context"
	"slices"

	"crux/internal/api"
	"crux/internal/store"
	"crux/internal/task"
	"crux/pkg/types"
)

// checkMerged brings the status of the merged tasks that a plan names up to date with git.
// It runs outside the loop.
func (s *supervisor) checkMerged(ctx context.Context, planned []types.PlannedTask) error {
	if !slices.ContainsFunc(planned, func(p types.PlannedTask) bool { return p.ID != "" || len(p.After) > 0 }) {
		return nil
	}
	var tasks, merged []store.Task
	var base string
	err, _ := s.submit(func() error {
		tasks = s.tasks.board.List()
		merged = task.ReliedOn(tasks, planned)
		base = s.tasks.board.Work.Base
		return nil
	})
	if err != nil || len(merged) == 0 {
		return err
	}
	repo, err := s.tasks.openRepo(ctx)
	if err != nil {
		return err
	}
	found, err := task.Locate(ctx, repo, base, merged)
	if err != nil {
		return err
	}
	if err := task.CheckAfter(ctx, repo, base, tasks, planned, found); err != nil {
		return err
	}
	return s.commit(func() error {
		s.tasks.board.Located(found)
		return nil
	})
}

func (s *supervisor) retryTask(ctx context.Context, request api.TaskRequest) (types.Task, error) {
	t, err := s.findTask(ctx, request.ID)
	if err != nil {
		return types.Task{}, err
	}
	if err := s.checkMerged(ctx, []types.PlannedTask{{ID: t.ID, After: t.After}}); err != nil {
		return types.Task{}, err
	}
	return s.onTask(func(t *store.Task, who, text string) error { return s.tasks.board.Retry(t, who, text) })(ctx, request)
}
