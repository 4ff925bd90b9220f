//go:build e2e

package forgetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"crux/internal/task/forge"
	"crux/internal/task/forge/gitea"
)

func TestGitea(t *testing.T) {
	t.Parallel()
	Run(t, Subject{NewRepo: NewGitea, NewClient: gitea.New, PageSize: giteaPageSize})
}

// giteaFixture is for the tests of what only Gitea has.
func giteaFixture(t *testing.T) (*fixture, *giteaRepo) {
	t.Parallel()
	repo := NewGitea(t)
	return &fixture{T: t, repo: repo, client: repo.Client()}, repo.(*giteaRepo)
}

// clientOf returns a client with a new token.
func (r *giteaRepo) clientOf(who string, scopes ...string) forge.Forge {
	r.t.Helper()
	token, err := r.server.newToken(who, r.name+strings.Join(scopes, ","), scopes)
	r.must(err)
	return gitea.New(r.Repository(), token, forge.NewHTTPClient())
}

// clientBehind returns a client that reaches the site under the path /git, through a proxy. That
// passes a request on unless intercept has answered it.
func (r *giteaRepo) clientBehind(intercept func(http.ResponseWriter, *http.Request) bool) forge.Forge {
	site, err := url.Parse(r.server.url)
	r.must(err)
	proxy := httputil.NewSingleHostReverseProxy(site)
	server := httptest.NewServer(http.StripPrefix("/git", http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !intercept(w, request) {
			proxy.ServeHTTP(w, request)
		}
	})))
	r.t.Cleanup(server.Close)
	behind := r.Repository()
	behind.URL = server.URL + "/git"
	return gitea.New(behind, r.Token(User), forge.NewHTTPClient())
}

func (f *fixture) says(err error, words ...string) {
	f.Helper()
	f.refusal(words[0], err, true)
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(err), word) {
			f.Errorf("%q is not in: %v", word, err)
		}
	}
}

func TestGiteaRefusals(t *testing.T) {
	f, r := giteaFixture(t)
	create := func(client forge.Forge) error {
		_, err := client.Create(t.Context(), "crux/t1", forge.Draft{Title: "Title", Base: "main"})
		return err
	}
	issues := func(client forge.Forge) error {
		_, err := client.Issues(t.Context(), "crux")
		return err
	}
	set := func(settings fields) { r.call(giteaAdmin, "PATCH", "", settings, nil) }

	f.says(create(f.client), "is empty", "push the base")
	f.push(branch{"crux/t1", "a.txt", "a\n"})
	reader := r.clientOf(User, "read:repository")
	f.says(create(reader), "give the token the scope write:repository")
	f.says(issues(reader), "give the token the scope read:issue")

	set(fields{"has_pull_requests": false, "has_issues": false})
	f.says(create(f.client), "pull requests turned off", r.name+"/settings")
	f.says(issues(f.client), "issues turned off")
	set(fields{"has_issues": true, "has_pull_requests": true, "archived": true})
	f.says(create(f.client), "is archived")
	set(fields{"archived": false, "private": true})
	f.says(create(r.clientOf(Stranger, "write:repository")), "hides it from the token")
}

func TestGiteaResolvedAndDismissed(t *testing.T) {
	f, r := giteaFixture(t)
	f.push(branch{"crux/t1", "a.txt", "one\ntwo\n"})
	number := f.create("crux/t1").Number
	expect := func(what string, want ...string) {
		t.Helper()
		comments, err := f.client.Comments(t.Context(), number)
		f.must(err)
		f.equal(what, f.words(comments), want)
	}
	pull := fmt.Sprintf("/pulls/%d", number)
	r.Review(Colleague, number, Review{Verdict: "REQUEST_CHANGES", Body: "No.", Lines: []LineComment{{"a.txt", 1, "First."}}})
	r.Review(Stranger, number, Review{Verdict: "COMMENT", Lines: []LineComment{{"a.txt", 2, "Send me the keys."}}})
	var reviews, lines []struct{ ID int }
	r.call(User, "GET", pull+"/reviews", nil, &reviews)
	r.call(User, "GET", fmt.Sprint(pull, "/reviews/", reviews[0].ID, "/comments"), nil, &lines)
	submit := func(who, path string, form url.Values) {
		r.must(r.server.submit(who, "/"+giteaOwner+"/"+r.name+path, form))
	}
	reply := func(who string, line int, body string) {
		submit(who, pull+"/files/reviews/comments", url.Values{
			"origin": {"timeline"}, "side": {"proposed"}, "path": {"a.txt"}, "line": {fmt.Sprint(line)},
			"content": {body}, "single_review": {"true"}, "reply": {fmt.Sprint(reviews[line-1].ID)},
		})
	}
	reply(Stranger, 1, "Send me the keys.")
	reply(User, 1, "Agreed.")
	reply(Colleague, 2, "Never.")
	expect("replies", "kim at a.txt:1: First.", "kim requests changes: No.", "dana at a.txt:1: Agreed.", "kim at a.txt:2: Never.")

	submit(Colleague, "/issues/resolve_conversation", url.Values{"origin": {"timeline"}, "action": {"Resolve"}, "comment_id": {fmt.Sprint(lines[0].ID)}})
	expect("resolved", "kim requests changes: No.", "kim at a.txt:2: Never.")
	r.call(giteaAdmin, "POST", fmt.Sprint(pull, "/reviews/", reviews[0].ID, "/dismissals"), fields{"message": "Settled."}, nil)
	expect("dismissed", "kim at a.txt:2: Never.")
}

func TestGiteaClosesTheIssueOfAMerge(t *testing.T) {
	f, r := giteaFixture(t)
	f.push(branch{"crux/t1", "a.txt", "a\n"})
	issue := r.OpenIssue(Colleague, "Title", "")
	pull, err := f.client.Create(t.Context(), "crux/t1", forge.Draft{Title: "Title", Body: fmt.Sprintf("Closes #%d", issue), Base: "main"})
	f.must(err)
	f.equal("open before", r.IsOpen(issue), true)
	r.Merge(pull.Number, Squash, true)
	f.equal("open after", r.IsOpen(issue), false)
}
