package task

import (
	"context"

	"crux/internal/config"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// workspace is where an agent has its worktree: in the project's repository, which is a
// bench itself, or on a node. Either way, a task's branch ends up in that repository.
type workspace interface {
	Begin(ctx context.Context, task worktree.Task, opening worktree.Opening, work config.Work) (worktree.Begun, error)
	Seal(ctx context.Context, task worktree.Task, release bool, work config.Work) (worktree.Sealed, error)
	CheckOutForReview(ctx context.Context, reviewer, branch, commit string, work config.Work) (dir string, err error)
}

// Node names the machine with the job's worktree; "" is this one.
func (j Job) Node() string {
	if j.task.Progress.Step == stepCheckingOut {
		return j.task.Progress.ReviewNode
	}
	return j.task.Progress.Node
}

func (j Job) workspace(repo *worktree.Repo, peer Peer, reportWait func(*types.WaitsFor)) workspace {
	if j.Node() == "" {
		return repo
	}
	return &nodeWorkspace{repo: repo, peer: peer, reportWait: reportWait}
}
