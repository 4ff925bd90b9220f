package task

import (
	"context"
	"errors"

	"crux/internal/config"
	"crux/internal/link"
	"crux/internal/worktree"
)

// Peer is a node as the hub sees it. Link fails while it is out of reach, and Await waits.
type Peer interface {
	Link() (*link.Link, error)
	Await(ctx context.Context) (*link.Link, error)
}

// remote is the Bench of one job on a node. Only names and commits go there: the
// gates and the set-up of the hub's team file run on the hub.
type remote struct {
	repo *worktree.Repo
	peer Peer
	// waits is told why the job stands still, and "" when it goes on.
	waits  func(why string)
	sealed worktree.Sealed
}

func (r *remote) Begin(ctx context.Context, agent, branch string, update bool, work config.Work) ([]string, error) {
	return r.work(ctx, link.Step{Branch: link.Branch{Base: work.Base, Name: branch}, Agent: agent, Update: update})
}

func (r *remote) Seal(ctx context.Context, agent, branch, message string, work config.Work) (worktree.Sealed, error) {
	_, err := r.work(ctx, link.Step{Branch: link.Branch{Base: work.Base, Name: branch}, Agent: agent, Message: message})
	if err == nil {
		r.sealed, err = r.repo.Describe(ctx, work.Base, branch)
	}
	return r.sealed, err
}

func (r *remote) Check(ctx context.Context, agent string, work config.Work) (*worktree.Failure, error) {
	return r.repo.CheckCommit(ctx, agent, r.sealed.Head, work)
}

func (r *remote) CheckOutForReview(ctx context.Context, reviewer, branch, commit string, work config.Work) (dir string, err error) {
	step := link.Step{Branch: link.Branch{Base: work.Base, Name: branch, Head: commit}, Agent: reviewer}
	err = r.repeat(ctx, func(l *link.Link) (err error) {
		dir, err = link.Review.Do(ctx, l, step)
		return err
	})
	return dir, err
}

func (r *remote) work(ctx context.Context, step link.Step) (conflicts []string, err error) {
	err = r.repeat(ctx, func(l *link.Link) (err error) {
		conflicts, err = r.once(ctx, l, step)
		return err
	})
	return conflicts, err
}

// repeat takes a step until neither the link nor a person's commit has come between.
func (r *remote) repeat(ctx context.Context, step func(*link.Link) error) error {
	if r.peer == nil {
		return errors.New("its worktree is on a node, and the team has no hub any more; retry the task")
	}
	for {
		l, err := r.peer.Link()
		if err != nil {
			r.waits("it waits, as " + err.Error())
			if l, err = r.peer.Await(ctx); err != nil {
				return err
			}
			r.waits("")
		}
		err = step(l)
		if !errors.Is(err, link.ErrDown) && !errors.Is(err, worktree.ErrMoved) || !link.Rest(ctx) {
			return err
		}
	}
}

func (r *remote) once(ctx context.Context, l *link.Link, step link.Step) ([]string, error) {
	worked, err := link.Work.Do(ctx, l, step)
	if err == nil {
		err = r.repo.Receive(ctx, l, step.Base, step.Name, worked.From, worked.Parcel)
	}
	if err == nil {
		step.Head = worked.Parcel.Head
		_, err = link.Taken.Do(ctx, l, step.Branch)
	}
	return worked.Conflicts, err
}
