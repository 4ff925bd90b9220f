package store

import "time"

// Candidate is a task's place in the merge queue, and what its change has come to there.
type Candidate struct {
	// Seq is the order of the queue.
	Seq int64 `json:"Seq,omitempty"`
	// Ahead is the Commit of the candidate on which this one is built, until that has landed. It is "" for the base.
	Ahead string `json:"Ahead,omitempty"`
	// IsConfined means that it holds the work of a task whose gates run in a sandbox.
	IsConfined bool `json:"Confined,omitempty"`
	// Commit is the change on top of Ahead. It is "" until it is built, and after a failure.
	Commit string `json:"Commit,omitempty"`
	// Problem is its conflict or its failure, without secrets. It counts only once Ahead has landed.
	Problem string `json:"Problem,omitempty"`
}

// RedBase is what a task knows of a base that fails the gates by itself.
type RedBase struct {
	// Gate is the gate that both the task and the base's Commit fail, under the settings with the hash Digest.
	Gate   string `json:"Gate,omitempty"`
	Commit string `json:"Commit,omitempty"`
	Digest string `json:"Digest,omitempty"`
	// Source is the commit of the task's branch that is to be checked again. It is "" if the task failed only in
	// the merge queue.
	Source string `json:"Source,omitempty"`
	// Checks counts the times that the base was found red while the task waited. NextCheck is when it is checked again.
	Checks    int       `json:"Checks,omitempty"`
	NextCheck time.Time `json:"NextCheck,omitzero"`
}

// Mending counts the times that an agent was told of a red base. Source and Output are the commit of its work,
// and a hash of the gate's output, at the last of them.
type Mending struct {
	Turns  int    `json:"Turns"`
	Source string `json:"Source"`
	Output string `json:"Output"`
}
