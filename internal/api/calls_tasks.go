package api

import "crux/pkg/types"

// The calls about tasks. An agent may add tasks, and retry or cancel those that it added.
var (
	Tasks      = Call[TasksRequest, TaskList]{name: "tasks", open: true}
	AddTasks   = Call[types.Plan, []types.Task]{name: "task-add", open: true}
	TaskDiff   = Call[TaskRequest, Diff]{name: "task-diff", open: true}
	RetryTask  = Call[TaskRequest, types.Task]{name: "task-retry", open: true}
	CancelTask = Call[TaskRequest, types.Task]{name: "task-cancel", open: true}
	// ReportTask is an agent's word on the task that it works on or reviews.
	ReportTask = Call[types.TaskReport, types.Task]{name: "task-report", open: true}
	MergeTask  = Call[TaskRequest, types.Task]{name: "task-merge"}
)

// TasksRequest asks for the tasks at once, or, with After, as soon as their Version
// is another. A version is never used twice, even by another supervisor.
type TasksRequest struct {
	After string `json:"after,omitempty"`
	// Since is a version that the caller has, so that what is unchanged may be left out.
	Since string `json:"since,omitempty"`
}

// TaskList holds every task, oldest first, or if it is Partial those that have changed.
type TaskList struct {
	Tasks   []types.Task `json:"tasks"`
	Version string       `json:"version"`
	Partial bool         `json:"partial,omitempty"`
}

// Update brings the list up to date with the answer to a request with its version as Since.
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

// TaskRequest names a task. Text is for a retry: an answer, or more to tell its agent.
type TaskRequest struct {
	ID   string `json:"id"`
	Text string `json:"text,omitempty"`
}

// Diff is what a merge of a task would take, or took, as git shows it.
type Diff struct {
	ID   string `json:"id"`
	Diff string `json:"diff"`
}
