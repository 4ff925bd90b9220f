package task

import (
	"crux/internal/api"
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task/gatelog"
	"crux/pkg/types"
)

// ReadHistory returns a task's history: its events, its messages and the runs of its gates.
func ReadHistory(p project.Project, s *store.Store, t types.Task) (history api.TaskHistory, err error) {
	history = api.TaskHistory{Task: t, Messages: []types.Message{}, Gates: gatelog.List(gatelog.Folder(p, t.ID), t.Created)}
	history.Events, err = s.TaskEvents(t.ID)
	if err != nil || t.Thread == "" {
		return history, err
	}
	messages, err := s.Messages(types.MessageFilter{Thread: t.Thread})
	for _, m := range messages {
		history.Messages = append(history.Messages, m.Message)
	}
	return history, err
}

// ReadGateLogs returns one run of a task's gates with its log. If number is 0, it lists all runs.
func ReadGateLogs(p project.Project, t types.Task, number int) (api.GateRuns, error) {
	folder := gatelog.Folder(p, t.ID)
	if number == 0 {
		return api.GateRuns{ID: t.ID, Gates: gatelog.List(folder, t.Created)}, nil
	}
	run, err := gatelog.Read(folder, t.Created, number)
	return api.GateRuns{ID: t.ID, Gates: []types.GateRun{run}}, err
}
