package github_test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"crux/internal/task/forge"
	"crux/internal/task/forge/forgetest"
)

const (
	user      = forgetest.User
	colleague = forgetest.Colleague
	stranger  = forgetest.Stranger
)

// checkAgainstDescription has every request to a mock, and its answer, checked against GitHub's description
// of its API. description_test.go sets it, under the tag e2e.
var checkAgainstDescription = func(testing.TB, *forgetest.GitHub) {}

func newMock(t testing.TB) forgetest.Repo {
	repo := forgetest.NewGitHub(t)
	checkAgainstDescription(t, repo.(*forgetest.GitHub))
	return repo
}

// site is a mock, with its user's client and a clone.
type site struct {
	*forgetest.GitHub
	t      *testing.T
	client forge.Forge
	clone  string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	mock := newMock(t).(*forgetest.GitHub)
	return &site{GitHub: mock, t: t, client: mock.Client()}
}

func (s *site) tryGit(args ...string) (string, error) {
	cmd := exec.CommandContext(s.t.Context(), "git", append([]string{"-c", "user.name=Dana", "-c", "user.email=dana@example.com"}, args...)...)
	cmd.Dir = s.clone
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.clone, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (s *site) git(args ...string) string {
	s.t.Helper()
	output, err := s.tryGit(args...)
	if err != nil {
		s.t.Fatalf("git %s: %v\n%s", args[0], err, output)
	}
	return output
}

// commit sets a branch of the clone to a new commit on another, which writes a file.
func (s *site) commit(branch, parent, file, text string) {
	s.t.Helper()
	if s.clone == "" {
		s.clone = s.t.TempDir()
		s.git("init", "-qb", "main")
		s.git("remote", "add", "origin", s.CloneURL(user))
		s.git("commit", "-qm", "Start", "--allow-empty")
		s.git("push", "-q", "origin", "main")
	}
	s.git("checkout", "-qB", branch, parent)
	s.must(os.WriteFile(filepath.Join(s.clone, file), []byte(text), 0o600))
	s.git("add", file)
	s.git("commit", "-qm", "Write "+file)
}

// propose opens a pull request that adds a file of three lines, named after its branch.
func (s *site) propose(branch, base, body string) forge.PullRequest {
	s.t.Helper()
	s.commit(branch, base, branch+".txt", "one\ntwo\nthree\n")
	s.git("push", "-q", "origin", branch)
	pull, err := s.client.Create(s.t.Context(), branch, forge.Draft{Title: "Add " + branch, Body: body, Base: base})
	s.must(err)
	return pull
}

func (s *site) pull(number int) forge.PullRequest {
	s.t.Helper()
	pull, err := s.client.PullRequest(s.t.Context(), number)
	s.must(err)
	return pull
}

func (s *site) failed(commit string) []forge.Check {
	s.t.Helper()
	checks, err := s.client.FailedChecks(s.t.Context(), commit)
	s.must(err)
	return checks
}

// said returns the text of each comment that reaches an agent.
func (s *site) said(number int) []string {
	s.t.Helper()
	comments, err := s.client.Comments(s.t.Context(), number)
	s.must(err)
	var texts []string
	for _, comment := range comments {
		texts = append(texts, comment.Body)
	}
	return texts
}

// intercept answers the requests whose paths end in a suffix.
func (s *site) intercept(suffix string, handler http.HandlerFunc) {
	s.Use(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, suffix) {
				handler(w, r)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) equal(what string, got, want any) {
	s.t.Helper()
	if !reflect.DeepEqual(got, want) {
		s.t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// failure checks that an error is a *forge.Error that holds some words.
func (s *site) failure(err error, words ...string) forge.Error {
	s.t.Helper()
	failure, ok := errors.AsType[*forge.Error](err)
	if !ok {
		s.t.Fatalf("got %v, want a *forge.Error", err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			s.t.Errorf("%q lacks %q", err, word)
		}
	}
	return *failure
}

func on(line int, body string) []forgetest.LineComment {
	return []forgetest.LineComment{{Path: "t1.txt", Line: line, Body: body}}
}
