package forgetest

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"crux/internal/task/forge"
)

// Subject is a kind of forge, as the suite needs it.
type Subject struct {
	NewRepo   func(testing.TB) Repo
	NewClient func(repo forge.Repository, token string, client *http.Client) forge.Forge
	// PageSize is the most that its server puts on a page.
	PageSize int
}

// Run tests a client against its server, for all that forge.Forge promises.
func Run(t *testing.T, subject Subject) {
	tests := map[string]func(*fixture){
		"LifeOfAPullRequest":   testLifeOfAPullRequest,
		"Merges":               testMerges,
		"ConflictsAndForks":    testConflictsAndForks,
		"PagesOfPullRequests":  testPagesOfPullRequests,
		"Checks":               testChecks,
		"Comments":             testComments,
		"Issues":               testIssues,
		"IssuesOfStrangers":    testIssuesOfStrangers,
		"EditsAfterTheLabel":   testEditsAfterTheLabel,
		"FailuresAreExplained": testFailuresAreExplained,
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := subject.NewRepo(t)
			test(&fixture{T: t, subject: subject, repo: repo, client: repo.Client()})
		})
	}
}

// fixture is one test of the suite, with a repository of its own.
type fixture struct {
	*testing.T
	subject Subject
	repo    Repo
	client  forge.Forge
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// refusal checks that an error is explained, with a fix if and only if a person is needed.
func (f *fixture) refusal(what string, err error, needsPerson bool) {
	f.Helper()
	failure, ok := errors.AsType[*forge.Error](err)
	if !ok || failure.Cause == "" || (failure.Fix != "") != needsPerson {
		f.Errorf("%s: got %#v", what, err)
	} else if strings.Contains(err.Error(), f.repo.Token(User)) {
		f.Errorf("%s: the token is in %q", what, err)
	}
}

// callAll calls every method, and returns their errors by name.
func callAll(ctx context.Context, client forge.Forge) map[string]error {
	draft := forge.Draft{Title: "Title", Base: "main"}
	errs := map[string]error{"Close": client.Close(ctx, 1)}
	_, errs["PullRequest"] = client.PullRequest(ctx, 1)
	_, errs["PullRequestsFrom"] = client.PullRequestsFrom(ctx, "crux/t1")
	_, errs["Create"] = client.Create(ctx, "crux/t1", draft)
	_, errs["Edit"] = client.Edit(ctx, 1, draft)
	_, errs["FailedChecks"] = client.FailedChecks(ctx, strings.Repeat("a", 40))
	_, errs["Comments"] = client.Comments(ctx, 1)
	_, errs["Issues"] = client.Issues(ctx, "crux")
	return errs
}

func testFailuresAreExplained(f *fixture) {
	here, token := f.repo.Repository(), f.repo.Token(User)
	badToken := strings.Repeat("0", len(token))
	for method, err := range callAll(f.Context(), f.subject.NewClient(here, badToken, forge.NewHTTPClient())) {
		f.refusal(method+" with a bad token", err, true)
	}

	missing := here
	missing.Name = "missing"
	for method, err := range callAll(f.Context(), f.subject.NewClient(missing, token, forge.NewHTTPClient())) {
		f.refusal(method+" in a repository that is not there", err, true)
	}

	ended, cancel := context.WithCancel(f.Context())
	cancel()
	for method, err := range callAll(ended, f.client) {
		if !errors.Is(err, context.Canceled) {
			f.Errorf("%s after its context has ended: got %v", method, err)
		}
	}

	// A proxy answers for a site that is down, and repeats what it was sent.
	requests := make(chan string, 100)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Method + " " + r.URL.Path
		http.Error(w, r.Header.Get("Authorization"), http.StatusBadGateway)
	}))
	down := here
	down.URL = proxy.URL
	client := f.subject.NewClient(down, token, forge.NewHTTPClient())
	f.equal("requests by New", len(requests), 0)
	for method, err := range callAll(f.Context(), client) {
		f.refusal(method+" in an outage", err, false)
	}
	proxy.Close()
	close(requests)
	creates := 0
	for request := range requests {
		if strings.HasPrefix(request, "POST ") && strings.HasSuffix(request, "/pulls") {
			creates++
		}
	}
	f.equal("requests by Create", creates, 1)
}
