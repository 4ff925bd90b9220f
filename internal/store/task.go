package store

import (
	"database/sql"
	"time"

	"crux/pkg/types"

	"crux/internal/store/sqlite"
)

// Progress is the part of a task that only its rules read.
type Progress struct {
	// Seq is the order of arrival, and Key the sender's idempotency key.
	Seq int64  `json:"Seq"`
	Key string `json:"Key,omitempty"`
	// Step is what is being done now. It is stored first, and is safe to do again.
	Step string `json:"Step,omitempty"`
	// Steps counts them, and Revivals the retries that an agent has asked for.
	Steps    int `json:"Steps,omitempty"`
	Revivals int `json:"Revivals,omitempty"`
	// Until is when a step that had to wait is taken again.
	Until time.Time `json:"Until,omitzero"`
	// Manual says that it was added under `merge: manual`, which a reload does not lift.
	Manual bool `json:"Manual,omitempty"`
	// Began orders the times at which tasks took their agents' worktrees.
	Began int64 `json:"Began,omitempty"`
	// Node has that worktree; "" is the hub.
	Node string `json:"Node,omitempty"`
	// Fresh says that its branch is yet to be made. Collected says that the worktree which it
	// leaves has no more of its work, but for what is Behind.
	Fresh     bool            `json:"Fresh,omitempty"`
	Collected bool            `json:"Collected,omitempty"`
	Behind    []types.LeftOut `json:"Behind,omitempty"`
	// Next is what to tell the agent next. Knows says that its conversation holds the
	// task, and Update that the base is to be merged into the branch first.
	Next   string `json:"Next,omitempty"`
	Knows  bool   `json:"Knows,omitempty"`
	Update bool   `json:"Update,omitempty"`
	// Retell has the task's text sent again, even so. Told counts the turns about what was left out.
	Retell bool `json:"Retell,omitempty"`
	Told   int  `json:"Told,omitempty"`
	// Anew says that its work was deleted, which its agent has yet to hear.
	Anew bool `json:"Anew,omitempty"`
	// CommitMessage is the one that its agent has reported. Refused is the last commit
	// whose messages the repository's hook did not take.
	CommitMessage string `json:"CommitMessage,omitempty"`
	Refused       string `json:"Refused,omitempty"`
	// Contested are the files of its last conflict with the base.
	Contested []string `json:"Contested,omitempty"`
	// Message is the one whose end is awaited.
	Message string `json:"Message,omitempty"`
	// Word and Note are what an agent has reported during that message.
	Word     string `json:"Word,omitempty"`
	Note     string `json:"Note,omitempty"`
	Reminded bool   `json:"Reminded,omitempty"`
	// Vouched says that a person has asked for the merge.
	Vouched bool `json:"Vouched,omitempty"`
	// Shown is the tree of the diff that a person saw last, before it passed.
	Shown string `json:"Shown,omitempty"`
	// ReviewNode has its reviewer. FreshReview says that the reviewer was given a new
	// conversation, and Objections are what the last review asked for.
	ReviewNode  string `json:"ReviewNode,omitempty"`
	FreshReview bool   `json:"FreshReview,omitempty"`
	Objections  string `json:"Objections,omitempty"`
	// Its change is from Start to Head, the one commit that passed the gates, or "" until
	// one has. That was made of the branch's commit Source, under the settings named by Checks.
	Start  string `json:"Start,omitempty"`
	Head   string `json:"Head,omitempty"`
	Source string `json:"Source,omitempty"`
	Checks string `json:"Checks,omitempty"`
	// Landing is what Head becomes on the base.
	Landing string `json:"Landing,omitempty"`
}

// Tasks returns every task, oldest first.
func (s *Store) Tasks() (tasks []*Task, err error) {
	err = s.each(`SELECT task, progress FROM tasks ORDER BY seq`, nil, func(rows *sql.Rows) error {
		task := &Task{}
		tasks = append(tasks, task)
		return rows.Scan(sqlite.JSON(task), sqlite.JSON(&task.Progress))
	})
	return tasks, err
}

// Task is a task with what only its rules read.
type Task struct {
	types.Task
	Progress Progress `json:"-"`
}
