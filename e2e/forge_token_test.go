//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/project"
	"crux/internal/task/forge/forgetest"
	"crux/pkg/types"
)

// plainToken looks like no secret, so it is masked only if crux knows it.
const plainToken = "plain-looking-words"

// withSnoop adds the program `snoop NAME`, which saves its environment under that name.
func (tm taskTeam) withSnoop() taskTeam {
	tm.write(filepath.Join(tm.home, "task-bin", "snoop"), fmt.Sprintf("#!/bin/sh\ncd %q; env >$$.tmp; mv $$.tmp \"$1.env\"\n", tm.logs))
	return tm
}

// snooped waits for `snoop NAME`, and returns what it saw.
func (tm taskTeam) snooped(name string) string {
	tm.Helper()
	path := filepath.Join(tm.logs, name+".env")
	tm.eventually(name+" to run", func() bool { return tm.start("", "test", "-e", path)().status == 0 })
	return tm.readFile(path)
}

func lacks(t testing.TB, what, text, secret string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if strings.Contains(line, secret) {
			t.Errorf("%s has %s", what, line)
		}
	}
}

// expectNotStored searches the project with its state, the worktrees and the folder of the sockets.
func (tm taskTeam) expectNotStored(token string) {
	tm.Helper()
	login := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	found := tm.start("", "grep", "-rlF", "-e", token, "-e", login, tm.root, tm.root+"-crux", project.Project(tm.root).Runtime())()
	equal(tm, found.out+found.err, "")
}

// onForge makes a forge's repository the remote origin, with no credentials, and returns the start of a `forge` section for it.
func (tm taskTeam) onForge(repo forgetest.Repo) string {
	tm.git("remote", "add", "origin", repo.CloneURL(""))
	return fmt.Sprintf("forge:\n  kind: %s\n  url: %s\n", repo.Kind(), repo.Repository().URL)
}

func TestTheTokenReachesOnlyTheForge(t *testing.T) {
	t.Parallel()
	repo := forgetest.NewGitea(t)
	token := repo.Token(forgetest.User)
	tm := newTasks(t, "").withSnoop()
	tm.configure(tm.onForge(repo) + `  token: ${WHATEVER}
merge: pr
agents:
  dev: {plugin: worker, worktree: true}
  trusted: {plugin: worker, env: {GIVEN: "${WHATEVER}"}}
worktrees: {setup: snoop setup, teardown: snoop teardown}
gates: ['snoop gate; echo "found $(cat ~/found)"']
notify: {command: [snoop, notify]}`)
	tm.commit("Add a team")
	tm.git("push", repo.CloneURL(forgetest.User), "main")
	tm.write(tm.path(".git/hooks/pre-commit"), "#!/bin/sh\nsnoop hook")
	tm.write(filepath.Join(tm.home, "found"), token)
	tm.git("config", "credential.helper", "store --file "+tm.path(".git/credentials"))

	const warning = "no pull request can be opened yet: http://127.0.0.1"
	contains(t, tm.try("up").err, warning)
	tm.env["WHATEVER"] = token
	tm.env["COPY"] = token
	tm.env["FORGEJO_TOKEN"] = plainToken
	tm.env["GH_TOKEN"] = "for-another-forge"
	contains(t, tm.try("doctor").out, "the running team lacks this shell's token")
	lacks(t, "crux up", tm.try("up").err, warning)
	contains(t, tm.try("doctor").out, "origin has the branch main")

	// The next supervisor has the token too, though neither its monitor nor this shell does.
	delete(tm.env, "WHATEVER")
	tm.crashSupervisor()
	tm.crux("restart", "dev")
	tm.crux("restart", "trusted")
	added := tm.try("task", "add", "--id", "one", tm.job("one", "snoop agent; put one.txt one"))
	equal(t, added.err, "")
	tm.awaitTask("one", types.TaskProposed)

	for _, name := range []string{"agent", "setup", "hook", "gate", "teardown", "notify"} {
		lacks(t, name, tm.snooped(name), token)
		lacks(t, name, tm.snooped(name), plainToken)
		contains(t, tm.snooped(name), "GH_TOKEN=for-another-forge")
	}
	lacks(t, "tmux", tm.tmux("show-environment", "-g"), token)
	tm.ask("trusted", tm.job("trusted", "snoop trusted"))
	contains(t, tm.snooped("trusted"), "GIVEN="+token)
	contains(t, tm.crux("task", "log", "one", "--gates"), "found [redacted]")
	tm.expectNotStored(token)
}

