//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/internal/task/forge"
	"crux/internal/task/forge/forgetest"
	"crux/pkg/types"
)

// onEachForge runs a test against a real Gitea, and against the mock of GitHub.
func onEachForge(t *testing.T, test func(t *testing.T, repo forgetest.Repo)) {
	t.Parallel()
	for name, newRepo := range map[string]func(testing.TB) forgetest.Repo{"gitea": forgetest.NewGitea, "github": forgetest.NewGitHub} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newRepo(t))
		})
	}
}

// forgeTeam is a team under `merge: pr`, whose repository is on a forge.
type forgeTeam struct {
	taskTeam
	repo forgetest.Repo
}

// forgeKeys are the keys of a team file for a forge that is reached at url.
func forgeKeys(repo forgetest.Repo, url string) string {
	return fmt.Sprintf("\nmerge: pr\nforge: {kind: %s, url: %q, token: '${SHOP_ACCESS}', poll: 700ms}\n", repo.Kind(), url)
}

func newForgeTeam(t *testing.T, repo forgetest.Repo, config string) forgeTeam {
	t.Helper()
	return onForge(newTasks(t, config+forgeKeys(repo, repo.Repository().URL)), repo)
}

// onForge pushes a team's repository to a forge, and gives the colleague a clone. The user's git has no credentials.
func onForge(plain taskTeam, repo forgetest.Repo) forgeTeam {
	tm := forgeTeam{plain, repo}
	tm.env["SHOP_ACCESS"] = repo.Token(forgetest.User)
	tm.shell(`git remote add origin "$1"; git push -q "$2" main; git clone -q "$2" "$3"`,
		repo.CloneURL(""), repo.CloneURL(forgetest.Colleague), filepath.Join(tm.home, "colleague"))
	return tm
}

// colleague runs a script in the colleague's clone, on a branch as the forge has it now.
func (tm forgeTeam) colleague(branch, script string) string {
	tm.Helper()
	return tm.shell(`cd "$HOME/colleague"; export GIT_AUTHOR_NAME=Kim; git fetch -qp; git checkout -qB "$1" "origin/$1"; `+script, branch)
}

// colleaguePushes commits a file to a branch, and returns the commit.
func (tm forgeTeam) colleaguePushes(branch, file, text string) string {
	tm.Helper()
	return tm.colleague(branch, fmt.Sprintf(`mkdir -p "$(dirname %[1]q)"; printf '%%b\n' %[2]q > %[1]q; git add -A
		git commit -qm "Change "%[1]q; git push -q origin HEAD; git rev-parse HEAD`, file, text))
}

// pull returns a task's pull request.
func (tm forgeTeam) pull(id string) forge.PullRequest {
	tm.Helper()
	url := tm.task(id).PR
	pulls := tm.repo.PullRequests()
	at := slices.IndexFunc(pulls, func(pull forge.PullRequest) bool { return pull.URL == url })
	if at < 0 {
		tm.Fatalf("the forge has no pull request %q: %+v", url, pulls)
	}
	return pulls[at]
}

// awaitOpen waits until a task rests with an open pull request of which holds is true, and returns that.
func (tm forgeTeam) awaitOpen(id, what string, holds func(forge.PullRequest) bool) (pull forge.PullRequest) {
	tm.Helper()
	tm.eventually("the pull request of "+id+" "+what, func() bool {
		task := tm.awaitTaskThat(id, "to rest", func(task types.Task) bool {
			return task.Status == types.TaskProposed && task.WaitsFor != nil || task.Status.HasEnded() || task.NeedsPerson
		})
		if task.Status != types.TaskProposed {
			tm.Fatalf("task %s is %s: %s", id, task.Status, task.Detail)
		}
		pull = tm.pull(id)
		return pull.State == forge.Open && holds(pull) && tm.task(id).Updated.Equal(task.Updated)
	})
	return pull
}

func (tm forgeTeam) awaitProposed(id string) forge.PullRequest {
	tm.Helper()
	tm.awaitTask(id, types.TaskProposed)
	return tm.pull(id)
}

// awaitPush waits until crux has moved a task's pull request on from a commit.
func (tm forgeTeam) awaitPush(id, old string) forge.PullRequest {
	tm.Helper()
	return tm.awaitOpen(id, "to be pushed", func(pull forge.PullRequest) bool {
		return pull.Head != old && pull.Head == tm.git("rev-parse", tm.task(id).Branch)
	})
}

// subjects lists the commits that a branch of the forge has and base lacks, oldest first.
func (tm forgeTeam) subjects(base, branch string) string {
	tm.Helper()
	return strings.ReplaceAll(tm.colleague(branch, "git log --reverse --topo-order --format=%s origin/"+base+"..HEAD"), "\n", "; ")
}

// reports is the end of a turn's script, which reports done with a commit message.
func reports(message string) string { return fmt.Sprintf("; git add -A; git commit -qm %q", message) }
