package api

import "crux/internal/store"

// The calls about tasks. An agent may add tasks, and retry or cancel those that it added.
var (
	Tasks      = Call[TasksRequest, TaskList]{name: "tasks", open: true}
	AddTasks   = Call[Plan, []store.Task]{name: "task-add", open: true}
	TaskDiff   = Call[TaskRequest, Diff]{name: "task-diff", open: true}
	RetryTask  = Call[TaskRequest, store.Task]{name: "task-retry", open: true}
	CancelTask = Call[TaskRequest, store.Task]{name: "task-cancel", open: true}
	// ReportTask is an agent's word on the task that it works on or reviews.
	ReportTask = Call[TaskReport, store.Task]{name: "task-report", open: true}
	MergeTask  = Call[TaskRequest, store.Task]{name: "task-merge"}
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
	Tasks   []store.Task `json:"tasks"`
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
	changed := store.TasksByID(answer.Tasks)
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

// Plan is tasks to add, all or none. With a Key it is safe to repeat.
type Plan struct {
	Tasks []PlannedTask `json:"tasks"`
	Key   string        `json:"key,omitempty"`
}

// PlannedTask is one task of a Plan. Without an ID it gets one, such as t3. With
// that of a task that exists it is that task: one that has failed or was cancelled
// is tried again, and any other is left as it is.
type PlannedTask struct {
	ID    string   `json:"id,omitempty"`
	Text  string   `json:"text"`
	To    string   `json:"to"`
	After []string `json:"after,omitempty"`
}

// TaskRequest names a task. Text is for a retry: an answer, or more to tell its agent.
type TaskRequest struct {
	ID   string `json:"id"`
	Text string `json:"text,omitempty"`
}

// TaskReport has the Word "done" or "needs_input" from a task's agent, and "pass"
// or "changes" from its reviewer. Note is a summary, the question, or what to change.
type TaskReport struct {
	Word string `json:"word"`
	Note string `json:"note,omitempty"`
	// CommitMessage is for the task's commit on the base.
	CommitMessage string `json:"commit_message,omitempty"`
}

// Diff is what a merge of a task would take, or took, as git shows it.
type Diff struct {
	ID   string `json:"id"`
	Diff string `json:"diff"`
}
