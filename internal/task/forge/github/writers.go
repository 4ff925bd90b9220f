package github

import (
	"context"
	"net/http"

	gh "github.com/google/go-github/v93/github"
)

// deletedUser is the account that GitHub shows in place of any that was deleted.
const deletedUser = "ghost"

// mayWrite reports whether a user is a person with write access. The author_association of a comment cannot
// tell: a MEMBER or a COLLABORATOR may only be able to read.
func (c *client) mayWrite(ctx context.Context, user *gh.User) (bool, error) {
	login := user.GetLogin()
	if user.GetType() != "User" || login == deletedUser {
		return false, nil
	}
	if may, ok := c.writers.get(login, c.now()); ok {
		return may, nil
	}
	level, resp, err := c.api.Repositories.GetPermissionLevel(ctx, c.repo.Owner, c.repo.Name, login)
	if err != nil && status(resp) != http.StatusNotFound {
		return false, c.failed(ctx, "see who has write access", needPushAccess, resp, err)
	}
	// The role maintain is given as write, triage as read, and a custom role as the one that it extends.
	may := level.GetPermission() == "admin" || level.GetPermission() == "write"
	c.writers.put(login, may, c.now())
	return may, nil
}
