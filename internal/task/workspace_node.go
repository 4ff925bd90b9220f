package task

import (
	"cmp"
	"context"
	"errors"

	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// Peer is the hub's connection to a node. While the node is offline, Link fails and Await blocks.
type Peer interface {
	Link() (*transport.Link, error)
	Await(ctx context.Context) (*transport.Link, error)
}

// nodeWorkspace is the workspace of one job on a node. Only names and commits are sent there: the gates
// and the setup command of the hub's team file run on the hub.
type nodeWorkspace struct {
	repo       *worktree.Repo
	peer       Peer
	reportWait waitFunc
}

func nodeStep(task worktree.Task, base, head string) transport.Step {
	branch := transport.Branch{Base: base, Name: task.Branch, Head: head}
	return transport.Step{Branch: branch, ID: task.ID, Agent: task.Agent, Start: task.Start, IsConfined: task.IsConfined}
}

func (w *nodeWorkspace) Begin(ctx context.Context, task worktree.Task, opening worktree.BeginMode, work config.Work) (worktree.BeginResult, error) {
	step := nodeStep(task, work.Base, "")
	step.BeginMode = opening
	worked, err := w.runStep(ctx, step)
	return worked.Begin, err
}

func (w *nodeWorkspace) CommitWork(ctx context.Context, task worktree.Task, release bool, work config.Work) (worktree.CommitResult, error) {
	step := nodeStep(task, work.Base, "")
	step.ShouldCommit = true
	step.Release = release
	worked, err := w.runStep(ctx, step)
	if err == nil && worked.Refused != "" {
		err = worktree.RefusedError{Cause: worked.Refused}
	}
	worked.Commit.Head = worked.Transfer.Head
	return worked.Commit, err
}

func (w *nodeWorkspace) CheckOutForReview(ctx context.Context, reviewer, branch, commit string, work config.Work) (dir string, err error) {
	step := nodeStep(worktree.Task{Agent: reviewer, Branch: branch}, work.Base, commit)
	err = w.retry(ctx, func(link *transport.Link) (err error) {
		dir, err = transport.Review.Do(ctx, link, step)
		return err
	})
	return dir, err
}

func (w *nodeWorkspace) runStep(ctx context.Context, step transport.Step) (worked transport.StepResult, err error) {
	// Check the base here first, since an error would lose its type on the way to the node and back.
	if _, err := w.repo.Base(ctx, step.Base); err != nil {
		return worked, err
	}
	err = w.retry(ctx, func(link *transport.Link) (err error) {
		worked, err = w.runStepOnce(ctx, link, step)
		return err
	})
	return worked, err
}

// retry runs a step until neither a lost connection nor a person's commit has interfered with it.
func (w *nodeWorkspace) retry(ctx context.Context, step func(*transport.Link) error) error {
	if w.peer == nil {
		return errors.New("its worktree is on a node, and the team has no hub any more")
	}
	for {
		link, err := w.peer.Link()
		if err != nil {
			w.reportWait(&types.WaitsFor{Cause: types.WaitNode, Text: "it waits, as " + err.Error()})
			if link, err = w.peer.Await(ctx); err != nil {
				return err
			}
			w.reportWait(nil)
		}
		err = step(link)
		isTemporary := errors.Is(err, transport.ErrDown) || errors.Is(err, worktree.ErrMoved)
		if !isTemporary || !transport.WaitToRetry(ctx) {
			return err
		}
	}
}

func (w *nodeWorkspace) runStepOnce(ctx context.Context, link *transport.Link, step transport.Step) (transport.StepResult, error) {
	worked, err := transport.Work.Do(ctx, link, step)
	if err != nil || worked.Refused != "" {
		return worked, err
	}
	start := cmp.Or(worked.Begin.Start, worked.Commit.Start)
	if err := w.repo.ReceiveFromNode(ctx, link, step.Name, worked.From, worked.Transfer, start); err != nil {
		return worked, err
	}
	step.Head = worked.Transfer.Head
	_, err = transport.Taken.Do(ctx, link, step.Branch)
	return worked, err
}
