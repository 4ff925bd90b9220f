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

// workspace serves the hub's calls that work on tasks in the node's worktrees.
type workspace struct {
	project project.Project
	link    *transport.Link
	// nodeRules returns the settings of the node's own team file. The hub's copy, setup, teardown and
	// sandbox.writable are never used here.
	nodeRules func() config.Work
	// onTeardownFailure is that of worktree.Repo.
	onTeardownFailure func(worktree.TeardownFailure)
}

func (w workspace) serve() {
	transport.Work.Handle(w.link, w.work)
	transport.Taken.Handle(w.link, w.taken)
	transport.Review.Handle(w.link, w.review)
	transport.TearDown.Handle(w.link, w.tearDown)
	transport.Diff.Handle(w.link, w.diff)
}

func (w workspace) rules(base string) config.Work {
	own := w.nodeRules()
	return config.Work{
		Base: base, Copy: own.Copy, Setup: own.Setup, SetupTimeout: own.SetupTimeout, Teardown: own.Teardown, Writable: own.Writable,
	}
}

// fetch gets a branch and its base from the hub.
func (w workspace) fetch(ctx context.Context, branch transport.Branch) (*worktree.Repo, worktree.Transfer, error) {
	return worktree.Fetch(ctx, w.project, w.link, func(have []string) (worktree.Transfer, error) {
		return transport.Fetch.Do(ctx, w.link, transport.FetchRequest{Branch: branch, Have: have})
	})
}

// makeWorktree makes an agent's worktree, with the team's base checked out.
func (w workspace) makeWorktree(ctx context.Context, member types.AgentConfig) error {
	repo, sent, err := w.fetch(ctx, transport.Branch{})
	if err != nil {
		return err
	}
	_, err = repo.EnsureWorktree(ctx, member.Name, member.Workdir, w.rules(sent.Base))
	return err
}

func checkBranch(branch transport.Branch) error {
	if !worktree.IsTaskBranch(branch.Name) {
		return fmt.Errorf("%q is no task's branch", branch.Name)
	}
	return nil
}

func (w workspace) work(ctx context.Context, step transport.Step) (result transport.StepResult, err error) {
	defer func() {
		// A setup command may print this machine's secrets, which the hub could not recognise.
		if err != nil && !errors.Is(err, transport.ErrDown) {
			err = errors.New("on its node: " + redact.Text(err.Error(), os.Environ()))
		}
	}()
	if err := checkBranch(step.Branch); err != nil {
		return result, err
	}
	repo, sent, err := w.fetch(ctx, step.Branch)
	if err != nil {
		return result, err
	}
	repo.OnTeardownFailure = w.onTeardownFailure
	result, err = runStep(ctx, repo, step, sent.Head, w.rules(sent.Base))
	if refused, ok := errors.AsType[worktree.RefusedError](err); ok {
		return transport.StepResult{Refused: redact.Text(refused.Cause, os.Environ())}, nil
	}
	if err != nil {
		return result, err
	}
	result.From = sent.Head
	result.Transfer, err = repo.PackForHub(ctx, w.link, step.Name, sent)
	return result, err
}

// runStep runs one step on a task's branch. hubHead is the branch's commit on the hub.
func runStep(
	ctx context.Context, repo *worktree.Repo, step transport.Step, hubHead string, work config.Work,
) (result transport.StepResult, err error) {
	task := step.Task()
	if step.ShouldCommit {
		if result.Commit, err = repo.CommitWork(ctx, task, step.Release, work); err != nil {
			return result, err
		}
	}
	changed := false
	if step.BeginMode != worktree.ResetBranch {
		if changed, err = repo.SyncBranch(ctx, task, hubHead, work); err != nil {
			return result, err
		}
	}
	switch {
	case !step.ShouldCommit:
		if result.Begin, err = repo.Begin(ctx, task, step.BeginMode, work); err == nil {
			err = repo.PruneBranches(ctx, step.Name)
		}
	case changed:
		result.Commit, err = repo.CommitWork(ctx, task, step.Release, work)
	}
	return result, err
}

func (w workspace) review(ctx context.Context, step transport.Step) (string, error) {
	if err := checkBranch(step.Branch); err != nil {
		return "", err
	}
	repo, sent, err := w.fetch(ctx, step.Branch)
	if err != nil {
		return "", err
	}
	return repo.CheckOutForReview(ctx, step.Agent, step.Name, step.Head, w.rules(sent.Base))
}

func (w workspace) open(ctx context.Context, branch transport.Branch) (*worktree.Repo, error) {
	if err := checkBranch(branch); err != nil {
		return nil, err
	}
	repo, _, err := worktree.OpenMirror(ctx, w.project)
	return repo, err
}

func (w workspace) taken(ctx context.Context, branch transport.Branch) (struct{}, error) {
	repo, err := w.open(ctx, branch)
	if err != nil {
		return struct{}{}, err
	}
	return struct{}{}, repo.MarkShared(ctx, branch.Name, branch.Head)
}

func (w workspace) tearDown(ctx context.Context, step transport.Step) (struct{}, error) {
	repo, _, err := worktree.OpenMirror(ctx, w.project)
	if err != nil {
		return struct{}{}, nil // no task has begun here
	}
	repo.OnTeardownFailure = w.onTeardownFailure
	return struct{}{}, repo.TearDown(ctx, step.Task())
}

func (w workspace) diff(ctx context.Context, step transport.Step) (*worktree.Patch, error) {
	repo, err := w.open(ctx, step.Branch)
	if err != nil {
		return nil, err
	}
	if follows, err := repo.IsSynced(ctx, step.Name, step.Head); err != nil || !follows {
		return nil, err
	}
	change, err := repo.Preview(ctx, step.Task(), step.Base)
	if err != nil || change.Head == "" {
		return nil, err
	}
	patch, err := repo.Diff(ctx, change)
	return &patch, err
}
