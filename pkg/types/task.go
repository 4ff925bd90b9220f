package types

import "time"

// Task is a piece of work on its way to the base branch.
type Task struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	From string `json:"from"`
	// To is the role or the agent that it is for; Agent is who has or had it.
	To    string   `json:"to"`
	After []string `json:"after"`
	Agent string   `json:"agent"`
	// Reviewer is who has or had its review, or the address for which that waits.
	Reviewer string `json:"reviewer"`
	// Branch is "" until the task starts, and Commit until it is merged into Base.
	Branch string     `json:"branch"`
	Base   string     `json:"base"`
	Commit string     `json:"commit"`
	Status TaskStatus `json:"status"`
	// Detail says what it waits for, what the agent asks, or why it failed.
	Detail string `json:"detail"`
	// WaitsFor is nil while it moves, and once it has ended.
	WaitsFor *WaitsFor `json:"waits_for"`
	// LeftOut is what its agent made that is no part of its commit.
	LeftOut []LeftOut `json:"left_out"`
	// NeedsPerson says that it does not move until a person acts, and Stranded that
	// it waits for a task that has failed, was cancelled or was reverted.
	NeedsPerson bool `json:"needs_person"`
	Stranded    bool `json:"stranded"`
	// Merging says that it has passed and is in the merge queue.
	Merging bool `json:"merging"`
	// Summary is the agent's last word on it, and Thread that of all its messages.
	Summary string `json:"summary"`
	Thread  string `json:"thread"`
	// Retries counts the failures that went back to its agent, and Rounds its reviews.
	Retries int       `json:"retries"`
	Rounds  int       `json:"rounds"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

// TaskStatus is how far a task has come.
type TaskStatus string

// Ended reports a task that only a retry can move.
func (s TaskStatus) Ended() bool { return s == TaskMerged || s.Lost() }

// Lost reports a task that has ended without its work in the base. Adding it again retries it.
func (s TaskStatus) Lost() bool { return s == TaskFailed || s == TaskCancelled || s == TaskReverted }

// The statuses of a task.
const (
	TaskWaiting    TaskStatus = "waiting"
	TaskWorking    TaskStatus = "working"
	TaskNeedsInput TaskStatus = "needs_input"
	TaskChecking   TaskStatus = "checking"
	TaskReview     TaskStatus = "review"
	TaskPassed     TaskStatus = "passed"
	TaskMerged     TaskStatus = "merged"
	TaskReverted   TaskStatus = "reverted"
	TaskFailed     TaskStatus = "failed"
	TaskCancelled  TaskStatus = "cancelled"
)

// TasksByID indexes a list of tasks.
func TasksByID(tasks []Task) map[string]*Task {
	byID := make(map[string]*Task, len(tasks))
	for i := range tasks {
		byID[tasks[i].ID] = &tasks[i]
	}
	return byID
}

// HasSucceeded reports a task that is merged, or is as far as `merge: manual` lets it go.
func (t Task) HasSucceeded() bool {
	return t.Status == TaskMerged || t.Status == TaskPassed && !t.Merging
}

// NeedsRetry reports a task that gets nowhere without a retry, of itself or of a task before it.
func (t Task) NeedsRetry() bool { return t.Status.Lost() || t.Stranded }

// IsSettled reports a task that nobody need wait for any longer.
func (t Task) IsSettled() bool { return t.HasSucceeded() || t.NeedsRetry() }

// NextCommand returns the command with which a person moves the task on, or "".
func (t Task) NextCommand() string {
	switch {
	case t.WaitsFor != nil:
		return t.WaitsFor.Command
	case t.Status.Lost():
		return "crux task retry " + ShellWord(t.ID)
	}
	return ""
}
