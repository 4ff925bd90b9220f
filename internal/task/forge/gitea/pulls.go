package gitea

import (
	"context"
	"maps"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"crux/internal/task/forge"
)

// recentlyClosed is how many closed pull requests are searched for a branch, since the API has no such filter.
const recentlyClosed = 200

func (c *client) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pull, response, err := c.api(ctx).GetPullRequest(c.Owner, c.Name, int64(number))
	if err != nil {
		return forge.PullRequest{}, c.failed(ctx, readPulls, response, err)
	}
	return toPullRequest(pull), nil
}

func (c *client) PullRequestsFrom(ctx context.Context, branch string) ([]forge.PullRequest, error) {
	// The open ones come first, so that one that is closed meanwhile is in the second list.
	open, err := c.pulls(ctx, sdk.ListPullRequestsOptions{State: sdk.StateOpen}, everything)
	if err != nil {
		return nil, err
	}
	closed, err := c.pulls(ctx, sdk.ListPullRequestsOptions{State: sdk.StateClosed, Sort: "recentupdate"}, recentlyClosed)
	if err != nil {
		return nil, err
	}
	found := map[int64]forge.PullRequest{}
	for _, pull := range slices.Concat(open, closed) {
		// Ref is no longer the branch once that is deleted, but Name is.
		if isFromHere(pull) && pull.Head.Name == branch {
			found[pull.Index] = toPullRequest(pull)
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b forge.PullRequest) int { return a.Number - b.Number }), nil
}

func (c *client) OpenPullRequests(ctx context.Context) (found []forge.PullRequest, err error) {
	open, err := c.pulls(ctx, sdk.ListPullRequestsOptions{State: sdk.StateOpen}, everything)
	for _, pull := range open {
		if isFromHere(pull) {
			found = append(found, toPullRequest(pull))
		}
	}
	return found, err
}

func isFromHere(pull *sdk.PullRequest) bool {
	return pull.Head != nil && pull.Base != nil && pull.Head.RepoID == pull.Base.RepoID
}

func (c *client) pulls(ctx context.Context, options sdk.ListPullRequestsOptions, limit int) ([]*sdk.PullRequest, error) {
	id := func(pull *sdk.PullRequest) int64 { return pull.ID }
	pulls, response, err := list(limit, id, func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		options.ListOptions = page
		pulls, response, err := c.api(ctx).ListRepoPullRequests(c.Owner, c.Name, options)
		// Gitea lists null for a pull request that it cannot load.
		return slices.DeleteFunc(pulls, func(pull *sdk.PullRequest) bool { return pull == nil }), response, err
	})
	if err != nil {
		return nil, c.failed(ctx, readPulls, response, err)
	}
	return pulls, nil
}

func (c *client) Create(ctx context.Context, branch string, draft forge.Draft) (forge.PullRequest, error) {
	options := sdk.CreatePullRequestOption{Head: branch, Base: draft.Base, Title: draft.Title, Body: draft.Body}
	pull, response, err := c.api(ctx).CreatePullRequest(c.Owner, c.Name, options)
	if err != nil {
		return forge.PullRequest{}, c.failed(ctx, openPull, response, err)
	}
	return toPullRequest(pull), nil
}

func (c *client) Edit(ctx context.Context, number int, draft forge.Draft) (forge.PullRequest, error) {
	return c.edit(ctx, number, sdk.EditPullRequestOption{Title: draft.Title, Body: &draft.Body, Base: draft.Base})
}

func (c *client) Close(ctx context.Context, number int) error {
	_, err := c.edit(ctx, number, sdk.EditPullRequestOption{State: new(sdk.StateClosed)})
	return err
}

func (c *client) edit(ctx context.Context, number int, options sdk.EditPullRequestOption) (forge.PullRequest, error) {
	pull, response, err := c.api(ctx).EditPullRequest(c.Owner, c.Name, int64(number), options)
	if err != nil {
		return forge.PullRequest{}, c.failed(ctx, changePull, response, err)
	}
	return toPullRequest(pull), nil
}

func toPullRequest(pull *sdk.PullRequest) forge.PullRequest {
	result := forge.PullRequest{Draft: forge.Draft{Title: pull.Title, Body: pull.Body}, Number: int(pull.Index), URL: pull.HTMLURL}
	if pull.Base != nil && pull.Head != nil {
		result.Base = pull.Base.Name
		result.Branch = pull.Head.Name
		result.Head = pull.Head.Sha
	}
	switch {
	case pull.HasMerged:
		result.State = forge.Merged
		if pull.MergedCommitID != nil {
			result.MergeCommit = *pull.MergedCommitID
		}
	case pull.State == sdk.StateClosed:
		result.State = forge.Closed
	default:
		result.State = forge.Open
		result.MayConflict = !pull.Mergeable
	}
	return result
}
