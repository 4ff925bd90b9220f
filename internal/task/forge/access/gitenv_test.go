package access

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"crux/internal/config"
	"crux/internal/task/worktree/git"
)

// recorder is a server that keeps the credentials of its last request.
type recorder struct {
	*httptest.Server
	login atomic.Value
}

// newRecorder returns a server that redirects the repository "moved" to another address.
func newRecorder(t *testing.T, movedTo string) *recorder {
	r := &recorder{}
	r.login.Store("no request")
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.login.Store(strings.Join(request.Header.Values("Authorization"), " and "))
		if strings.Contains(request.URL.Path, "/moved") {
			http.Redirect(w, request, movedTo+"/acme/shop/info/refs?"+request.URL.RawQuery, http.StatusMovedPermanently)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func TestGitGivesTheTokenOnlyToItsSite(t *testing.T) {
	other := newRecorder(t, "")
	own := newRecorder(t, other.URL)
	f := newFixture(t)
	f.cfg = config.Forge{Remote: "origin", Kind: config.GitHub, URL: own.URL, Token: "${MINE}"}
	f.env = append(f.env, "MINE=s3cr3t-t0k3n", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_VALUE_0=Dana")
	f.setRemote(own.URL + "/acme/shop")
	client := git.Client{Dir: f.dir, Env: f.GitEnv(t.Context())}
	expect := func(remote string, server *recorder, want string) {
		t.Helper()
		_ = client.Run(t.Context(), "ls-remote", remote) // only the request matters
		if got := server.login.Load(); got != want {
			t.Errorf("for %s, the server got %q, want %q", remote, got, want)
		}
	}
	expect("origin", own, "Basic "+basicLogin("s3cr3t-t0k3n"))
	expect(own.URL+"/acme/moved", other, "no request")
	expect(other.URL+"/acme/shop", other, "")
	if name, _ := client.Output(t.Context(), "config", "user.name"); name != "Dana" {
		t.Errorf("the user's own setting is %q", name)
	}

	expectNone := func(remote string) {
		t.Helper()
		f.setRemote(remote)
		if env := f.GitEnv(t.Context()); env != nil {
			t.Errorf("for %s: %q", remote, env)
		}
	}
	expectNone(other.URL + "/acme/shop")
	expectNone("git@example.com:acme/shop")
	expectNone(strings.Replace(own.URL, "://", "://dana:hunter2@", 1) + "/acme/shop")
	f.run("config", "http."+own.URL+"/.extraHeader", "AUTHORIZATION: basic abc")
	expectNone(own.URL + "/acme/shop")
}
