package forgetest

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"crux/internal/task/forge"
	"crux/internal/task/forge/github"
)

// GitHub is a mock of GitHub Enterprise Server with one repository, which real git holds. It serves only what
// crux asks for. The tests of package github check its answers against GitHub's description of its API.
//
// Beyond Repo it has what only GitHub has. Anyone can act on it: a name that ends in [bot] is an app's,
// ghost is a deleted user, and any other is a person who can read.
type GitHub struct {
	t       testing.TB
	site    *httptest.Server
	storage *httptest.Server // of logs
	dir     string           // the bare repository
	secret  string           // the end of each token
	client  forge.Forge

	mu        sync.Mutex
	api       http.Handler
	clock     time.Time
	frozen    bool
	lastID    int64
	roles     map[string]string
	denied    map[string]bool
	quotas    map[string]*ghQuota // by resource
	protected []string
	branches  map[string]string // their commits, as of the last push or merge
	issues    []*ghIssue        // with pull requests, by number from 1
	statuses  []ghStatus
	runs      []ghCheckRun
}

// GitHubPageSize is the most that GitHub puts on a page.
const GitHubPageSize = 100

const (
	ghOwner         = "acme"
	ghName          = "shop"
	ghFullName      = ghOwner + "/" + ghName
	ghDefaultBranch = "main"
)

// NewGitHub starts a mock of GitHub, which ends with the test. The result is a *GitHub.
func NewGitHub(t testing.TB) Repo {
	g := &GitHub{
		t:      t,
		dir:    t.TempDir(),
		secret: strings.ToLower(rand.Text()),
		clock:  time.Now().UTC().Truncate(time.Second).Add(-time.Hour),
		lastID: 3_000_000_000, // as on github.com, more than 32 bits hold
		roles:  map[string]string{User: "write", Colleague: "maintain"},
		denied: map[string]bool{},
		quotas: map[string]*ghQuota{"core": newGHQuota(), "graphql": newGHQuota()},
	}
	g.git("init", "--quiet", "--bare", "--template=", "--initial-branch", ghDefaultBranch)
	g.api = g.routes()
	g.storage = httptest.NewServer(http.HandlerFunc(g.serveLog))
	t.Cleanup(g.storage.Close)
	g.site = httptest.NewServer(http.HandlerFunc(g.serve))
	t.Cleanup(g.site.Close)
	g.client = github.New(g.Repository(), g.Token(User), forge.NewHTTPClient())
	return g
}

func (g *GitHub) serve(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		g.serveGit(w, r)
		return
	}
	g.mu.Lock()
	api := g.api
	g.mu.Unlock()
	api.ServeHTTP(w, r)
}

// Kind implements Repo.
func (g *GitHub) Kind() string { return "github" }

// Repository implements Repo.
func (g *GitHub) Repository() forge.Repository {
	return forge.Repository{URL: g.site.URL, Owner: ghOwner, Name: ghName}
}

// Token implements Repo. It has no ghp_ before it, so that a test can see a leak that only a scan for that would hide.
func (g *GitHub) Token(who string) string { return who + g.secret }

// CloneURL implements Repo.
func (g *GitHub) CloneURL(who string) string {
	address := url.URL{Scheme: "http", Host: g.site.Listener.Addr().String(), Path: "/" + ghFullName + ".git"}
	if who != "" {
		address.User = url.UserPassword(who, g.Token(who))
	}
	return address.String()
}

// Client implements Repo.
func (g *GitHub) Client() forge.Forge { return g.client }

// Use puts a handler before the API, to watch requests or to make them fail. The last one added comes first.
func (g *GitHub) Use(wrap func(next http.Handler) http.Handler) {
	defer g.lock()()
	g.api = wrap(g.api)
}

// SetRole gives a person one of the roles read, triage, write, maintain and admin.
func (g *GitHub) SetRole(who, role string) {
	defer g.lock()()
	g.roles[who] = role
}

// Deny takes a permission from every token: metadata, pull_requests, issues, statuses, checks or actions.
func (g *GitHub) Deny(permission string) {
	defer g.lock()()
	g.denied[permission] = true
}

// InOneSecond gives all that happens in a function the same time. Otherwise each act takes a second.
func (g *GitHub) InOneSecond(acts func()) {
	freeze := func(frozen bool) {
		defer g.lock()()
		g.tick()
		g.frozen = frozen
	}
	freeze(true)
	defer freeze(false)
	acts()
}

func (g *GitHub) lock() (unlock func()) {
	g.mu.Lock()
	return g.mu.Unlock
}

// tick returns the time of a new act.
func (g *GitHub) tick() time.Time {
	if !g.frozen {
		g.clock = g.clock.Add(time.Second)
	}
	return g.clock
}

// act returns the record of something that a user does now.
func (g *GitHub) act(who string) ghAct {
	g.lastID++
	return ghAct{id: g.lastID, who: who, at: g.tick()}
}

type ghAct struct {
	id  int64
	who string
	at  time.Time
}

// owner returns whose token this is.
func (g *GitHub) owner(token string) (who string, ok bool) {
	return strings.CutSuffix(token, g.secret)
}

func (g *GitHub) mayPush(who string) bool {
	role := g.roles[who]
	return role == "write" || role == "maintain" || role == "admin"
}
