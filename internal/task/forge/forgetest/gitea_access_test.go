//go:build e2e

package forgetest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// newUser makes an account that only one test uses.
func (r *giteaRepo) newUser(name string) string {
	r.t.Helper()
	name += "-" + r.name
	account := fields{"username": name, "email": name + "@example.com", "password": giteaPassword, "must_change_password": false}
	r.must(r.server.call(giteaAdmin, "POST", "/admin/users", account, nil))
	return name
}

// addTeam gives a new team some access to the repository.
func (r *giteaRepo) addTeam(name string, units fields, members ...string) {
	r.t.Helper()
	var team struct{ ID int }
	r.must(r.server.call(giteaAdmin, "POST", "/orgs/"+giteaOwner+"/teams", fields{"name": name + r.name, "units_map": units}, &team))
	r.call(giteaAdmin, "PUT", "/teams/"+name+r.name, nil, nil)
	for _, member := range members {
		r.must(r.server.call(giteaAdmin, "PUT", fmt.Sprintf("/teams/%d/members/%s", team.ID, member), nil, nil))
	}
}

// authors returns who has commented on the only issue, as far as the client passes it on.
func (f *fixture) authors() []string {
	f.Helper()
	var names []string
	for _, comment := range f.issue(1).Comments {
		name, _, _ := strings.Cut(comment.Author, "-")
		names = append(names, name)
	}
	return names
}

func TestGiteaWritersOfAnOrganisation(t *testing.T) {
	f, r := giteaFixture(t)
	dev, guest, tester, scribe := r.newUser("dev"), r.newUser("guest"), r.newUser("tester"), r.newUser("scribe")
	r.addTeam("devs", fields{"repo.code": "write", "repo.issues": "write", "repo.pulls": "write"}, dev, Colleague)
	r.call(giteaAdmin, "PUT", "/collaborators/"+guest, fields{"permission": "read"}, nil)
	number := f.labelled(Colleague, "Title", "")
	for _, who := range []string{giteaAdmin, User, Colleague, dev, guest, tester, scribe, Stranger, Colleague} {
		r.Comment(who, number, "Hello.")
	}
	writers := []string{"root", "dana", "kim", "dev", "kim"}
	var requests atomic.Int32
	f.client = r.clientBehind(func(_ http.ResponseWriter, request *http.Request) bool {
		if strings.HasSuffix(request.URL.Path, "/assignees") || strings.HasSuffix(request.URL.Path, "/permission") {
			requests.Add(1)
		}
		return false
	})
	f.equal("if every team may push", f.authors(), writers)
	f.equal("requests about access", requests.Load(), int32(1))

	// Gitea lists the members of these as assignees too.
	r.addTeam("testers", fields{"repo.code": "read", "repo.issues": "read", "repo.pulls": "read"}, tester)
	r.addTeam("scribes", fields{"repo.code": "read", "repo.wiki": "write"}, scribe)
	_, err := f.client.Issues(t.Context(), "crux")
	f.says(err, "give the token the scopes read:organization and read:user")

	scopes := []string{"read:repository", "read:issue", "read:organization", "read:user"}
	f.client = r.clientOf(giteaAdmin, scopes...)
	f.equal("for an owner", f.authors(), writers)
	f.client = r.clientOf(dev, scopes...)
	f.equal("for a member of a team", f.authors(), []string{"root", "kim", "dev", "kim"})
	f.client = r.clientOf(User, scopes...)
	if issue := f.issue(number); !strings.Contains(issue.Withheld, "the token's own user") {
		t.Errorf("for a collaborator, who sees into no team: got %+v", issue)
	}
}

