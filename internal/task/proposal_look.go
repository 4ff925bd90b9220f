package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crux/internal/task/forge"
	"crux/internal/task/gatelog"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// pullRequest is a task's pull request as a job has read it. The zero value stands for none.
type pullRequest struct {
	forge.PullRequest
	// These are set if it has ended on the branch of a task under it. isParentOpen is true if that task's
	// pull request was still open afterwards, and isBaseGone if the branch has been deleted.
	isParentOpen, isBaseGone bool
	// isRetargeted is true if a person has aimed it at another base.
	isRetargeted bool
}

func (p pullRequest) hasEnded() bool { return p.State == forge.Merged || p.State == forge.Closed }

// readPullRequest returns the task's pull request, if it has one. If that is merged, it also fetches the result.
func (j Job) readPullRequest(ctx context.Context, repo *worktree.Repo, client forge.Forge) (pull pullRequest, err error) {
	pull.PullRequest, err = j.findPullRequest(ctx, client)
	if err != nil || !pull.hasEnded() {
		return pull, err
	}
	tip, err := repo.Fetch(ctx, j.remote(ctx), pull.Base)
	if err != nil {
		return pull, err
	}
	pull.isBaseGone = tip == ""
	if pull.Base != j.task.Base && j.parentNumber != 0 {
		parent, err := client.PullRequest(ctx, j.parentNumber)
		pull.isParentOpen = parent.State == forge.Open
		return pull, err
	}
	if source := j.task.Progress.Proposal.Remote.Source; pull.State == forge.Merged && source != "" {
		err = repo.MarkMerged(ctx, j.task.Branch, source)
	}
	return pull, err
}

func (j Job) findPullRequest(ctx context.Context, client forge.Forge) (forge.PullRequest, error) {
	p := j.task.Progress.Proposal
	if p.Number != 0 {
		return client.PullRequest(ctx, p.Number)
	}
	pulls, err := client.PullRequestsFrom(ctx, p.Remote.Name)
	at := slices.IndexFunc(pulls, func(pull forge.PullRequest) bool { return isOwn(pull, p) })
	if err != nil || at < 0 {
		return forge.PullRequest{}, err
	}
	return client.PullRequest(ctx, pulls[at].Number)
}

// look reads a task's pull request, and the feedback on it if the task is at rest. It closes one that is no longer wanted.
func (j Job) look(ctx context.Context, repo *worktree.Repo, r *Result) error {
	client, err := j.forge.Forge(ctx)
	if err != nil {
		return err
	}
	r.pull, err = j.readPullRequest(ctx, repo, client)
	switch {
	case err != nil || r.pull.hasEnded():
		return err
	case j.task.Progress.Proposal.IsClosing:
		r.pull.State = forge.Closed
		if r.pull.Number != 0 {
			err = client.Close(ctx, r.pull.Number)
		}
	case isProposed(&j.task):
		if r.pull.isRetargeted, err = j.isRetargeted(ctx, repo, r.pull.Base); err != nil || r.pull.isRetargeted {
			return err
		}
		r.feedback, err = j.readFeedback(ctx, repo, client, r.pull.PullRequest)
	}
	return err
}

// isRetargeted reports whether base, at which the task's pull request is aimed, is a person's choice. If so, it
// fetches that. When a branch is deleted, the forge itself aims those stacked on it at another.
func (j Job) isRetargeted(ctx context.Context, repo *worktree.Repo, base string) (bool, error) {
	t := &j.task
	if base == t.Base || base == targetOf(t) {
		return false, nil
	}
	if t.StackedOn != "" {
		if tip, err := repo.Fetch(ctx, j.remote(ctx), targetOf(t)); err != nil || tip == "" {
			return false, err
		}
	}
	tip, err := repo.Fetch(ctx, j.remote(ctx), base)
	return tip != "", err
}

func (j Job) readFeedback(ctx context.Context, repo *worktree.Repo, client forge.Forge, pull forge.PullRequest) (f feedback, err error) {
	// A forge aims a pull request at the base by itself when its parent is merged. It is then moved, and not mended.
	if pull.MayConflict && pull.Base == targetOf(&j.task) {
		if f.failures, err = j.findConflict(ctx, repo, pull.Branch); err != nil {
			return f, err
		}
	}
	checks, err := j.readFailedChecks(ctx, client, pull.Head)
	if err != nil {
		return f, err
	}
	f.failures = append(f.failures, checks...)
	comments, err := client.Comments(ctx, pull.Number)
	wasTold := func(c forge.Comment) bool {
		return slices.Contains(j.task.Progress.Proposal.ToldComments, commentKey(c))
	}
	f.comments = slices.DeleteFunc(comments, wasTold)
	if err == nil && !f.isEmpty() {
		f.checkedOutIn, err = repo.UsersCheckoutOf(ctx, j.task.Branch)
	}
	return f, err
}

// findConflict asks git whether the task's remote branch conflicts with its target. It returns one failure or none.
func (j Job) findConflict(ctx context.Context, repo *worktree.Repo, branch string) ([]failure, error) {
	remote := j.remote(ctx)
	target := targetOf(&j.task)
	tip, err := repo.Fetch(ctx, remote, target)
	if err != nil || tip == "" {
		return nil, err
	}
	head, err := repo.Fetch(ctx, remote, branch)
	if err != nil || head == "" {
		return nil, err
	}
	files, err := repo.ConflictsWithBase(ctx, head, j.work.Base)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	name := "conflicts with " + target + " in " + listIDs(files)
	return []failure{{key: head + " " + name, name: name, isConflict: true}}, nil
}

// readFailedChecks returns the checks that fail on a commit, with the logs of those that the agent has not been told of.
func (j Job) readFailedChecks(ctx context.Context, client forge.Forge, commit string) (failures []failure, err error) {
	checks, err := client.FailedChecks(ctx, commit)
	if err != nil {
		return nil, err
	}
	p := j.task.Progress.Proposal
	for i, check := range checks {
		failed := failure{key: commit + " " + check.Name, name: fmt.Sprintf("fails the check %q", check.Name)}
		log := ""
		if i < maxFailuresShown && p.Rounds < j.work.Forge.Rounds && !slices.Contains(p.ToldFailures, failed.key) {
			if log, err = client.Log(ctx, check); err != nil {
				return nil, err
			}
		}
		for _, part := range []string{check.URL, types.Truncate(check.Summary, 4<<10), excerptOf(log)} {
			if trimmed := strings.TrimSpace(part); trimmed != "" {
				failed.details += "\n" + trimmed
			}
		}
		failures = append(failures, failed)
	}
	return failures, nil
}

// excerptOf returns the part of a CI job's log that an agent would get of a gate's.
func excerptOf(log string) string {
	if log == "" {
		return ""
	}
	w := gatelog.Create("", "", "")
	_, _ = w.Write([]byte(log)) // it never fails
	return w.End(errors.New("the check has failed"))
}
