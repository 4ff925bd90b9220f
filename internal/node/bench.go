package node

import (
	"context"
	"errors"
	"fmt"
	"os"

	"crux/internal/config"
	"crux/internal/link"
	"crux/internal/project"
	"crux/internal/redact"
	"crux/internal/worktree"
	"crux/pkg/types"
)

// bench does the steps of tasks in the node's worktrees.
type bench struct {
	project project.Project
	link    *link.Link
	// own returns the rules of the node's own team file, whose copy and setup are the only ones used here.
	own func() config.Work
}

func (b bench) serve() {
	link.Work.Handle(b.link, b.work)
	link.Taken.Handle(b.link, b.taken)
	link.Review.Handle(b.link, b.review)
	link.Diff.Handle(b.link, b.diff)
}

func (b bench) rules(base string) config.Work {
	own := b.own()
	return config.Work{Base: base, Copy: own.Copy, Setup: own.Setup, SetupTimeout: own.SetupTimeout}
}

func (b bench) fetch(ctx context.Context, branch link.Branch) (*worktree.Repo, worktree.Parcel, error) {
	return worktree.Fetch(ctx, b.project, b.link, func(have []string) (worktree.Parcel, error) {
		return link.Fetch.Do(ctx, b.link, link.Want{Branch: branch, Have: have})
	})
}

// provide makes an agent's worktree, with the team's base in it.
func (b bench) provide(ctx context.Context, member types.AgentConfig) error {
	repo, sent, err := b.fetch(ctx, link.Branch{})
	if err == nil {
		_, err = repo.Provide(ctx, member.Name, member.Workdir, b.rules(sent.Base))
	}
	return err
}

func checkBranch(branch link.Branch) error {
	if !worktree.IsBranch(branch.Name) {
		return fmt.Errorf("%q is no task's branch", branch.Name)
	}
	return nil
}

func (b bench) work(ctx context.Context, step link.Step) (worked link.Worked, err error) {
	defer func() {
		// A set-up may print this machine's secrets, which the hub could not know for such.
		if err != nil && !errors.Is(err, link.ErrDown) {
			err = errors.New("on its node: " + redact.Text(err.Error(), os.Environ()))
		}
	}()
	if err := checkBranch(step.Branch); err != nil {
		return worked, err
	}
	repo, sent, err := b.fetch(ctx, step.Branch)
	if err != nil {
		return worked, err
	}
	if worked.Conflicts, err = take(ctx, repo, step, sent.Head, b.rules(sent.Base)); err != nil {
		return worked, err
	}
	worked.From = sent.Head
	worked.Parcel, err = repo.Return(ctx, b.link, step.Name, sent)
	return worked, err
}

// take takes one step on a branch that the hub has at theirs.
func take(ctx context.Context, repo *worktree.Repo, step link.Step, theirs string, work config.Work) (conflicts []string, err error) {
	sealing := step.Message != ""
	if sealing {
		if _, err := repo.Seal(ctx, step.Agent, step.Name, step.Message, work); err != nil {
			return nil, err
		}
	}
	if changed, err := repo.Follow(ctx, step.Agent, step.Name, theirs, work); err != nil || sealing && !changed {
		return nil, err
	}
	if conflicts, err = repo.Begin(ctx, step.Agent, step.Name, step.Update, work); err != nil {
		return nil, err
	}
	return conflicts, repo.Prune(ctx, step.Name)
}

func (b bench) review(ctx context.Context, step link.Step) (string, error) {
	if err := checkBranch(step.Branch); err != nil {
		return "", err
	}
	repo, sent, err := b.fetch(ctx, step.Branch)
	if err != nil {
		return "", err
	}
	return repo.CheckOutForReview(ctx, step.Agent, step.Name, step.Head, b.rules(sent.Base))
}

func (b bench) open(ctx context.Context, branch link.Branch) (*worktree.Repo, error) {
	if err := checkBranch(branch); err != nil {
		return nil, err
	}
	repo, _, err := worktree.Mirror(ctx, b.project)
	return repo, err
}

func (b bench) taken(ctx context.Context, branch link.Branch) (struct{}, error) {
	repo, err := b.open(ctx, branch)
	if err == nil {
		err = repo.Shared(ctx, branch.Name, branch.Head)
	}
	return struct{}{}, err
}

func (b bench) diff(ctx context.Context, branch link.Branch) (*[]byte, error) {
	repo, err := b.open(ctx, branch)
	if err != nil {
		return nil, err
	}
	if ahead, err := repo.Ahead(ctx, branch.Name, branch.Head); err != nil || !ahead {
		return nil, err
	}
	diff, err := repo.Diff(ctx, branch.Base, branch.Name)
	return new([]byte(diff)), err
}
