package supervisor

import (
	"context"
	"slices"

	"crux/internal/api"
	"crux/internal/store"
	"crux/internal/task"
	"crux/internal/usage"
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
	api.AddTasks.Handle(server, s.addTasks)
	api.StartRun.Handle(server, s.addTasks)
	api.EndRun.Handle(server, s.endRun)
	api.RetryTask.Handle(server, s.retryTask)
	api.CancelTask.Handle(server, func(ctx context.Context, request api.TaskRequest) (types.Task, error) {
		return s.onTask(request.ID, func(t *store.Task) error { return s.tasks.board.Cancel(t, api.Caller(ctx)) })
	})
	api.MergeTask.Handle(server, func(_ context.Context, request api.TaskRequest) (types.Task, error) {
		return s.onTask(request.ID, func(t *store.Task) error { return s.tasks.board.Merge(t) })
	})
	api.RevertTask.Handle(server, s.revertTask)
	api.EditTask.Handle(server, s.editTask)
	api.CloseTask.Handle(server, s.closeTask)
	api.ReportTask.Handle(server, s.reportTask)
	api.TaskDiff.Handle(server, s.taskDiff)
	api.TaskLog.Handle(server, s.taskHistory)
	api.GateLogs.Handle(server, s.gateLogs)
}

func (s *supervisor) addTasks(ctx context.Context, plan types.Plan) (added []types.Task, err error) {
	if err := s.checkMerged(ctx, plan.Tasks); err != nil {
		return nil, err
	}
	if err := s.adoptBases(ctx, plan.Tasks); err != nil {
		return nil, err
	}
	err = s.commit(func() (err error) {
		plan.Thread = s.threadOfTurn(api.Caller(ctx))
		added, err = s.tasks.board.Add(api.Caller(ctx), plan)
		return err
	})
	if plan.OmitResult {
		return nil, err
	}
	return added, err
}

// findTask returns a copy of a task, for use outside the loop.
func (s *supervisor) findTask(ctx context.Context, id string) (store.Task, error) {
	var found store.Task
	var findErr error
	err := s.await(ctx, func() bool {
		var t *store.Task
		if t, findErr = s.tasks.board.Find(id); findErr == nil {
			found = store.Task{Task: s.tasks.public(t), Progress: t.Progress}
		}
		return true
	})
	if err != nil {
		return store.Task{}, err
	}
	return found, findErr
}

// onTask runs act on one task in the loop, commits, and returns the task as act has left it.
func (s *supervisor) onTask(id string, act func(*store.Task) error) (after types.Task, err error) {
	err = s.commit(func() error {
		t, err := s.tasks.board.Find(id)
		if err != nil {
			return err
		}
		err = act(t)
		after = t.Task
		return err
	})
	return after, err
}

func (s *supervisor) reportTask(ctx context.Context, report types.TaskReport) (after types.Task, err error) {
	err = s.commit(func() error {
		var current types.Message
		if job := s.router.Backlog(api.Caller(ctx)).Job; job != nil {
			current = job.Message
		}
		t, err := s.tasks.board.Report(api.Caller(ctx), current, report)
		if err != nil {
			return err
		}
		after = t.Task
		return nil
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
		_, err = s.onTask(request.ID, func(t *store.Task) error {
			s.tasks.board.SetShownTree(t, patch.Tree)
			return nil
		})
	}
	return api.Diff{ID: t.ID, Diff: string(patch.Text)}, err
}

func (s *supervisor) taskHistory(ctx context.Context, request api.HistoryRequest) (api.TaskHistory, error) {
	t, err := s.findTask(ctx, request.ID)
	if err != nil {
		return api.TaskHistory{}, err
	}
	prices, err := read(ctx, s, func() (usage.Prices, bool) { return s.config.Prices, true })
	if err != nil {
		return api.TaskHistory{}, err
	}
	return task.ReadHistory(s.host.Project, s.store, t, prices, request.IsBrief)
}

func (s *supervisor) gateLogs(ctx context.Context, request api.GateLogsRequest) (api.GateRuns, error) {
	t, err := s.findTask(ctx, request.ID)
	if err != nil {
		return api.GateRuns{}, err
	}
	return task.ReadGateLogs(s.host.Project, t.Task, request.Run)
}

// checkMerged asks git whether the merged tasks that a plan refers to are still in the base,
// and updates their status. It runs outside the loop.
func (s *supervisor) checkMerged(ctx context.Context, planned []types.PlannedTask) error {
	if !slices.ContainsFunc(planned, func(p types.PlannedTask) bool { return p.ID != "" || len(p.After) > 0 }) {
		return nil
	}
	var tasks, merged []store.Task
	var base, newBase string
	err := s.inLoop(func() error {
		tasks = s.tasks.board.List()
		merged = task.MergedTasksIn(tasks, planned)
		base = s.tasks.board.Work.Base
		newBase = s.tasks.board.BaseOfTurn(api.Caller(ctx), s.threadOfTurn(api.Caller(ctx)))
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
	if err := task.CheckDependencies(ctx, repo, newBase, tasks, planned, found); err != nil {
		return err
	}
	return s.commit(func() error {
		s.tasks.board.ApplyLocations(found)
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
	return s.onTask(request.ID, func(t *store.Task) error {
		if request.To != "" {
			return s.tasks.board.Reassign(t, api.Caller(ctx), request.To, request.Text)
		}
		return s.tasks.board.Retry(t, api.Caller(ctx), request.Text)
	})
}
