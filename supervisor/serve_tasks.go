package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/store"
	"crux/internal/task"
	"crux/internal/task/worktree"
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

// sendCommits gives a node what its agents work on, and nothing else of the repository.
func (s *supervisor) sendCommits(ctx context.Context, node string, l *transport.Link, request transport.FetchRequest) (worktree.Parcel, error) {
	err, _ := s.submit(func() error {
		isAllowed := slices.ContainsFunc(s.tasks.board.List(), func(t store.Task) bool {
			reviewer := s.find(t.Reviewer)
			reviews := t.Status == types.TaskReview && reviewer != nil && reviewer.spec.Agent.Node == node && reviewer.spec.Agent.Worktree
			return (t.Progress.Node == node || reviews) && t.Branch == request.Name && t.Base == request.Base
		})
		if request.Name == "" {
			request.Base = s.tasks.board.Work.Base
			isAllowed = slices.ContainsFunc(s.agents, func(a *agent) bool { return a.spec.Agent.Node == node && a.spec.Agent.Worktree })
		}
		if !isAllowed {
			return fmt.Errorf("node %s has no agent that works on %q", node, cmp.Or(request.Name, request.Base))
		}
		return nil
	})
	if errors.Is(err, api.ErrNoSupervisor) {
		err = transport.ErrDown
	}
	if err != nil {
		return worktree.Parcel{}, err
	}
	repo, err := s.tasks.openRepo(ctx)
	if err != nil {
		return worktree.Parcel{}, err
	}
	parcel, err := repo.Send(ctx, l, request.Base, request.Name, request.Have)
	if s.followRename(err) && request.Name == "" {
		return s.sendCommits(ctx, node, l, request)
	}
	return parcel, err
}
