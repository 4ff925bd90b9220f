package task

import (
	"context"

	"crux/internal/config"
	"crux/internal/worktree"
)

// bench is where an agent has its worktree: in the project's repository, which is a
// bench itself, or on a node. Either way, a task's branch ends up in that repository.
type bench interface {
	Begin(ctx context.Context, agent, branch string, update bool, work config.Work) (conflicts []string, err error)
	Seal(ctx context.Context, agent, branch, message string, work config.Work) (worktree.Sealed, error)
	// Check runs the gates on what Seal has returned last.
	Check(ctx context.Context, agent string, work config.Work) (*worktree.Failure, error)
	CheckOutForReview(ctx context.Context, reviewer, branch, commit string, work config.Work) (dir string, err error)
}

// Node names the machine with the job's worktree; "" is this one.
func (j Job) Node() string {
	if j.task.Progress.Step == checkingOut {
		return j.task.Progress.ReviewNode
	}
	return j.task.Progress.Node
}

func (j Job) bench(repo *worktree.Repo, peer Peer, meanwhile func(Result)) bench {
	if j.Node() == "" {
		return repo
	}
	return &remote{repo: repo, peer: peer, waits: func(why string) { meanwhile(Result{job: j, waits: &why}) }}
}
