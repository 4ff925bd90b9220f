package gitea

import (
	"context"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
)

// writers finds out who may push to the repository. It serves one call, and asks nothing twice.
//
// Gitea tells another person's permission only to an administrator, and even then leaves out what a
// team gives. Anyone can list the assignees, who are all the writers, but also the members of teams that
// can only read. So where the repository has such a team, an assignee needs more proof.
type writers struct {
	*client
	loaded    bool
	assignees map[int64]bool
	// exact is true if every assignee is a writer.
	exact bool
	// teams are those that may push. members has their members, once they were asked for.
	teams   []*sdk.Team
	members map[int64]bool
	proved  map[int64]bool
}

func (c *client) newWriters() *writers {
	return &writers{client: c, assignees: map[int64]bool{}, proved: map[int64]bool{}}
}

// has reports whether a user is known to have write access.
func (w *writers) has(ctx context.Context, user *sdk.User) (bool, error) {
	if user == nil {
		return false, nil
	}
	if err := w.load(ctx); err != nil {
		return false, err
	}
	if w.exact || !w.assignees[user.ID] {
		return w.assignees[user.ID], nil
	}
	if proved, asked := w.proved[user.ID]; asked {
		return proved, nil
	}
	for _, proof := range []func(context.Context, *sdk.User) (bool, error){w.hasPermission, w.isInTeam, w.isOwner} {
		proved, err := proof(ctx, user)
		if err != nil {
			return false, err
		}
		w.proved[user.ID] = proved
		if proved {
			break
		}
	}
	return w.proved[user.ID], nil
}

func (w *writers) load(ctx context.Context) error {
	if w.loaded {
		return nil
	}
	assignees, response, err := w.api(ctx).GetAssignees(w.Owner, w.Name)
	if err != nil {
		return w.failed(ctx, readWriters, response, err)
	}
	for _, user := range assignees {
		w.assignees[user.ID] = true
	}
	teams, response, err := w.api(ctx).GetRepoTeams(w.Owner, w.Name)
	switch {
	case err == nil:
		w.teams = slices.DeleteFunc(slices.Clone(teams), func(team *sdk.Team) bool { return !mayPush(team) })
		w.exact = len(w.teams) == len(teams)
	case status(response) == http.StatusMethodNotAllowed: // the owner is a person, who has no teams
		w.exact = true
	case !isRefused(response):
		return w.failed(ctx, readWriters, response, err)
	}
	w.loaded = true
	return nil
}

func mayPush(team *sdk.Team) bool {
	return team.Permission == sdk.AccessModeOwner || team.Permission == sdk.AccessModeAdmin ||
		mayWrite(sdk.AccessMode(team.UnitsMap[string(sdk.RepoUnitCode)]))
}

func mayWrite(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}

// hasPermission can tell for the token's own user, and for any collaborator if that user is an administrator.
func (w *writers) hasPermission(ctx context.Context, user *sdk.User) (bool, error) {
	result, response, err := w.api(ctx).CollaboratorPermission(w.Owner, w.Name, user.UserName)
	if err != nil {
		return false, w.unlessHidden(ctx, response, err)
	}
	return result != nil && mayWrite(result.Permission), nil
}

// isInTeam can tell for the teams of the token's own user, and for all if that user owns the organisation.
func (w *writers) isInTeam(ctx context.Context, user *sdk.User) (bool, error) {
	if w.members != nil {
		return w.members[user.ID], nil
	}
	members := map[int64]bool{}
	for _, team := range w.teams {
		id := func(user *sdk.User) int64 { return user.ID }
		users, response, err := list(everything, id, func(page sdk.ListOptions) ([]*sdk.User, *sdk.Response, error) {
			return w.api(ctx).ListTeamMembers(team.ID, sdk.ListTeamMembersOptions{ListOptions: page})
		})
		if err := w.unlessHidden(ctx, response, err); err != nil {
			return false, err
		}
		for _, user := range users {
			members[user.ID] = true
		}
	}
	w.members = members
	return members[user.ID], nil
}

func (w *writers) isOwner(ctx context.Context, user *sdk.User) (bool, error) {
	permissions, response, err := w.api(ctx).GetOrgPermissions(w.Owner, user.UserName)
	if err != nil {
		return false, w.unlessHidden(ctx, response, err)
	}
	return permissions.IsOwner, nil
}

// unlessHidden explains an error, but returns nil if the site only hides the answer from the token's
// user. A scope that the token lacks is an error, since a person can add it. Only its words tell it apart.
func (w *writers) unlessHidden(ctx context.Context, response *sdk.Response, err error) error {
	if err == nil || isRefused(response) && !strings.Contains(err.Error(), "required scope") {
		return nil
	}
	return w.failed(ctx, readTeams, response, err)
}
