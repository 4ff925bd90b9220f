package api

import "crux/pkg/types"

// The calls about what has happened in a task.
var (
	TaskStory = Call[TaskRequest, Story]{name: "task-story", open: true}
	GateLogs  = Call[GateLogsRequest, GateRuns]{name: "task-gates", open: true}
)

// Story is what is stored of a task's way. Each list has the oldest first.
type Story struct {
	Task types.Task `json:"task"`
	// Events are the changes of its status.
	Events   []types.Event   `json:"events"`
	Messages []types.Message `json:"messages"`
	Gates    []types.GateRun `json:"gates"`
}

// GateLogsRequest asks for a task's runs without their output or, by its number, for one with it.
type GateLogsRequest struct {
	ID  string `json:"id"`
	Run int    `json:"run,omitempty"`
}

// GateRuns holds runs of a task's gates, set-ups and hooks, oldest first.
type GateRuns struct {
	ID    string          `json:"id"`
	Gates []types.GateRun `json:"gates"`
}
