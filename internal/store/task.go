package store

import (
	"database/sql"
	"time"

	"crux/pkg/types"

	"crux/internal/store/sqlite"
)

// Task is a task with its progress.
type Task struct {
	types.Task
	Progress Progress `json:"-"`
}

// Progress is the part of a task that only the rules in package task read.
type Progress struct {
	// Seq is the order of arrival, and Key is the sender's idempotency key.
	Seq int64  `json:"Seq"`
	Key string `json:"Key,omitempty"`
	// Step is what is being done now. It is stored before it is done, and is safe to do again.
	Step string `json:"Step,omitempty"`
	// StepCount counts the steps so far. It tells the current step's result from a stale one.
	StepCount int `json:"Steps,omitempty"`
	// AgentRetries counts the retries that an agent, and not a person, has asked for.
	AgentRetries int `json:"Revivals,omitempty"`
	// WaitUntil is when a step that had to wait is taken again.
	WaitUntil time.Time `json:"Until,omitzero"`
	// EarlierMerges has what the task merged in its earlier passes, oldest first.
	EarlierMerges []EarlierMerge `json:"EarlierMerges,omitempty"`
	// IsManualMerge means that the task was added under `merge: manual`. A reload does not change that.
	IsManualMerge bool `json:"Manual,omitempty"`
	// Options is about what its plan and its edits have said.
	Options Options `json:"Options,omitzero"`

	// WorktreeSeq grows each time that a task takes an agent's worktree. Of an agent's tasks,
	// the one with the highest had the worktree last.
	WorktreeSeq int64 `json:"Began,omitempty"`
	// Node is the node that has that worktree, or "" for the hub.
	Node string `json:"Node,omitempty"`
	// IsConfined means that the agent had a sandbox when it took the task. It counts once that agent has left the team.
	IsConfined bool `json:"Confined,omitempty"`
	// Uses has the worktrees that are still owed a teardown for this task.
	Uses []WorktreeUse `json:"Uses,omitempty"`
	// NeedsSetup means that the worktree has been torn down, and must be set up again before the next turn.
	NeedsSetup bool `json:"NeedsSetup,omitempty"`
	// NeedsBranch means that the task's branch has not been made yet.
	NeedsBranch bool `json:"Fresh,omitempty"`
	// IsWorkCollected means that the worktree which the task is leaving has no more of its work,
	// except for the files in LeftBehind.
	IsWorkCollected bool            `json:"Collected,omitempty"`
	LeftBehind      []types.LeftOut `json:"Behind,omitempty"`
	// NeedsBaseMerge means that the base is to be merged into the branch before the agent's next turn.
	NeedsBaseMerge bool `json:"Update,omitempty"`
	// ConflictFiles are the files of the task's last conflict with the base.
	ConflictFiles []string `json:"Contested,omitempty"`

	// NextPrompt is what to tell the agent next.
	NextPrompt string `json:"Next,omitempty"`
	// AgentHasContext means that the agent's conversation already holds the task.
	AgentHasContext bool `json:"Knows,omitempty"`
	// NeedsTextResent has the task's text sent again, even if AgentHasContext.
	NeedsTextResent bool `json:"Retell,omitempty"`
	// LeftOutTurns counts the turns in which the agent was told of files that were left out of the commit.
	LeftOutTurns int `json:"Told,omitempty"`
	// WasWorkDeleted means that the task's work was deleted, and the agent has not been told yet.
	WasWorkDeleted bool `json:"Anew,omitempty"`

	// LastPrompt is what the agent was told beyond the task's text, until it has answered that.
	LastPrompt string `json:"Last,omitempty"`
	// CutOff says why the agent's last turn did not end by itself, until the agent has been told.
	CutOff string `json:"CutOff,omitempty"`
	// WorkSoFar describes the task's changes as of that cut-off; "" until they have been listed.
	WorkSoFar string `json:"WorkSoFar,omitempty"`
	// NeedsConversation means that the next message needs a new conversation, as the last one was too long.
	NeedsConversation bool `json:"TooLong,omitempty"`
	// CutOffs and Stalls count the turns in a row that were cut off, and that stalled.
	CutOffs int `json:"CutOffs,omitempty"`
	Stalls  int `json:"Stalls,omitempty"`
	// HandledStall is the runner's StalledAt for the last of those stalls.
	HandledStall time.Time `json:"HandledStall,omitzero"`
	// HandOvers counts the times that crux has moved the task, and FailedAgents are those that it has given up on.
	HandOvers    int      `json:"HandOvers,omitempty"`
	FailedAgents []string `json:"FailedAgents,omitempty"`

	// AwaitedMessage is the id of the message whose end the task waits for.
	AwaitedMessage string `json:"Message,omitempty"`
	// ReportedStatus, such as done or pass, and ReportedNote are what an agent has reported during that message.
	ReportedStatus string `json:"Word,omitempty"`
	ReportedNote   string `json:"Note,omitempty"`
	// WasReminded means that the agent or the reviewer has been reminded once to report.
	WasReminded bool `json:"Reminded,omitempty"`
	// CommitMessage is the commit message that the agent has reported.
	CommitMessage string `json:"CommitMessage,omitempty"`
	// PRTemplate is the repository's pull request template, and PRDescription is what the agent has made of it.
	PRTemplate    string `json:"PRTemplate,omitempty"`
	PRDescription string `json:"PRDescription,omitempty"`
	// RejectedCommit is the last commit whose messages the repository's hook rejected.
	RejectedCommit string `json:"Refused,omitempty"`

	// IsLeftToParts means that the task's own work is over, and the rest is up to its parts. It outlasts a cancel.
	IsLeftToParts bool `json:"Split,omitempty"`
	// ClosedBy is who has closed the task with `crux task done`.
	ClosedBy string `json:"ClosedBy,omitempty"`

	// IsMergeRequested means that a person has asked for the merge.
	IsMergeRequested bool `json:"Vouched,omitempty"`
	// ShownTree is the git tree of the diff that a person saw last, before the task passed.
	ShownTree string `json:"Shown,omitempty"`
	// ReviewNode is the node of the task's reviewer.
	ReviewNode string `json:"ReviewNode,omitempty"`
	// WasReviewerReset means that the reviewer was given a new conversation.
	WasReviewerReset bool `json:"FreshReview,omitempty"`
	// IsStandInReview means that the last reviewer was of the author's role, and was asked only about the old tests.
	IsStandInReview bool `json:"StandIn,omitempty"`
	// RequestedChanges is what the last review asked for.
	RequestedChanges string `json:"Objections,omitempty"`
	// FlakyRun describes the last failed run of a gate that then passed, without secrets.
	FlakyRun string `json:"FlakyRun,omitempty"`

	// The task's change goes from StartCommit to HeadCommit, the one commit that passed the gates.
	// HeadCommit is "" until one has.
	StartCommit string `json:"Start,omitempty"`
	HeadCommit  string `json:"Head,omitempty"`
	// HeadParent replaces StartCommit as the start of that change, if it passed on top of a newer base than its branch has.
	HeadParent string `json:"HeadParent,omitempty"`
	// SourceCommit is the commit of the branch from which HeadCommit was made.
	SourceCommit string `json:"Source,omitempty"`
	// SettingsDigest is a hash of the settings, such as the gates, under which HeadCommit passed.
	SettingsDigest string `json:"Checks,omitempty"`
	// PassedGates and PassedHooks are what it passed, for a pull request to name.
	PassedGates []Gate   `json:"PassedGates,omitempty"`
	PassedHooks []string `json:"PassedHooks,omitempty"`
	// MergeCommit is what HeadCommit becomes on the base.
	MergeCommit string `json:"Landing,omitempty"`
	// Candidate is set while the task is in the merge queue.
	Candidate Candidate `json:"Candidate,omitzero"`

	// Proposal is about the task's pull request, under `merge: pr`.
	Proposal Proposal `json:"Proposal,omitzero"`

	// Revert is set if the task is a revert. RevertedBy is the revert that has taken its own work out of the base.
	Revert     Revert       `json:"Revert,omitzero"`
	RevertedBy MergedRevert `json:"RevertedBy,omitzero"`

	// RedBase is set from a failure that the base has too, until the task passes or fails by itself.
	RedBase RedBase `json:"RedBase,omitzero"`
	// Mending is about the turns that the agent has had to mend the base.
	Mending Mending `json:"Mending,omitzero"`
}

// Gate is a gate's name and command.
type Gate struct {
	Name string `json:"Name"`
	Run  string `json:"Run"`
}

// WorktreeUse is a task's use of an agent's worktree. Seq was the task's WorktreeSeq then.
type WorktreeUse struct {
	Agent string `json:"Agent"`
	Node  string `json:"Node,omitempty"`
	Seq   int64  `json:"Seq"`
}

// Tasks returns every task, oldest first.
func (s *Store) Tasks() (tasks []*Task, err error) {
	err = s.forEachRow(`SELECT task, progress FROM tasks ORDER BY seq`, nil, func(rows *sql.Rows) error {
		task := &Task{}
		tasks = append(tasks, task)
		return rows.Scan(sqlite.JSON(task), sqlite.JSON(&task.Progress))
	})
	return tasks, err
}
