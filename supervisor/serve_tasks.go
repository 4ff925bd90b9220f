package supervisor

import (
	"context"
	"slices"

	"crux/internal/api"
	"crux/internal/store"
	"crux/internal/task"
	"crux/pkg/types"
)

func (s *supervisor) handleTasks(server *api.Server) {
	api.Tasks.Handle(server, func(ctx context.Context, request api.TasksRequest) (api.TaskList, error) {
		return read(ctx, s, func() (api.TaskList, bool) {
			if s.tasks.version() == request.After {
				return api.TaskList{}, false
			}
			return s.tasks.list(request.Since), true
		})
	})
	api.AddTasks.Handle(server, func(ctx context.Context, plan types.Plan) (added []types.Task, err error) {
		if err := s.checkMerged(ctx, plan.Tasks); err != nil {
			return nil, err
		}
		err = s.commit(func() (err error) {
			added, err = s.tasks.board.Add(api.Caller(ctx), plan)
			return err
		})
		return added, err
	})
	api.RetryTask.Handle(server, s.retryTask)
	api.CancelTask.Handle(server, s.onTask(func(t *store.Task, who, _ string) error { return s.tasks.board.Cancel(t, who) }))
	api.MergeTask.Handle(server, s.onTask(func(t *store.Task, _, _ string) error { return s.tasks.board.Merge(t) }))
	api.ReportTask.Handle(server, s.reportTask)
	api.TaskDiff.Handle(server, s.taskDiff)
}

// onTask makes a handler that acts on one task, and returns it as it is afterwards.
func (s *supervisor) onTask(act func(t *store.Task, who, text string) error) func(context.Context, api.TaskRequest) (types.Task, error) {
	return func(ctx context.Context, request api.TaskRequest) (after types.Task, err error) {
		err = s.commit(func() error {
			t, err := s.tasks.board.Find(request.ID)
			if err == nil {
				err = act(t, api.Caller(ctx), request.Text)
				after = t.Task
			}
			return err
		})
		return after, err
	}
}

func (s *supervisor) reportTask(ctx context.Context, report types.TaskReport) (after types.Task, err error) {
	err = s.commit(func() error {
		var current types.Message
		if job := s.router.Backlog(api.Caller(ctx)).Job; job != nil {
			current = job.Message
		}
		t, err := s.tasks.board.Report(api.Caller(ctx), current, report)
		if err == nil {
			after = t.Task
		}
		return err
	})
	return after, err
}

func (s *supervisor) taskDiff(ctx context.Context, request api.TaskRequest) (api.Diff, error) {
	t, err := s.findTask(ctx, request.ID)
	if err != nil {
		return api.Diff{}, err
	}
	repo, err := s.tasks.openRepo(ctx)
	if err != nil {
		return api.Diff{}, err
	}
	patch, err := task.Diff(ctx, repo, s.tasks.peer(t.Progress.Node), t)
	if s.followRename(err) {
		return s.taskDiff(ctx, request)
	}
	if err == nil && api.Caller(ctx) == types.User {
		_, err = s.onTask(func(t *store.Task, _, _ string) error {
			s.tasks.board.Shown(t, patch.Tree)
			return nil
		})(ctx, request)
	}
	return api.Diff{ID: t.ID, Diff: string(patch.Text)}, err
}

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
