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

// Peer is a node as the hub sees it. Link fails while it is out of reach, and Await waits.
type Peer interface {
	Link() (*transport.Link, error)
	Await(ctx context.Context) (*transport.Link, error)
}

// nodeWorkspace is the Bench of one job on a node. Only names and commits go there: the
// gates and the set-up of the hub's team file run on the hub.
type nodeWorkspace struct {
	repo *worktree.Repo
	peer Peer
	// reportWait is told why the job stands still, and nil when it goes on.
	reportWait func(*types.WaitsFor)
}

func nodeStep(task worktree.Task, base, head string) transport.Step {
	return transport.Step{Branch: transport.Branch{Base: base, Name: task.Branch, Head: head}, ID: task.ID, Agent: task.Agent, Start: task.Start}
}

func (r *nodeWorkspace) Begin(ctx context.Context, task worktree.Task, opening worktree.Opening, work config.Work) (worktree.Begun, error) {
	step := nodeStep(task, work.Base, "")
	step.Opening = opening
	worked, err := r.runStep(ctx, step)
	return worked.Begun, err
}

func (r *nodeWorkspace) Seal(ctx context.Context, task worktree.Task, release bool, work config.Work) (worktree.Sealed, error) {
	step := nodeStep(task, work.Base, "")
	step.Seal = true
	step.Release = release
	worked, err := r.runStep(ctx, step)
	if err == nil && worked.Refused != "" {
		err = worktree.Refused{Cause: worked.Refused}
	}
	worked.Sealed.Head = worked.Parcel.Head
	return worked.Sealed, err
}

func (r *nodeWorkspace) CheckOutForReview(ctx context.Context, reviewer, branch, commit string, work config.Work) (dir string, err error) {
	step := nodeStep(worktree.Task{Agent: reviewer, Branch: branch}, work.Base, commit)
	err = r.retry(ctx, func(link *transport.Link) (err error) {
		dir, err = transport.Review.Do(ctx, link, step)
		return err
	})
	return dir, err
}

func (r *nodeWorkspace) runStep(ctx context.Context, step transport.Step) (worked transport.Worked, err error) {
	// An error of the hub's own would lose its type on the way to the node and back.
	if _, err := r.repo.Base(ctx, step.Base); err != nil {
		return worked, err
	}
	err = r.retry(ctx, func(link *transport.Link) (err error) {
		worked, err = r.runStepOnce(ctx, link, step)
		return err
	})
	return worked, err
}

// retry takes a step until neither the link nor a person's commit has come between.
func (r *nodeWorkspace) retry(ctx context.Context, step func(*transport.Link) error) error {
	if r.peer == nil {
		return errors.New("its worktree is on a node, and the team has no hub any more")
	}
	for {
		link, err := r.peer.Link()
		if err != nil {
			r.reportWait(&types.WaitsFor{Cause: types.WaitNode, Text: "it waits, as " + err.Error()})
			if link, err = r.peer.Await(ctx); err != nil {
				return err
			}
			r.reportWait(nil)
		}
		err = step(link)
		if !errors.Is(err, transport.ErrDown) && !errors.Is(err, worktree.ErrMoved) || !transport.Rest(ctx) {
			return err
		}
	}
}

func (r *nodeWorkspace) runStepOnce(ctx context.Context, link *transport.Link, step transport.Step) (transport.Worked, error) {
	worked, err := transport.Work.Do(ctx, link, step)
	if err != nil || worked.Refused != "" {
		return worked, err
	}
	if err := r.repo.Receive(ctx, link, step.Name, worked.From, worked.Parcel, cmp.Or(worked.Begun.Start, worked.Sealed.Start)); err != nil {
		return worked, err
	}
	step.Head = worked.Parcel.Head
	_, err = transport.Taken.Do(ctx, link, step.Branch)
	return worked, err
}
