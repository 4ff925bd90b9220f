package github

import (
	"context"
	"fmt"
	"slices"

	gh "github.com/google/go-github/v93/github"

	"crux/internal/task/forge"
)

func (c *client) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pull, resp, err := c.api.PullRequests.Get(ctx, c.repo.Owner, c.repo.Name, number)
	if err != nil {
		return forge.PullRequest{}, c.failed(ctx, fmt.Sprintf("read pull request #%d", number), needPulls, resp, err)
	}
	return pullRequest(pull), nil
}

func (c *client) PullRequestsFrom(ctx context.Context, branch string) ([]forge.PullRequest, error) {
	// GitHub follows a repository that has moved to another owner, but not in the filter for a branch.
	repo, resp, err := c.api.Repositories.Get(ctx, c.repo.Owner, c.repo.Name)
	if err != nil {
		return nil, c.failed(ctx, "list pull requests", needPulls, resp, err)
	}
	found, err := c.listPulls(ctx, gh.PullRequestListOptions{State: "all", Head: repo.GetOwner().GetLogin() + ":" + branch, Direction: "asc"})
	return slices.DeleteFunc(found, func(pull forge.PullRequest) bool { return pull.Branch != branch }), err
}

func (c *client) OpenPullRequests(ctx context.Context) ([]forge.PullRequest, error) {
	return c.listPulls(ctx, gh.PullRequestListOptions{State: "open", Direction: "asc"})
}

// listPulls leaves out the pull requests from forks. An organization can own a fork of its own repository.
func (c *client) listPulls(ctx context.Context, options gh.PullRequestListOptions) (found []forge.PullRequest, err error) {
	pulls, resp, err := allPages(func(page gh.ListOptions) ([]*gh.PullRequest, *gh.Response, error) {
		options.ListOptions = page
		return c.api.PullRequests.List(ctx, c.repo.Owner, c.repo.Name, &options)
	})
	if err != nil {
		return nil, c.failed(ctx, "list pull requests", needPulls, resp, err)
	}
	for _, pull := range pulls {
		if pull.GetHead().GetRepo().GetID() == pull.GetBase().GetRepo().GetID() {
			found = append(found, pullRequest(pull))
		}
	}
	return found, nil
}

func (c *client) Create(ctx context.Context, branch string, draft forge.Draft) (forge.PullRequest, error) {
	pull, resp, err := c.api.PullRequests.Create(ctx, c.repo.Owner, c.repo.Name, gh.CreatePullRequest{
		Title: &draft.Title,
		Body:  &draft.Body,
		Head:  branch,
		Base:  draft.Base,
	})
	if err != nil {
		return forge.PullRequest{}, c.failed(ctx, "open a pull request", needPulls, resp, err)
	}
	return pullRequest(pull), nil
}

func (c *client) Edit(ctx context.Context, number int, draft forge.Draft) (forge.PullRequest, error) {
	pull, resp, err := c.api.PullRequests.Edit(ctx, c.repo.Owner, c.repo.Name, number, &gh.PullRequest{
		Title: &draft.Title,
		Body:  &draft.Body,
		Base:  &gh.PullRequestBranch{Ref: &draft.Base},
	})
	if err != nil {
		return forge.PullRequest{}, c.failed(ctx, fmt.Sprintf("edit pull request #%d", number), needPulls, resp, err)
	}
	return pullRequest(pull), nil
}

func (c *client) Close(ctx context.Context, number int) error {
	_, resp, err := c.api.PullRequests.Edit(ctx, c.repo.Owner, c.repo.Name, number, &gh.PullRequest{State: new("closed")})
	if err != nil {
		return c.failed(ctx, fmt.Sprintf("close pull request #%d", number), needPulls, resp, err)
	}
	return nil
}

func pullRequest(pull *gh.PullRequest) forge.PullRequest {
	pr := forge.PullRequest{
		Draft:  forge.Draft{Title: pull.GetTitle(), Body: pull.GetBody(), Base: pull.GetBase().GetRef()},
		Number: pull.GetNumber(),
		URL:    pull.GetHTMLURL(),
		Branch: pull.GetHead().GetRef(),
		Head:   pull.GetHead().GetSHA(),
	}
	switch {
	case !pull.GetMergedAt().IsZero():
		pr.State = forge.Merged
		// Before the merge, this field names a trial merge that is on no branch.
		pr.MergeCommit = pull.GetMergeCommitSHA()
	case pull.GetState() == "closed":
		pr.State = forge.Closed
	default:
		pr.State = forge.Open
		// It is null until GitHub has tried, and absent in a list.
		pr.MayConflict = !pull.GetMergeable()
	}
	return pr
}
