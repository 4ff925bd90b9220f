package link

import "crux/internal/worktree"

// The calls by which a task is done on a node. None carries a command.
var (
	// Fetch is the node's call for the hub's commits.
	Fetch = Call[Want, worktree.Parcel]{Name: "task-fetch"}
	// Work has a node begin or seal a task's branch, and return it.
	Work = Call[Step, Worked]{Name: "task-work"}
	// Taken tells a node that the hub has what Work returned.
	Taken = Call[Branch, struct{}]{Name: "task-taken"}
	// Review has a node check out a Step's Head for its Agent, and say where.
	Review = Call[Step, string]{Name: "task-review"}
	// Diff asks for what an agent has committed. It is nil if the hub knows better.
	Diff = Call[Branch, *[]byte]{Name: "task-diff"}
)

// Branch is a task's branch, with its commit on the hub.
type Branch struct{ Base, Name, Head string }

// Want asks for a task's branch and its base, or without a Name for the team's base.
type Want struct {
	Branch
	// Have names commits that need not be sent.
	Have []string
}

// Step is worktree's Seal if it has a Message, and else its Begin.
type Step struct {
	Branch
	Agent, Message string
	Update         bool
}

// Worked is the outcome of a Step, for which the hub's branch was at From.
type Worked struct {
	Parcel    worktree.Parcel
	From      string
	Conflicts []string
}