func TestAReloadTakesTheTokenAway(t *testing.T) {
	t.Parallel()
	const team = "agents: {dev: {plugin: worker, worktree: true}}\ngates: ['snoop $CRUX_TASK; cat ~/found']\n"
	tm := newTasks(t, team).withSnoop()
	tm.write(filepath.Join(tm.home, "task-bin", "gh"), "#!/bin/sh\necho "+plainToken)
	tm.write(filepath.Join(tm.home, "found"), "found "+plainToken)
	tm.env["GITHUB_TOKEN"] = "for-another-site"
	tm.env["COPY"] = plainToken
	tm.crux("up")
	tm.ask("dev", tm.job("before", "snoop before"))
	contains(t, tm.snooped("before"), "GITHUB_TOKEN=for-another-site")

	tm.git("remote", "add", "origin", "/nowhere/acme/shop")
	tm.configure(team + "forge: {kind: github, url: 'https://forge.invalid'}\n")
	tm.commit("Name a forge")
	tm.crux("reload")
	tm.addTask("gate", "snoop agent; put one.txt one")
	tm.awaitTask("gate", types.TaskMerged)
	for what, env := range map[string]string{"the agent": tm.snooped("agent"), "the gate": tm.snooped("gate"), "tmux": tm.tmux("show-environment", "-g")} {
		lacks(t, what, env, "GITHUB_TOKEN")
		lacks(t, what, env, plainToken)
	}
	contains(t, tm.crux("task", "log", "gate", "--gates"), "found [redacted]")
	tm.expectNotStored(plainToken)
}

func TestANodeWithholdsTheToken(t *testing.T) {
	t.Parallel()
	hub := newHub(t, nodeWorker+"gates: [check]\nforge: {token: '${WHATEVER}'}")
	tm := taskNode{taskTeam: inRepository(hub.team), hub: hub, node: hub.newNode("far")}
	tm.far = withWorkers(tm.node.team).withSnoop()
	tm.far.configure("worktrees: {setup: snoop setup, teardown: snoop teardown}")
	tm.far.env["WHATEVER"] = plainToken + "-and-more"
	tm.far.env["GITEA_TOKEN"] = plainToken
	tm.crux("up")
	tm.node.join("--allow", "worker")
	tm.addTask("one", "snoop agent; echo one >one.txt")
	tm.awaitTask("one", types.TaskMerged)
	for _, name := range []string{"agent", "setup", "teardown"} {
		lacks(t, name, tm.far.snooped(name), plainToken)
	}
	lacks(t, "tmux", tm.far.tmux("show-environment", "-g"), plainToken)
}

func TestARunOfIssuesWithholdsTheToken(t *testing.T) {
	t.Parallel()
	repo := forgetest.NewGitea(t)
	token := repo.Token(forgetest.User)
	tm := newTasks(t, "agents: {dev: {plugin: worker, worktree: true}}\ngates: [snoop gate-$CRUX_TASK]").withSnoop()
	tm.onForge(repo) // the team file does not name it
	tm.env["GITEA_TOKEN"] = token
	for _, name := range []string{"down", "running"} {
		repo.Label(repo.OpenIssue(forgetest.Colleague, name, tm.job(name, "snoop "+name+"; echo >"+name)), "crux")
		if name == "running" {
			tm.crux("down")
			tm.crux("up")
		}
		tm.crux("run", "--issues", "crux")
		lacks(t, "the agent of a team that was "+name, tm.snooped(name), token)
	}
	lacks(t, "a gate", tm.shell(`cat "$1"/gate-*.env`, tm.logs), token)
	tm.expectNotStored(token)
}

func TestDoctorTriesTheForge(t *testing.T) {
	t.Parallel()
	repo := forgetest.NewGitea(t)
	tm := newTasks(t, "agents: {dev: {plugin: worker, worktree: true}}\nmerge: pr\ngates: [snoop gate]").withSnoop()
	expect := func(status int, words string) {
		t.Helper()
		result := tm.try("doctor")
		contains(t, result.out, words)
		equal(t, result.status, status)
	}
	expect(1, "git remote add origin URL")
	tm.onForge(repo)
	expect(1, "export GITEA_TOKEN")
	tm.env["GITEA_TOKEN"] = plainToken
	expect(1, "refuses the token")
	tm.env["GITEA_TOKEN"] = repo.Token(forgetest.User)
	expect(1, "git push origin main")
	tm.git("push", repo.CloneURL(forgetest.User), "main")
	tm.git("commit", "--allow-empty", "-m", "Not pushed")
	expect(0, "tasks start from origin/main, which lacks 1 commit of your main")
	tm.try("doctor", "--live")
	lacks(t, "the rehearsed gate", tm.snooped("gate"), tm.env["GITEA_TOKEN"])
}

func TestABaseThatIsBehindIsNoted(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, oneWorker)
	tm.shell(`git branch next; git clone -q . "$1/origin"; git remote add origin "$1/origin"; git fetch -q
		git branch -u origin/main; git -C "$1/origin" commit --allow-empty -m One`, tm.home)
	tm.write(filepath.Join(tm.home, "plan.yaml"), "tasks: [{id: a, text: Nothing, base: next}]")
	lacks(t, "a plan for another base", tm.try("run", filepath.Join(tm.home, "plan.yaml"), "--dry-run").err, "behind")
	tm.write(filepath.Join(tm.home, "plan.yaml"), "tasks: [{id: a, text: Nothing}]")
	const note = "main is 1 commit behind origin/main, and tasks start from main; catch up with `git pull --ff-only`"
	contains(t, tm.try("run", filepath.Join(tm.home, "plan.yaml"), "--dry-run").err, note)
	tm.crux("up")
	added := tm.try("task", "add", "--id", "one", tm.job("one", "put one.txt one"))
	contains(t, added.err, note)
	equal(t, strings.TrimSpace(added.out), "one")
	tm.awaitTask("one", types.TaskMerged)
}
