package node

import (
	"context"
	"errors"
	"fmt"
	"os"

	"crux/internal/cluster/transport"
	"crux/internal/config"
	"crux/internal/project"
	"crux/internal/redact"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// workspace does the steps of tasks in the node's worktrees.
type workspace struct {
	project project.Project
	link    *transport.Link
	// nodeRules returns the rules of the node's own team file, whose copy and setup are the only ones used here.
	nodeRules func() config.Work
}

func (b workspace) serve() {
	transport.Work.Handle(b.link, b.work)
	transport.Taken.Handle(b.link, b.taken)
	transport.Review.Handle(b.link, b.review)
	transport.Diff.Handle(b.link, b.diff)
}

func (b workspace) rules(base string) config.Work {
	own := b.nodeRules()
	return config.Work{Base: base, Copy: own.Copy, Setup: own.Setup, SetupTimeout: own.SetupTimeout}
}

func (b workspace) fetch(ctx context.Context, branch transport.Branch) (*worktree.Repo, worktree.Parcel, error) {
	return worktree.Fetch(ctx, b.project, b.link, func(have []string) (worktree.Parcel, error) {
		return transport.Fetch.Do(ctx, b.link, transport.FetchRequest{Branch: branch, Have: have})
	})
}

// makeWorktree makes an agent's worktree, with the team's base in it.
func (b workspace) makeWorktree(ctx context.Context, member types.AgentConfig) error {
	repo, sent, err := b.fetch(ctx, transport.Branch{})
	if err == nil {
		_, err = repo.Provide(ctx, member.Name, member.Workdir, b.rules(sent.Base))
	}
	return err
}

func checkBranch(branch transport.Branch) error {
	if !worktree.IsBranch(branch.Name) {
		return fmt.Errorf("%q is no task's branch", branch.Name)
	}
	return nil
}

func (b workspace) work(ctx context.Context, step transport.Step) (result transport.Worked, err error) {
	defer func() {
		// A set-up may print this machine's secrets, which the hub could not know for such.
		if err != nil && !errors.Is(err, transport.ErrDown) {
			err = errors.New("on its node: " + redact.Text(err.Error(), os.Environ()))
		}
	}()
	if err := checkBranch(step.Branch); err != nil {
		return result, err
	}
	repo, sent, err := b.fetch(ctx, step.Branch)
	if err != nil {
		return result, err
	}
	result, err = runStep(ctx, repo, step, sent.Head, b.rules(sent.Base))
	if refused, ok := errors.AsType[worktree.Refused](err); ok {
		return transport.Worked{Refused: redact.Text(refused.Cause, os.Environ())}, nil
	} else if err != nil {
		return result, err
	}
	result.From = sent.Head
	result.Parcel, err = repo.Return(ctx, b.link, step.Name, sent)
	return result, err
}

// runStep takes one step on a branch that the hub has at theirs.
func runStep(ctx context.Context, repo *worktree.Repo, step transport.Step, hubHead string, work config.Work) (result transport.Worked, err error) {
	task := step.Task()
	if step.Seal {
		if result.Sealed, err = repo.Seal(ctx, task, step.Release, work); err != nil {
			return result, err
		}
	}
	changed := false
	if step.Opening != worktree.Fresh {
		if changed, err = repo.Follow(ctx, task, hubHead, work); err != nil {
			return result, err
		}
	}
	switch {
	case !step.Seal:
		if result.Begun, err = repo.Begin(ctx, task, step.Opening, work); err == nil {
			err = repo.Prune(ctx, step.Name)
		}
	case changed:
		result.Sealed, err = repo.Seal(ctx, task, step.Release, work)
	}
	return result, err
}

func (b workspace) review(ctx context.Context, step transport.Step) (string, error) {
	if err := checkBranch(step.Branch); err != nil {
		return "", err
	}
	repo, sent, err := b.fetch(ctx, step.Branch)
	if err != nil {
		return "", err
	}
	return repo.CheckOutForReview(ctx, step.Agent, step.Name, step.Head, b.rules(sent.Base))
}

func (b workspace) open(ctx context.Context, branch transport.Branch) (*worktree.Repo, error) {
	if err := checkBranch(branch); err != nil {
		return nil, err
	}
	repo, _, err := worktree.Mirror(ctx, b.project)
	return repo, err
}

func (b workspace) taken(ctx context.Context, branch transport.Branch) (struct{}, error) {
	repo, err := b.open(ctx, branch)
	if err == nil {
		err = repo.Shared(ctx, branch.Name, branch.Head)
	}
	return struct{}{}, err
}

func (b workspace) diff(ctx context.Context, step transport.Step) (*worktree.Patch, error) {
	repo, err := b.open(ctx, step.Branch)
	if err != nil {
		return nil, err
	}
	if follows, err := repo.Follows(ctx, step.Name, step.Head); err != nil || !follows {
		return nil, err
	}
	change, err := repo.Preview(ctx, step.Task(), step.Base)
	if err != nil || change.Head == "" {
		return nil, err
	}
	patch, err := repo.Diff(ctx, change)
	return &patch, err
}