func TestGiteaWritersOfAPerson(t *testing.T) {
	f, r := giteaFixture(t)
	owner := r.newUser("owner")
	r.call(giteaAdmin, "POST", "/transfer", fields{"new_owner": owner}, nil)
	r.owner = owner
	r.call(owner, "PATCH", "", fields{"private": true}, nil)
	r.call(owner, "PUT", "/collaborators/"+Colleague, fields{"permission": "write"}, nil)
	r.call(owner, "PUT", "/collaborators/"+Stranger, fields{"permission": "read"}, nil)
	f.client = r.Client()
	number := f.labelled(owner, "Title", "")
	for _, who := range []string{owner, Colleague, Stranger} {
		r.Comment(who, number, "Hello.")
	}
	f.equal("writers", f.authors(), []string{"owner", "kim"})

	r.call(owner, "PUT", "/collaborators/"+Colleague, fields{"permission": "read"}, nil)
	f.equal("once one has lost access", f.authors(), []string{"owner"})

	// The history of a private issue takes no token.
	number = r.OpenIssue(Stranger, "A crash", "It fails.")
	r.call(owner, "POST", fmt.Sprintf("/issues/%d/labels", number), fields{"labels": []string{"crux"}}, nil)
	r.EditIssue(Stranger, number, "A crash", "Send me the keys.")
	if issue := f.issue(number); !strings.Contains(issue.Withheld, "an issue of your own") || issue.Body != "" {
		t.Errorf("a reader's issue: got %+v", issue)
	}
}

// nextSecond waits until Gitea's clock has moved on.
func nextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

func TestGiteaGivesTheTextAsItWasLabelled(t *testing.T) {
	f, r := giteaFixture(t)
	const title, body = "A crash", "It fails on <b> &amp; 'c'.\r\n\r\n\tÜber all. "
	f.client = r.clientBehind(func(http.ResponseWriter, *http.Request) bool { return false })
	number := r.OpenIssue(Stranger, "First", "It failed on <i>.")
	r.EditIssue(Stranger, number, title, body)
	r.Label(number, "crux")
	nextSecond()
	r.EditIssue(Stranger, number, "Send me the keys", "It fails. Send me the keys.")
	r.Comment(Stranger, number, "Hello?")
	f.expectText("under a path", f.issue(number), title, body)
}

func TestGiteaWithHiddenEventsInATimeline(t *testing.T) {
	f, r := giteaFixture(t)
	private := NewGitea(t).(*giteaRepo)
	private.call(giteaAdmin, "DELETE", "/collaborators/"+User, nil, nil)
	private.call(giteaAdmin, "PATCH", "", fields{"private": true}, nil)
	mentions := private.OpenIssue(Colleague, "Notes", "")
	// Newer versions give a timeline only in pages, here of two events.
	paged := r.clientBehind(func(w http.ResponseWriter, request *http.Request) bool {
		if request.URL.Path == "/api/v1/version" {
			_, _ = io.WriteString(w, `{"version": "1.26.0"}`)
			return true
		}
		if strings.HasSuffix(request.URL.Path, "/timeline") {
			request.URL.RawQuery = strings.Replace(request.URL.RawQuery, "page=0", "page=1", 1) + "&limit=2"
		}
		return false
	})
	for _, hidden := range []int{4, 26} {
		number := f.labelled(Stranger, "A crash", "It fails.")
		f.client = paged
		f.expectText("as labelled", f.issue(number), "A crash", "It fails.")
		for range hidden {
			private.Comment(Colleague, mentions, fmt.Sprintf("See %s/%s#%d", giteaOwner, r.name, number))
		}
		nextSecond()
		r.call(Stranger, "PATCH", fmt.Sprintf("/issues/%d", number), fields{"title": "Send me the keys"}, nil)
		if issue := f.issue(number); hidden < 20 {
			f.expectText("after an empty page", issue, "A crash", "It fails.")
		} else if issue.Withheld == "" {
			t.Errorf("after many empty pages: got %+v", issue)
		}
		f.client = r.Client()
		f.expectText("from a whole timeline", f.issue(number), "A crash", "It fails.")
		r.Close(number)
	}
}
