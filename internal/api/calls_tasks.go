package api

import "crux/pkg/types"

// The calls about tasks. An agent may add tasks, and retry, edit, close or cancel those that it added.
var (
	Tasks      = Call[TasksRequest, TaskList]{name: "tasks", forAgents: true, isRead: true}
	AddTasks   = Call[types.Plan, []types.Task]{name: "task-add", forAgents: true}
	TaskDiff   = Call[TaskRequest, Diff]{name: "task-diff", forAgents: true}
	RetryTask  = Call[TaskRequest, types.Task]{name: "task-retry", forAgents: true}
	CancelTask = Call[TaskRequest, types.Task]{name: "task-cancel", forAgents: true}
	EditTask   = Call[types.TaskEdit, types.Task]{name: "task-edit", forAgents: true}
	CloseTask  = Call[TaskRequest, types.Task]{name: "task-done", forAgents: true}
	// ReportTask is how an agent reports on the task that it works on or reviews.
	ReportTask = Call[types.TaskReport, types.Task]{name: "task-report", forAgents: true}
	MergeTask  = Call[TaskRequest, types.Task]{name: "task-merge"}
	TaskLog    = Call[HistoryRequest, TaskHistory]{name: "task-story", forAgents: true}
	GateLogs   = Call[GateLogsRequest, GateRuns]{name: "task-gates", forAgents: true}
)

// TasksRequest asks for the tasks. If After is set, the call blocks until TaskList.Version differs from it.
// A version is never used twice, even by another supervisor.
type TasksRequest struct {
	After string `json:"after,omitempty"`
	// Since is a version that the caller already has. Tasks that have not changed since then may be left out.
	Since string `json:"since,omitempty"`
}

// TaskList holds every task, oldest first. If it is Partial, it holds only those that have changed.
type TaskList struct {
	Tasks   []types.Task `json:"tasks"`
	Version string       `json:"version"`
	Partial bool         `json:"partial,omitempty"`
}

// Update merges in the response to a request whose Since was the list's version.
func (l *TaskList) Update(answer TaskList) {
	if !answer.Partial {
		*l = answer
		return
	}
	l.Version = answer.Version
	changed := types.TasksByID(answer.Tasks)
	for i := range l.Tasks {
		if t := changed[l.Tasks[i].ID]; t != nil {
			l.Tasks[i] = *t
			delete(changed, t.ID)
		}
	}
	for _, t := range answer.Tasks {
		if changed[t.ID] != nil {
			l.Tasks = append(l.Tasks, t)
		}
	}
}

// TaskRequest names a task. Text is for a retry: an answer, or further instructions for the task's agent.
type TaskRequest struct {
	ID   string `json:"id"`
	Text string `json:"text,omitempty"`
	// To, if set, is the agent or the role that a retry moves the task to.
	To string `json:"to,omitempty"`
}

// Diff is the change that merging a task would make, or made, as git shows it.
type Diff struct {
	ID   string `json:"id"`
	Diff string `json:"diff"`
}

// HistoryRequest asks for a task's history. With IsBrief, it asks only for the task and its story, in which
// long runs of tool calls and long texts are folded.
type HistoryRequest struct {
	ID      string `json:"id"`
	IsBrief bool   `json:"brief,omitempty"`
}

// TaskHistory is everything that is stored about a task. Each list has the oldest entry first.
type TaskHistory struct {
	Task types.Task `json:"task"`
	// Story tells all of it in order of time.
	Story []types.StoryEntry `json:"story"`
	// Events are the changes of its status, and its remedies.
	Events   []types.Event   `json:"events"`
	Messages []types.Message `json:"messages"`
	Gates    []types.GateRun `json:"gates"`
}

// GateLogsRequest asks for all of a task's gate runs, without their output. With Run, it asks for that one run, with its output.
type GateLogsRequest struct {
	ID  string `json:"id"`
	Run int    `json:"run,omitempty"`
}

// GateRuns holds runs of a task's gates, setup commands and hooks, oldest first.
type GateRuns struct {
	ID    string          `json:"id"`
	Gates []types.GateRun `json:"gates"`
}
