package transport

import "crux/internal/task/worktree"

// The calls by which a task is done on a node. None carries a command.
var (
	// Fetch is the node's call for the hub's commits.
	Fetch = Call[FetchRequest, worktree.Parcel]{Name: "task-fetch"}
	// Work has a node begin or seal a task's branch, and return it.
	Work = Call[Step, Worked]{Name: "task-work"}
	// Taken tells a node that the hub has what Work returned.
	Taken = Call[Branch, struct{}]{Name: "task-taken"}
	// Review has a node check out a Step's Head for its Agent, and say where.
	Review = Call[Step, string]{Name: "task-review"}
	// Diff asks for the work in an agent's worktree. It is nil if the hub knows better.
	Diff = Call[Step, *worktree.Patch]{Name: "task-diff"}
)

// Branch is a task's branch, with its commit on the hub.
type Branch struct {
	Base string `json:"Base"`
	Name string `json:"Name"`
	Head string `json:"Head"`
}

// FetchRequest asks for a task's branch and its base, or without a Name for the team's base.
type FetchRequest struct {
	Branch
	// Have names commits that need not be sent.
	Have []string `json:"Have"`
}

// Step is worktree's Seal, or else its Begin, for the task with the ID.
type Step struct {
	Branch
	ID      string           `json:"ID"`
	Agent   string           `json:"Agent"`
	Start   string           `json:"Start"`
	Seal    bool             `json:"Seal"`
	Release bool             `json:"Release"`
	Opening worktree.Opening `json:"Opening"`
}

// Task returns the step's task.
func (s Step) Task() worktree.Task {
	return worktree.Task{ID: s.ID, Agent: s.Agent, Branch: s.Name, Start: s.Start}
}

// Worked is the outcome of a Step, for which the hub's branch was at From.
type Worked struct {
	Parcel worktree.Parcel `json:"Parcel"`
	From   string          `json:"From"`
	Begun  worktree.Begun  `json:"Begun"`
	Sealed worktree.Sealed `json:"Sealed"`
	// Refused is git's refusal of the agent's files. Nothing else is set then.
	Refused string `json:"Refused"`
}
