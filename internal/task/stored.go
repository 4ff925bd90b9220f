package task

import (
	"errors"
	"slices"

	"crux/internal/api"
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/usage"
	"crux/pkg/types"
)

// ReadStored returns a project's tasks from its store, for a command that finds no supervisor.
func ReadStored(p project.Project) (tasks []store.Task, err error) {
	err = store.WithReadOnly(p.State(store.File), func(s *store.Store) error {
		stored, err := s.Tasks()
		for _, t := range stored {
			upgrade(t)
			tasks = append(tasks, *t)
		}
		return err
	})
	return tasks, err
}

// ErrNoStore means that a project has no store of tasks, as on a node.
var ErrNoStore = errors.New("no tasks are stored here")

// ReadStoredHistory is ReadHistory for a command that finds no supervisor.
func ReadStoredHistory(p project.Project, request api.HistoryRequest, prices usage.Prices) (history api.TaskHistory, err error) {
	err = withStoredTask(p, request.ID, func(s *store.Store, t store.Task) (err error) {
		history, err = ReadHistory(p, s, t, prices, request.IsBrief)
		return err
	})
	return history, err
}

// ReadStoredGateLogs is ReadGateLogs for a command that finds no supervisor.
func ReadStoredGateLogs(p project.Project, id string, number int) (runs api.GateRuns, err error) {
	err = withStoredTask(p, id, func(_ *store.Store, t store.Task) (err error) {
		runs, err = ReadGateLogs(p, t.Task, number)
		return err
	})
	return runs, err
}

func withStoredTask(p project.Project, id string, read func(*store.Store, store.Task) error) error {
	hasStore := false
	err := store.WithReadOnly(p.State(store.File), func(s *store.Store) error {
		hasStore = true
		tasks, err := s.Tasks()
		if err != nil {
			return err
		}
		index := slices.IndexFunc(tasks, func(t *store.Task) bool { return t.ID == id })
		if index < 0 {
			return NotFound(id)
		}
		upgrade(tasks[index])
		return read(s, *tasks[index])
	})
	if err == nil && !hasStore {
		return ErrNoStore
	}
	return err
}

// upgrade fills in the fields that an earlier release did not store. A task that has a step gets its wait
// when that step is taken.
func upgrade(t *store.Task) {
	if t.Title == "" {
		t.Title = defaultTitle(t.Text)
	}
	if t.LeftOut == nil {
		t.LeftOut = []types.LeftOut{}
	}
	if t.Risks == nil {
		t.Risks = []types.Risk{}
	}
	switch {
	case t.WaitsFor != nil || t.Progress.Step != stepNone:
	case t.Status == types.TaskPassed:
		t.WaitsFor = &types.WaitsFor{Cause: types.WaitMerge, Text: t.Detail, Command: taskCommand("merge", t), Person: true}
	case t.Status == types.TaskNeedsInput:
		t.WaitsFor = questionWait(t, t.Detail, "")
	}
	// That release stored each commit as the head, whether or not it had passed.
	hasPassed := t.Status == types.TaskPassed || t.Status == types.TaskReview || t.Commit != ""
	if t.Progress.SourceCommit == "" && !hasPassed {
		t.Progress.HeadCommit = ""
	}
}
