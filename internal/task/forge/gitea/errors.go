package gitea

import (
	"context"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"

	"crux/internal/task/forge"
)

// action is something that the client asks of the site.
type action struct {
	verb, scope string
	// unit is the part of the repository that has to be turned on for it, if any.
	unit string
}

const (
	pullsUnit  = "pull requests"
	issuesUnit = "issues"
)

var (
	readPulls    = action{"read pull requests", "the scope read:repository", pullsUnit}
	openPull     = action{"open a pull request", "the scope write:repository", pullsUnit}
	changePull   = action{"change a pull request", "the scope write:repository", pullsUnit}
	readChecks   = action{"read the results of CI", "the scope read:repository", ""}
	readComments = action{"read comments", "the scope read:issue", ""}
	readIssues   = action{"read issues", "the scope read:issue", issuesUnit}
	readWriters  = action{"see who has write access", "the scope read:repository", ""}
	readTeams    = action{"see which teams' members have write access", "the scopes read:organization and read:user", ""}
)

func status(response *sdk.Response) int {
	if response == nil {
		return 0
	}
	return response.StatusCode
}

// isRefused reports whether the site lacks or hides what was asked for, so that asking again is no use.
func isRefused(response *sdk.Response) bool {
	return status(response) == http.StatusForbidden || status(response) == http.StatusNotFound
}

// failed explains the failure of a request.
func (c *client) failed(ctx context.Context, a action, response *sdk.Response, err error) error {
	// A bare 404 stands for many causes, which only the repository's settings tell apart.
	if isRefused(response) || status(response) == http.StatusLocked {
		if repo, _, err := c.api(ctx).GetRepo(c.Owner, c.Name); err == nil {
			if obstacle := c.obstacle(a, repo); obstacle != nil {
				return obstacle
			}
		}
	}
	request := forge.Request{Repository: c.Repository, Token: c.token, Action: a.verb, Permission: a.scope}
	return request.Failed(ctx, status(response), err)
}

// obstacle returns the setting of the repository that forbids an action, or nil.
func (c *client) obstacle(a action, repo *sdk.Repository) *forge.Error {
	name := c.Owner + "/" + c.Name
	settings := c.URL + c.path() + "/settings"
	switch {
	case repo.Archived && (a == openPull || a == changePull):
		return &forge.Error{Cause: name + " is archived", Fix: "unarchive it at " + settings}
	case repo.Mirror && a.unit == pullsUnit:
		return &forge.Error{Cause: name + " is a mirror, which takes no pull requests", Fix: "set forge.remote to the repository that it mirrors"}
	case repo.Empty && a.unit == pullsUnit:
		return &forge.Error{Cause: name + " is empty", Fix: "push the base branch to it"}
	case a.unit == pullsUnit && !repo.HasPullRequests, a.unit == issuesUnit && (!repo.HasIssues || repo.ExternalTracker != nil):
		return &forge.Error{Cause: name + " has its " + a.unit + " turned off", Fix: "turn them on at " + settings}
	}
	return nil
}
