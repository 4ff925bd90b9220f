package task

import (
	"context"
	"errors"
	"slices"

	"crux/internal/store"
	"crux/internal/task/forge"
	"crux/internal/task/worktree"
)

// Forge is how jobs reach the project's forge.
type Forge struct {
	forge.Site
	// Mask removes secrets from a text that is to be published.
	Mask func(string) string
}

// errParentBehind means that the branch on which a task would be stacked lacks merged work that the task needs.
var errParentBehind = errors.New("the task under it lacks merged work")

func (j Job) remote(ctx context.Context) worktree.Remote {
	return worktree.Remote{Name: j.work.Forge.Remote, Env: j.forge.GitEnv(ctx)}
}

func (j Job) remoteBranch() worktree.RemoteBranch {
	return worktree.RemoteBranch(j.task.Progress.Proposal.Remote)
}

// fetchForStep fetches the base for the steps that start from its newest commit, and before a turn also the task's
// own branch. It makes do without the remote if it can, since prepareToPush fetches again.
func (j Job) fetchForStep(ctx context.Context, repo *worktree.Repo, r *Result) error {
	step := j.task.Progress.Step
	isBeginning := (step == stepPreparing || step == stepReverting) && j.task.Branch != ""
	if j.isLook || !isBeginning && step != stepRedBase {
		return nil
	}
	remote := j.remote(ctx)
	if err := repo.RefreshBase(ctx, remote, j.work.Base); err != nil || step != stepPreparing {
		return err
	}
	isLacking := func(commit string) bool {
		return repo.BaseContains(ctx, worktree.RemoteBase(j.task.Base), commit) && !repo.BaseContains(ctx, j.work.Base, commit)
	}
	if slices.ContainsFunc(j.mergedCommits, isLacking) {
		return errParentBehind
	}
	if synced, err := repo.Sync(ctx, remote, j.task.Branch, j.remoteBranch()); err == nil && synced.Head != "" {
		r.remote = &synced
	}
	return ctx.Err()
}

// prepareToPush joins a task's work with what others have pushed, moves it onto its target if it has to, checks
// whatever that has changed, and makes the commit to push.
func (j Job) prepareToPush(ctx context.Context, repo *worktree.Repo, r *Result) error {
	t := j.task
	client, err := j.forge.Forge(ctx)
	if err != nil {
		return err
	}
	if t.Progress.Proposal.IsOpen {
		r.pull, err = j.readPullRequest(ctx, repo, client)
		if err != nil || r.pull.hasEnded() {
			return err
		}
		followRename(&j.task, r.pull)
	}
	remote := j.remote(ctx)
	if err := j.fetchTarget(ctx, repo, remote); err != nil {
		return err
	}
	synced, err := repo.Sync(ctx, remote, t.Branch, j.remoteBranch())
	if err != nil {
		return err
	}
	r.remote = &synced
	change, source, err := j.checkForPush(ctx, repo, r)
	if err != nil || change.Head == "" {
		return err
	}
	if r.remote.Name == "" {
		if r.remote.Name, err = repo.UnusedRemoteBranch(ctx, remote, t.Branch); err != nil {
			return err
		}
	}
	if !t.Progress.Proposal.IsOpen {
		if r.lastNumber, err = lastNumberFrom(ctx, client, r.remote.Name); err != nil {
			return err
		}
	}
	if r.message, err = repo.CommitMessage(ctx, change.Head); err != nil {
		return err
	}
	r.remote.PendingSource = source
	last := worktree.LastPush{Start: t.Progress.Proposal.Start, Message: t.Progress.Proposal.Message}
	r.remote.Pending, err = repo.CommitToPush(ctx, t.Branch, change, *r.remote, last, j.work.Base)
	return err
}

