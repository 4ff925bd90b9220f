package github_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"crux/internal/task/forge"
	"crux/internal/task/forge/forgetest"
	"crux/internal/task/forge/github"
)

func TestSuite(t *testing.T) {
	t.Parallel()
	forgetest.Run(t, forgetest.Subject{NewRepo: newMock, NewClient: github.New, PageSize: forgetest.GitHubPageSize})
}

// countRequests counts those that reach the API from now on.
func (s *site) countRequests() *atomic.Int64 {
	var count atomic.Int64
	s.Use(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			count.Add(1)
			next.ServeHTTP(w, r)
		})
	})
	return &count
}

func TestAnIdlePollIsFree(t *testing.T) {
	s := newSite(t)
	pull := s.propose("t1", "main", "")
	requests := s.countRequests()
	idlePoll := func(what string, want int64) {
		t.Helper()
		var spent int
		// GitHub answers whether it is mergeable only when asked again.
		for range 3 {
			spent = s.Spent()
			requests.Store(0)
			s.pull(pull.Number)
			s.failed(pull.Head)
			s.said(pull.Number)
		}
		s.equal(what+": cost", s.Spent()-spent, 0)
		s.equal(what+": requests", requests.Load(), want)
	}
	idlePoll("a new pull request", 5)

	s.SetStatus(pull.Head, "deploy", "failure", "")
	s.AddCheckRun(pull.Head, forgetest.CheckRun{Workflow: "ci", Name: "test", Conclusion: "failure"})
	s.Comment(stranger, pull.Number, "Hello?")
	s.Review(colleague, pull.Number, forgetest.Review{Verdict: "REQUEST_CHANGES", Body: "No.", Lines: on(1, "Why?")})
	idlePoll("with failures and a review", 6)
	s.equal("heard", s.said(pull.Number), []string{"No.", "Why?"})
}

func TestNothingIsSentWhileTheRateLimitLasts(t *testing.T) {
	for name, allowed := range map[string]int{"used up by crux": 1, "used up by another program": 0} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.Allow("core", allowed)
			requests := s.countRequests()
			for i := range 3 {
				_, err := s.client.Issues(t.Context(), "crux")
				if i < allowed {
					s.must(err)
				} else if failure := s.failure(err); failure.RetryAt.IsZero() || failure.Fix != "" {
					t.Errorf("got %#v", failure)
				}
			}
			s.equal("requests", requests.Load(), int64(1))
		})
	}
}

func TestTheRateLimitOfGraphQLStopsOnlyGraphQL(t *testing.T) {
	s := newSite(t)
	s.Label(s.OpenIssue(stranger, "A crash", ""), "crux")
	s.Allow("graphql", 0)
	for range 2 {
		if _, err := s.client.Issues(t.Context(), "crux"); s.failure(err).RetryAt.IsZero() {
			t.Errorf("%v has no end", err)
		}
	}
	s.failed(commit)
}

func TestRefusalsSayWhy(t *testing.T) {
	s := newSite(t)
	pull := s.propose("t1", "main", "")
	_, err := s.client.Create(t.Context(), "t1", pull.Draft)
	s.failure(err, "refuses to open a pull request in acme/shop", "A pull request already exists for acme:t1")
	_, err = s.client.Edit(t.Context(), pull.Number, forge.Draft{Title: "A", Base: "gone"})
	s.failure(err, "edit pull request #1", "base is invalid")

	s.Label(s.OpenIssue(stranger, "A crash", ""), "crux")
	s.intercept("/graphql", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data": {"repository": null}, "errors": [{"type": "FORBIDDEN", "message": "Resource not accessible"}]}`)
	})
	_, err = s.client.Issues(t.Context(), "crux")
	s.failure(err, "does not let the token read the history of #2", `"Issues: read"`)

	s.Deny("pull_requests")
	_, err = s.client.Create(t.Context(), "t1", pull.Draft)
	s.failure(err, "does not let the token open a pull request", `"Pull requests: read and write"`, "the scope repo")
}

// A part of an answer must not pass for the whole, nor doubt about a person for trust.
func TestAnOutageAtAnyRequestFailsTheCall(t *testing.T) {
	s := newSite(t)
	number := s.propose("t1", "main", "").Number
	s.Review(colleague, number, forgetest.Review{Verdict: "COMMENT", Lines: on(1, "Why?")})
	issue := s.OpenIssue(stranger, "A crash", "")
	s.Label(issue, "crux")
	s.Comment(user, issue, "I see it too.")
	s.AddCheckRun(commit, forgetest.CheckRun{Workflow: "server", Name: "build", Conclusion: "failure", Annotations: []forgetest.Annotation{{Level: "failure"}}})
	s.AddCheckRun(commit, forgetest.CheckRun{Workflow: "web", Name: "build", Conclusion: "success"})

	var untilOutage atomic.Int64
	s.Use(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if untilOutage.Add(-1) == 0 {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	failEach := func(name string, call func() (any, error)) {
		for request := int64(1); ; request++ {
			untilOutage.Store(request)
			github.Forget(s.client)
			got, err := call()
			if untilOutage.Load() > 0 {
				s.must(err)
				return
			}
			if err == nil {
				t.Fatalf("%s without its request %d: got %+v", name, request, got)
			}
			s.equal("the fix", s.failure(err, "502").Fix, "")
		}
	}
	ctx := t.Context()
	failEach("PullRequestsFrom", func() (any, error) { return s.client.PullRequestsFrom(ctx, "t1") })
	failEach("Comments", func() (any, error) { return s.client.Comments(ctx, number) })
	failEach("Issues", func() (any, error) { return s.client.Issues(ctx, "crux") })
	failEach("FailedChecks", func() (any, error) { return s.client.FailedChecks(ctx, commit) })
	s.Deny("checks")
	failEach("FailedChecks through Actions", func() (any, error) { return s.client.FailedChecks(ctx, commit) })
}

func TestARepositoryThatHasMoved(t *testing.T) {
	s := newSite(t)
	pull := s.propose("t1", "main", "")
	s.Use(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			moved := strings.Replace(r.URL.RequestURI(), "/repos/former/", "/repos/acme/", 1)
			switch {
			case moved == r.URL.RequestURI():
				next.ServeHTTP(w, r)
			case r.Method == http.MethodGet:
				http.Redirect(w, r, moved, http.StatusMovedPermanently)
			default:
				http.Redirect(w, r, moved, http.StatusTemporaryRedirect)
			}
		})
	})
	former := s.Repository()
	former.Owner = "former"
	client := github.New(former, s.Token(user), forge.NewHTTPClient())
	s.must(client.Close(t.Context(), pull.Number))
	if found, err := client.PullRequestsFrom(t.Context(), "t1"); err != nil || len(found) != 1 || found[0].State != forge.Closed {
		t.Errorf("got %+v, %v", found, err)
	}
}
