package types

import (
	"strings"
	"time"
)

// Task is a piece of work on its way to the base branch.
type Task struct {
	ID string `json:"id"`
	// Title names the task on one line.
	Title string `json:"title"`
	Text  string `json:"text"`
	// OriginalText is the text that it was added with, if that has been edited.
	OriginalText string `json:"original_text,omitempty"`
	From         string `json:"from"`
	// To is the role or the agent that the task is for. Agent is the agent that works or worked on it.
	To    string   `json:"to"`
	After []string `json:"after"`
	// Priority orders the tasks that wait for an agent, highest first.
	Priority int `json:"priority"`
	// Check is a shell command that only this task must pass, or "".
	Check string `json:"check,omitempty"`
	// Files are the patterns of the files that it may change; nil for any.
	Files []string `json:"files,omitempty"`
	// Issue is the number of the forge's issue that it closes, or 0.
	Issue int `json:"issue,omitempty"`
	// Place is nil unless it is an item of a checklist.
	Place *Place `json:"place,omitempty"`
	// Reverts is the id of the task whose work this one takes out of the base, or "".
	Reverts string `json:"reverts,omitempty"`
	// Dependents are the merged and the open tasks that build on that one. AlsoReverts are those that go out with it.
	Dependents  []string `json:"dependents,omitempty"`
	AlsoReverts []string `json:"also_reverts,omitempty"`
	// Parent is the task during which an agent added this one, and Parts are those that were added during this one.
	Parent string   `json:"parent,omitempty"`
	Parts  []string `json:"parts,omitempty"`
	// AwaitsParts is true if the task's own work is merged or was none, and it waits only for its parts.
	AwaitsParts bool   `json:"awaits_parts,omitempty"`
	Agent       string `json:"agent"`
	// NextAgent is the agent that the task is being handed to.
	NextAgent string `json:"next_agent,omitempty"`
	// Reviewer is the agent that reviews or reviewed the task, or the address at which its review is queued.
	Reviewer string `json:"reviewer"`
	// Branch is "" until the task starts, and Commit until its change is merged into Base. One that
	// was closed, or left everything to its parts, is merged with no commit.
	Branch string `json:"branch"`
	Base   string `json:"base"`
	Commit string `json:"commit"`
	// ByPR is true if the task has started under `merge: pr`. PR is the address of its pull request, or "".
	ByPR bool   `json:"by_pr,omitempty"`
	PR   string `json:"pr"`
	// StackedOn is the task on whose pull request this one builds, until that is merged.
	StackedOn string     `json:"stacked_on,omitempty"`
	Status    TaskStatus `json:"status"`
	// Detail says what the task waits for, what its agent asks, or why it failed.
	Detail string `json:"detail"`
	// WaitsFor is nil while the task makes progress, and once it has ended.
	WaitsFor *WaitsFor `json:"waits_for"`
	// LeftOut lists what the agent made that is not in the task's commit.
	LeftOut []LeftOut `json:"left_out"`
	// Risks lists the reasons to take a second look at the task's work.
	Risks []Risk `json:"risks"`
	// OldTests is nil unless the task has RiskOldTestsFail.
	OldTests *OldTests `json:"old_tests,omitempty"`
	// OutOfScope has the first paths for the risk out_of_scope, from the project's folder.
	OutOfScope []string `json:"out_of_scope,omitempty"`
	// Run is nil unless the task is part of a `crux run`.
	Run *Run `json:"run,omitempty"`
	// NeedsPerson is true if the task makes no progress until a person acts. Stranded is true
	// if it comes after a task that has failed, was cancelled or was reverted.
	NeedsPerson bool `json:"needs_person"`
	Stranded    bool `json:"stranded"`
	// Merging is true if the task has passed and is in the merge queue.
	Merging bool `json:"merging"`
	// Summary is the agent's last report on the task. Thread is the thread of all the task's messages.
	Summary string `json:"summary"`
	Thread  string `json:"thread"`
	// Retries counts the failures that were sent back to the agent, and Rounds counts the reviews.
	Retries int       `json:"retries"`
	Rounds  int       `json:"rounds"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

// Risk is a reason to doubt a task that has passed.
type Risk string

// The risks.
const (
	RiskOldTestsFail Risk = "old_tests_fail" // the base's tests fail on the task's code
	RiskOutOfScope   Risk = "out_of_scope"   // it changes a file that its Files do not name
	RiskFlakyGate    Risk = "flaky_gate"     // a gate failed on its work, and passed when it was run again
)

// ListRisks returns the names of a task's risks on one line, or "".
func (t Task) ListRisks() string {
	var names []string
	for _, risk := range t.Risks {
		names = append(names, string(risk))
	}
	return strings.Join(names, ", ")
}

// TaskStatus is how far a task has come.
type TaskStatus string

// HasEnded reports whether crux has finished with a task in this status.
func (s TaskStatus) HasEnded() bool { return s == TaskMerged || s.HasEndedUnmerged() }

// HasEndedUnmerged reports whether a task has ended without its work in the base. Adding it again retries it.
func (s TaskStatus) HasEndedUnmerged() bool {
	return s == TaskFailed || s == TaskCancelled || s == TaskReverted
}

// The statuses of a task.
const (
	TaskWaiting    TaskStatus = "waiting"
	TaskWorking    TaskStatus = "working"
	TaskNeedsInput TaskStatus = "needs_input"
	TaskChecking   TaskStatus = "checking"
	TaskReview     TaskStatus = "review"
	TaskPassed     TaskStatus = "passed"
	TaskProposed   TaskStatus = "proposed"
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

// HasSucceeded reports whether the task is merged, or is as far as `merge: manual` or `merge: pr` lets it go.
func (t Task) HasSucceeded() bool {
	return t.Status == TaskMerged || t.Status == TaskProposed || t.Status == TaskPassed && !t.Merging
}

// NeedsRetry reports whether the task, or a task before it, has to be retried before it can make progress.
func (t Task) NeedsRetry() bool { return t.Status.HasEndedUnmerged() || t.Stranded }

// IsSettled reports whether a wait for the task is over: it has succeeded, or it needs a retry.
func (t Task) IsSettled() bool { return t.HasSucceeded() || t.NeedsRetry() }

// HasInheritedWait reports a task whose wait is not in its Detail: it needs no person itself, but waits for
// an agent or a task that does, or for its agent's usage limit to end.
func (t Task) HasInheritedWait() bool {
	return t.WaitsFor != nil && !t.NeedsPerson && (t.WaitsFor.Person || t.WaitsFor.Cause == WaitLimit)
}

// NextCommand returns the command with which a person moves the task on, or "".
func (t Task) NextCommand() string {
	switch {
	case t.WaitsFor != nil:
		return t.WaitsFor.Command
	case t.Status.HasEndedUnmerged():
		return "crux task retry " + ShellWord(t.ID)
	}
	return ""
}
