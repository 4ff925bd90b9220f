//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"crux/internal/task/forge"
	"crux/internal/task/forge/forgetest"
	"crux/pkg/types"
)

// lossyProxy stands between crux and a forge. It loses the answer to the first request of each kind that changes
// something, and is then down until the test brings it back.
type lossyProxy struct {
	*httptest.Server
	isDown atomic.Bool
	lost   sync.Map
}

func newLossyProxy(t *testing.T, repo forgetest.Repo) *lossyProxy {
	target, err := url.Parse(repo.Repository().URL)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	p := &lossyProxy{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind := r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]
		if p.isDown.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, wasLost := p.lost.Load(kind)
		if wasLost || r.Method != http.MethodPost || kind != "pulls" && kind != "git-receive-pack" {
			forward.ServeHTTP(w, r)
			return
		}
		forward.ServeHTTP(httptest.NewRecorder(), r)
		p.isDown.Store(true)
		p.lost.Store(kind, true)
		w.WriteHeader(http.StatusBadGateway)
	}))
	t.Cleanup(p.Close)
	return p
}

func TestAnOutageAndACrashOpenNoSecondPullRequest(t *testing.T) {
	onEachForge(t, func(t *testing.T, repo forgetest.Repo) {
		proxy := newLossyProxy(t, repo)
		tm := onForge(newTasks(t, oneWorker+forgeKeys(repo, proxy.URL)), repo)
		tm.git("remote", "set-url", "origin", strings.Replace(repo.CloneURL(""), repo.Repository().URL, proxy.URL, 1))
		tm.crux("up")
		tm.addTask("once", "put once.txt once"+reports("Add it once"))
		awaitLoss := func(kind string) {
			tm.eventually("the answer to "+kind+" to be lost", func() bool { _, isLost := proxy.lost.Load(kind); return isLost })
			waiting := tm.awaitTaskThat("once", "to wait", func(task types.Task) bool { return task.WaitsFor != nil })
			equal(t, waiting.WaitsFor.Cause, types.WaitForge)
			equal(t, waiting.NeedsPerson, false)
			tm.killSupervisor()
		}

		awaitLoss("git-receive-pack")
		tm.colleaguePushes("crux/dev/once", "kim.txt", "meanwhile")
		proxy.isDown.Store(false)
		tm.crux("up")
		awaitLoss("pulls")
		repo.Merge(repo.PullRequests()[0].Number, forgetest.MergeCommit, true)
		proxy.isDown.Store(false)
		tm.crux("up")
		equal(t, tm.awaitTask("once", types.TaskMerged).PR != "", true)
		equal(t, len(repo.PullRequests()), 1)
		equal(t, tm.colleague("main", "cat once.txt kim.txt; git ls-remote --heads origin 'crux/*'"), "once\nmeanwhile")

		// Work goes on while the forge is away.
		proxy.isDown.Store(true)
		tm.addTask("later", "cp once.txt later.txt")
		tm.awaitTaskThat("later", "to wait for the forge", func(task types.Task) bool { return task.Status == types.TaskPassed && task.WaitsFor != nil })
		proxy.isDown.Store(false)
		tm.awaitProposed("later")
	})
}

func TestARefusalSaysWhyAndKeepsTheWork(t *testing.T) {
	onEachForge(t, func(t *testing.T, repo forgetest.Repo) {
		tm := newForgeTeam(t, repo, oneWorker)
		awaitRefusal := func(id, cause string) {
			task := tm.awaitTaskThat(id, "to need a person for "+cause, func(task types.Task) bool {
				return task.NeedsPerson && strings.Contains(task.Detail, cause)
			})
			equal(t, task.WaitsFor.Cause, types.WaitForge)
			equal(t, tm.git("show", task.Branch+":"+id+".txt"), id)
		}
		delete(tm.env, "SHOP_ACCESS")
		tm.crux("up")
		tm.addTask("mine", "put mine.txt mine", "put mine.txt again")
		awaitRefusal("mine", "SHOP_ACCESS")

		// A colleague's crux has pushed a branch of the same name.
		theirs := tm.colleague("main", "git commit -qm Theirs --allow-empty; git push -q origin HEAD:refs/heads/crux/dev/mine; git rev-parse HEAD")
		tm.crux("down")
		tm.env["SHOP_ACCESS"] = repo.Token(forgetest.User)
		tm.crux("up")
		first := tm.awaitProposed("mine")
		equal(t, tm.colleague("crux/dev/mine", "git rev-parse HEAD"), theirs)
		equal(t, tm.colleague("crux/dev/mine-2", "git rev-parse HEAD"), first.Head)

		repo.Close(first.Number)
		tm.awaitTask("mine", types.TaskCancelled)
		tm.crux("task", "retry", "mine", "Try again", "--wait")
		equal(t, tm.pull("mine").Number > first.Number, true)
		tm.crux("task", "cancel", "mine")
		tm.eventually("its pull request to be closed", func() bool { return tm.pull("mine").State == forge.Closed })

		repo.Protect("crux/**")
		tm.addTask("kept", "put kept.txt kept")
		awaitRefusal("kept", "exempt the branches crux/**")
		equal(t, len(repo.PullRequests()), 2)
	})
}
