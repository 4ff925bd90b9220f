package task

import (
	"context"

	"crux/internal/config"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// workspace is where an agent has its worktree: in the project's repository (*worktree.Repo), or on a node
// (nodeWorkspace). Either way, the task's branch ends up in the project's repository.
type workspace interface {
	Begin(ctx context.Context, task worktree.Task, opening worktree.BeginMode, work config.Work) (worktree.BeginResult, error)
	CommitWork(ctx context.Context, task worktree.Task, release bool, work config.Work) (worktree.CommitResult, error)
	CheckOutForReview(ctx context.Context, reviewer, branch, commit string, work config.Work) (dir string, err error)
}

// waitFunc is told why a job is stuck, and is called with nil when the job continues.
type waitFunc func(*types.WaitsFor)

// Node returns the node that has the job's worktree, or "" for this machine.
func (j Job) Node() string {
	if j.task.Progress.Step == stepPreparingReview {
		return j.task.Progress.ReviewNode
	}
	return j.task.Progress.Node
}

func (j Job) workspace(repo *worktree.Repo, peer Peer, reportWait waitFunc) workspace {
	if j.Node() == "" {
		return repo
	}
	return &nodeWorkspace{repo: repo, peer: peer, reportWait: reportWait}
}
