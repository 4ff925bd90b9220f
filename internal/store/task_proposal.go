package store

import "time"

// Proposal is what a task keeps of its pull request.
type Proposal struct {
	// Target is the remote branch of the task that it is stacked on, or "".
	Target string       `json:"Target,omitempty"`
	Remote RemoteBranch `json:"Remote,omitzero"`
	// Start is where the change that was pushed last starts.
	Start string `json:"Start,omitempty"`
	// Message is that of the first commit that was pushed.
	Message string `json:"Message,omitempty"`
	// IsVouchedFor means that a person has sent the pushed work on, in place of a review.
	IsVouchedFor bool `json:"Vouched,omitempty"`
	// NeedsUpdate means that it is to be moved onto the newest commit of its target, even with no conflict.
	NeedsUpdate bool `json:"Update,omitempty"`

	// IsOpen means that it may have an open pull request. That is the one with Number or, if Number is 0, any
	// from its branch with a higher number than After.
	IsOpen bool `json:"Open,omitempty"`
	Number int  `json:"Number,omitempty"`
	After  int  `json:"After,omitempty"`
	// Base is the branch that crux has last aimed the pull request at, and ParentHead the head that the task
	// under it had then.
	Base       string `json:"Base,omitempty"`
	ParentHead string `json:"ParentHead,omitempty"`
	// IsInParent means that it was merged into the pull request under it, and shares the fate of that.
	IsInParent bool `json:"InParent,omitempty"`
	// IsClosing means that the task has ended, so its pull request is to be closed.
	IsClosing bool `json:"Closing,omitempty"`

	// Rounds counts the times that feedback has gone back to the agent.
	Rounds int `json:"Rounds,omitempty"`
	// Feedback is what the last round asks for, until the answer to it is pushed.
	Feedback string `json:"Feedback,omitempty"`
	// ToldComments has the keys of the comments that the agent was given, and ToldFailures those of the
	// failed checks and conflicts.
	ToldComments []string `json:"Comments,omitempty"`
	ToldFailures []string `json:"Failures,omitempty"`

	// NextLook is when the pull request is read again.
	NextLook time.Time `json:"NextLook,omitzero"`
	// FailingSince is when the forge or the remote began to fail for this task; zero while they work.
	FailingSince time.Time `json:"FailingSince,omitzero"`
}

// RemoteBranch is worktree.RemoteBranch as it is stored.
type RemoteBranch struct {
	Name          string `json:"Name,omitempty"`
	Head          string `json:"Head,omitempty"`
	Source        string `json:"Source,omitempty"`
	Pending       string `json:"Pending,omitempty"`
	PendingSource string `json:"PendingSource,omitempty"`
	HasOthers     bool   `json:"Others,omitempty"`
}
