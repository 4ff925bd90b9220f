package api

import (
	"crux/internal/project"
	"crux/internal/store"
	"crux/internal/task/gatelog"
	"crux/pkg/types"
)

// The calls about what has happened in a task.
var (
	TaskStory = Call[TaskRequest, Story]{name: "task-story", open: true}
	GateLogs  = Call[GateLogsRequest, GateRuns]{name: "task-gates", open: true}
)

// Story is what is stored of a task's way. Each list has the oldest first.
type Story struct {
	Task store.Task `json:"task"`
	// Events are the changes of its status.
	Events   []store.Event   `json:"events"`
	Messages []types.Message `json:"messages"`
	Gates    []gatelog.Run   `json:"gates"`
}

// GateLogsRequest asks for a task's runs without their output or, by its number, for one with it.
type GateLogsRequest struct {
	ID  string `json:"id"`
	Run int    `json:"run,omitempty"`
}

// GateRuns holds runs of a task's gates, set-ups and hooks, oldest first.
type GateRuns struct {
	ID    string        `json:"id"`
	Gates []gatelog.Run `json:"gates"`
}

// ReadStory answers TaskStory, for a supervisor or for a command that finds none.
func ReadStory(p project.Project, s *store.Store, t store.Task) (story Story, err error) {
	story = Story{Task: t, Messages: []types.Message{}, Gates: gatelog.List(gatelog.Folder(p, t.ID), t.Created)}
	story.Events, err = s.TaskEvents(t.ID)
	if err != nil || t.Thread == "" {
		return story, err
	}
	messages, err := s.Messages(store.MessageFilter{Thread: t.Thread})
	for _, m := range messages {
		story.Messages = append(story.Messages, m.Message)
	}
	return story, err
}

// ReadGateLogs answers GateLogs likewise.
func ReadGateLogs(p project.Project, t store.Task, number int) (GateRuns, error) {
	folder := gatelog.Folder(p, t.ID)
	if number == 0 {
		return GateRuns{t.ID, gatelog.List(folder, t.Created)}, nil
	}
	run, err := gatelog.Read(folder, t.Created, number)
	return GateRuns{t.ID, []gatelog.Run{run}}, err
}
