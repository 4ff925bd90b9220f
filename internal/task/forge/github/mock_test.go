package github_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"crux/internal/task/forge"
	"crux/internal/task/forge/forgetest"
)

// These test what the whole-program tests rely on the mock to do as GitHub does.

func TestTheMockMergesAStack(t *testing.T) {
	for style, parents := range map[forgetest.MergeStyle]int{forgetest.MergeCommit: 2, forgetest.Squash: 1, forgetest.Rebase: 1} {
		t.Run(string(style), func(t *testing.T) {
			s := newSite(t)
			issue := s.OpenIssue(colleague, "A crash", "")
			parent := s.propose("t1", "main", fmt.Sprintf("Closes #%d", issue))
			child := s.propose("t2", "t1", "")
			s.equal("mergeable, when first asked", !s.pull(parent.Number).MayConflict, false)
			s.equal("asked again", s.pull(parent.Number), s.PullRequests()[0])

			s.Merge(parent.Number, style, true)
			s.git("fetch", "-qp", "origin", "+refs/heads/*:refs/remotes/origin/*", "refs/pull/*:refs/pull/*")
			s.equal("merge commit", s.pull(parent.Number).MergeCommit, s.git("rev-parse", "origin/main"))
			s.equal("its parents", len(strings.Fields(s.git("log", "-1", "--format=%P", "origin/main"))), parents)
			s.equal("it is a new commit", s.git("rev-parse", "origin/main") != parent.Head, true)
			s.equal("its changes to the head", s.git("diff", "origin/main", fmt.Sprintf("pull/%d/head", parent.Number)), "")
			s.equal("the issue is open", s.IsOpen(issue), false)
			s.equal("the child's base", s.pull(child.Number).Base, "main")
			s.equal("the child's state", s.pull(child.Number).State, forge.Open)
		})
	}
}

func TestTheMockFollowsPushes(t *testing.T) {
	s := newSite(t)
	issue := s.OpenIssue(colleague, "A crash", "")
	parent := s.propose("t1", "main", "")
	child := s.propose("t2", "t1", fmt.Sprintf("Fixes #%d", issue))
	grandchild := s.propose("t3", "t2", "")
	s.Merge(child.Number, forgetest.Squash, false)
	s.equal("an issue is open after a merge into another branch", s.IsOpen(issue), true)

	s.git("push", "-q", "origin", "--delete", "t2")
	s.equal("after git deleted its base", s.pull(grandchild.Number).State, forge.Closed)
	_, err := s.client.Edit(t.Context(), grandchild.Number, forge.Draft{Title: "A", Base: "main"})
	s.failure(err, "closed pull request")

	s.git("fetch", "-q")
	s.git("push", "-q", "origin", "origin/t1:main")
	s.equal("after its commits were pushed to its base", s.pull(parent.Number).State, forge.Merged)
}

func TestTheMockRefusesPushes(t *testing.T) {
	s := newSite(t)
	// git sends more than a megabyte in chunks.
	var noise strings.Builder
	for range 80_000 {
		noise.WriteString(rand.Text())
	}
	s.commit("t1", "main", "noise.txt", noise.String())
	s.git("push", "-q", "origin", "t1")
	s.commit("t1", "t1", "a.txt", "a\n")
	s.Protect("main")
	s.Protect("crux/**")
	for _, test := range []struct{ remote, ref, want string }{
		{s.CloneURL(user), "main", "GH006: Protected branch update failed for refs/heads/main"},
		{s.CloneURL(user), "refs/heads/crux/dana/t1", "[remote rejected] t1 -> crux/dana/t1 (push declined due to repository rule violations)"},
		{s.CloneURL(user), "refs/pull/1/head", "deny updating a hidden ref"},
		{s.CloneURL(stranger), "t1", "Permission to acme/shop.git denied to sam"},
		{strings.Replace(s.CloneURL(user), s.Token(user), "expired", 1), "t1", "Authentication failed"},
		{s.CloneURL(""), "t1", "could not read Username"},
	} {
		if output, err := s.tryGit("push", test.remote, "t1:"+test.ref); err == nil || !strings.Contains(output, test.want) {
			t.Errorf("got %v, want %q in:\n%s", err, test.want, output)
		}
	}
}