func (j Job) fetchTarget(ctx context.Context, repo *worktree.Repo, remote worktree.Remote) error {
	if j.task.StackedOn == "" {
		return repo.FetchBase(ctx, remote, j.work.Base)
	}
	tip, err := repo.Fetch(ctx, remote, targetOf(&j.task))
	if err == nil && tip == "" { // that needs nobody: the next look shows what has become of the parent
		return &forge.Error{Cause: "the branch of " + j.task.StackedOn + " is gone from " + remote.Name}
	}
	return err
}

// checkForPush returns the checked change to push, and the commit of the task's branch that it was made from.
// If there is none, r says why.
func (j Job) checkForPush(ctx context.Context, repo *worktree.Repo, r *Result) (change worktree.Change, source string, err error) {
	p := j.task.Progress
	task := worktreeTask(j.task)
	change = passedChange(p)
	source = p.SourceCommit
	if p.IsMergeRequested || r.remote.Source != p.Proposal.Remote.Source {
		if source, err = j.branchTipOr(ctx, repo, source); err != nil {
			return worktree.Change{}, "", err
		}
	}
	if source != p.SourceCommit {
		described, err := repo.Describe(ctx, task, source, j.work)
		if err != nil {
			return worktree.Change{}, "", err
		}
		change = described.Change
	}
	fit, err := repo.Fit(ctx, change, r.remote.Head, j.work.Base)
	if err != nil {
		return worktree.Change{}, "", err
	}
	if fit == worktree.IsInBase {
		r.inBaseAt, err = repo.BaseTip(ctx, j.work.Base)
		return worktree.Change{}, "", err
	}
	j.shouldRebase = fit == worktree.MustMove || p.Proposal.NeedsUpdate
	if !j.shouldRebase && source == p.SourceCommit && p.SettingsDigest == worktree.SettingsDigest(j.work) {
		return change, source, nil
	}
	r.check, err = j.checkChange(ctx, repo, task, source)
	if err != nil || !r.check.hasPassed {
		return worktree.Change{}, "", err
	}
	return r.check.Change, source, nil
}

// lastNumberFrom returns the highest number of a pull request from a branch, or 0.
func lastNumberFrom(ctx context.Context, client forge.Forge, branch string) (last int, err error) {
	pulls, err := client.PullRequestsFrom(ctx, branch)
	for _, pull := range pulls {
		last = max(last, pull.Number)
	}
	return last, err
}

func (j Job) push(ctx context.Context, repo *worktree.Repo, r *Result) error {
	pushed, err := repo.Push(ctx, j.remote(ctx), j.task.Branch, j.remoteBranch())
	r.remote = &pushed
	return err
}

// openPullRequest opens a task's pull request, or brings the one that it has up to date.
func (j Job) openPullRequest(ctx context.Context, repo *worktree.Repo, r *Result) error {
	client, err := j.forge.Forge(ctx)
	if err != nil {
		return err
	}
	r.pull, err = j.readPullRequest(ctx, repo, client)
	if err != nil || r.pull.hasEnded() {
		return err
	}
	earlier := r.pull.Draft
	title, body, err := j.describePullRequest(ctx, repo, earlier)
	if err != nil {
		return err
	}
	p := j.task.Progress.Proposal
	draft := forge.Draft{Title: j.forge.Mask(title), Body: j.forge.Mask(body), Base: targetOf(&j.task)}
	if r.pull.Number == p.Number && p.Number != 0 && draft.Base == p.Base { // a person may have aimed it elsewhere
		draft.Base = earlier.Base
	}
	switch {
	case r.pull.Number == 0:
		r.pull.PullRequest, err = client.Create(ctx, p.Remote.Name, draft)
	case draft != earlier:
		r.pull.PullRequest, err = client.Edit(ctx, r.pull.Number, draft)
	}
	return err
}

// isOwn reports whether a pull request from a task's branch is that task's.
func isOwn(pull forge.PullRequest, p store.Proposal) bool {
	return pull.State == forge.Open || pull.Number > p.After
}
