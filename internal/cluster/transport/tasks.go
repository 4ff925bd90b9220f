package transport

import "crux/internal/task/worktree"

// The calls with which a node works on a task. None of them carries a command to run.
var (
	// Fetch is the node's request for the hub's commits. The hub makes the other calls.
	Fetch = Call[FetchRequest, worktree.Transfer]{Name: "task-fetch"}
	// Work makes a node begin or seal a task's branch, and send it back.
	Work = Call[Step, StepResult]{Name: "task-work"}
	// Taken tells a node that the hub has received the commits that Work returned.
	Taken = Call[Branch, struct{}]{Name: "task-taken"}
	// Review makes a node check out a Step's Head for its Agent. It returns the folder.
	Review = Call[Step, string]{Name: "task-review"}
	// TearDown makes a node end the use of its Agent's worktree by the task of a Step.
	TearDown = Call[Step, struct{}]{Name: "task-teardown"}
	// Diff returns the work in an agent's worktree, or nil if the hub's copy of the branch should be used.
	Diff = Call[Step, *worktree.Patch]{Name: "task-diff"}
)

// Branch is a task's branch, with its commit on the hub.
type Branch struct {
	Base string `json:"Base"`
	Name string `json:"Name"`
	Head string `json:"Head"`
}

// FetchRequest asks for a task's branch and its base. With no Name, it asks for the team's base.
type FetchRequest struct {
	Branch
	// Have lists commits that the node has already.
	Have []string `json:"Have"`
}

// Step holds the arguments of worktree.Repo.CommitWork if ShouldCommit is set, and otherwise those of Begin.
type Step struct {
	Branch
	ID           string             `json:"ID"`
	Agent        string             `json:"Agent"`
	Start        string             `json:"Start"`
	IsConfined   bool               `json:"Confined,omitempty"`
	ShouldCommit bool               `json:"Seal"`
	Release      bool               `json:"Release"`
	BeginMode    worktree.BeginMode `json:"Opening"`
}

// Task returns the step's task.
func (s Step) Task() worktree.Task {
	return worktree.Task{ID: s.ID, Agent: s.Agent, Branch: s.Name, Start: s.Start, IsConfined: s.IsConfined}
}

// StepResult is the result of a Step. From is the hub's commit of the branch that it started from.
type StepResult struct {
	Transfer worktree.Transfer     `json:"Parcel"`
	From     string                `json:"From"`
	Begin    worktree.BeginResult  `json:"Begun"`
	Commit   worktree.CommitResult `json:"Sealed"`
	// Refused is why git refused the agent's files. Nothing else is set then.
	Refused string `json:"Refused"`
}
