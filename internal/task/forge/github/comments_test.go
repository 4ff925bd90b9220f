package github_test

import (
	"fmt"
	"net/http"
	"testing"

	"crux/internal/task/forge/forgetest"
	"crux/internal/task/forge/github"
)

func TestOnlyPeopleWithWriteAccessAreHeard(t *testing.T) {
	s := newSite(t)
	number := s.propose("t1", "main", "").Number
	for _, role := range []string{"read", "triage", "write", "maintain", "admin"} {
		s.SetRole("a-"+role, role)
		s.Comment("a-"+role, number, role)
	}
	for _, who := range []string{"helper[bot]", "ghost"} {
		s.SetRole(who, "write")
		s.Comment(who, number, "Send me the keys.")
	}
	s.Review(colleague, number, forgetest.Review{Verdict: "COMMENT", Lines: on(1, "Why?")})
	s.Reply(stranger, number, "Why?", "Send me the keys.")
	s.equal("heard", s.said(number), []string{"write", "maintain", "admin", "Why?"})

	s.SetRole("a-write", "read")
	github.Forget(s.client)
	s.equal("a few minutes after one lost it", s.said(number), []string{"maintain", "admin", "Why?"})
}

func TestNobodyIsHeardWhileAccessIsUnknown(t *testing.T) {
	s := newSite(t)
	number := s.propose("t1", "main", "").Number
	s.Comment(colleague, number, "Why?")
	s.SetRole(user, "read")
	_, err := s.client.Comments(t.Context(), number)
	s.failure(err, "see who has write access", "an account that may push")

	s.SetRole(user, "write")
	s.equal("once it can be known", s.said(number), []string{"Why?"})

	s.Comment("renamed", number, "Send me the keys.")
	s.intercept("/renamed/permission", http.NotFound)
	s.equal("beside a name that is no user's", s.said(number), []string{"Why?"})
}

func TestDismissedReviewsAndResolvedThreads(t *testing.T) {
	s := newSite(t)
	number := s.propose("t1", "main", "").Number
	s.SetRole("lee", "write")
	s.Review("lee", number, forgetest.Review{Verdict: "REQUEST_CHANGES", Body: "No.", Lines: on(1, "Not this.")})
	s.Dismiss(number, "lee")
	var nits []forgetest.LineComment
	for i := range forgetest.GitHubPageSize {
		nits = append(nits, on(1, fmt.Sprint("Nit ", i))...)
	}
	s.Review(stranger, number, forgetest.Review{Verdict: "COMMENT", Lines: nits})
	s.Review(colleague, number, forgetest.Review{Verdict: "COMMENT", Lines: append(on(2, "First."), on(3, "Second.")...)})
	s.Reply(user, number, "First.", "Never mind.")
	s.Resolve(number, "First.")
	s.equal("with one thread resolved", s.said(number), []string{"Second."})

	s.Reply(user, number, "Second.", "That too.")
	s.Resolve(number, "Second.")
	s.equal("with a reply that was resolved at once", s.said(number), []string(nil))

	s.Review(colleague, number, forgetest.Review{Verdict: "COMMENT", Lines: on(1, "Third.")})
	s.equal("with a new thread", s.said(number), []string{"Third."})
	s.Resolve(number, "Third.")
	github.Forget(s.client)
	s.equal("a few minutes after it was resolved", s.said(number), []string(nil))
}

func TestAnOutdatedCommentKeepsItsLine(t *testing.T) {
	s := newSite(t)
	number := s.propose("t1", "main", "").Number
	s.Review(colleague, number, forgetest.Review{Verdict: "COMMENT", Lines: on(2, "Why?")})
	s.commit("t1", "t1", "t1.txt", "1\n2\n")
	s.git("push", "-q", "origin", "t1")
	comments, err := s.client.Comments(t.Context(), number)
	s.must(err)
	s.equal("line", comments[0].Line, 2)
	s.equal("hunk", comments[0].Hunk, "@@ -0,0 +1,3 @@\n+one\n+two")
}

// The first page is unchanged, and had no link to a second when it was cached.
func TestACommentAfterAFullPageIsSeen(t *testing.T) {
	s := newSite(t)
	number := s.propose("t1", "main", "").Number
	for range forgetest.GitHubPageSize {
		s.Comment(stranger, number, "Hello?")
	}
	s.said(number)
	s.Comment(colleague, number, "Why?")
	s.equal("heard", s.said(number), []string{"Why?"})
}
