//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"crux/internal/project"
	"crux/pkg/types"
)

func TestACrashChangesNeitherTheTeamFileNorTheBase(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, oneWorker)
	tm.env["CRUX_PROJECT_NAME"] = "renamed"
	tm.crux("up")
	delete(tm.env, "CRUX_PROJECT_NAME")
	tm.addTask("loosen", `echo 'agents: {other: {plugin: worker, worktree: true, permission: autonomous}}
merge: auto' > .crux/config.yaml`)
	tm.awaitTask("loosen", types.TaskMerged)
	tm.killSupervisor()
	tm.git("checkout", "-b", "experiment")

	contains(t, tm.crux("up"), "team file changed, run `crux reload` to apply: agent other added")
	equal(t, tm.status().Project, "renamed")
	tm.crux("task", "add", "--id", "gated", tm.job("gated", "touch x.bad", "rm x.bad; put a.txt gated"), "--wait")
	equal(t, tm.task("gated").Retries, 1)
	equal(t, tm.git("show", "main:a.txt"), "gated")

	tm.killSupervisor()
	tm.configure("agents: [")
	tm.start("", cruxBinary, "up", "--foreground")
	tm.eventually("the supervisor", func() bool { return tm.try("status").status == 0 })
	contains(t, strings.Join(tm.status().Problems, ""), "config.yaml:")

	tm.killSupervisor()
	must(t, os.Remove(tm.path(".crux/config.yaml")))
	tm.crux("run", tm.plan(tm.planned("planned", "put b.txt planned")))
	equal(t, tm.git("show", "main:b.txt"), "planned")

	// What a reload applies outlasts the next crash, and `crux down` ends it.
	tm.configure(oneWorker + "\nproject: {name: reloaded}")
	tm.crux("reload")
	tm.killSupervisor()
	tm.configure(oneWorker + "\nproject: {name: fresh}")
	tm.crux("up")
	equal(t, tm.status().Project, "reloaded")
	tm.killSupervisor()
	tm.crux("down")
	tm.crux("up")
	equal(t, tm.status().Project, "fresh")
	equal(t, tm.crux("task", "add", "--id", "new", tm.job("new", "put c.txt new")), "new")
	equal(t, tm.awaitTask("new", types.TaskMerged).Base, "experiment")
}

func TestSIGTERMEndsWhatWasAppliedUnlessARebootFollows(t *testing.T) {
	tm := startTeam(t, "project: {name: first}")
	terminate := func() {
		pid := tm.status().Supervisor.PID
		must(t, syscall.Kill(pid, syscall.SIGTERM))
		tm.eventually("the supervisor's end", func() bool { return !tm.isAlive(pid) })
	}
	terminate()
	tm.configure("project: {name: second}")
	tm.crux("up")
	equal(t, tm.status().Project, "second")

	terminate()
	file := project.Project(tm.root).State("applied.json")
	data, err := os.ReadFile(file)
	must(t, err)
	tm.write(file, strings.Replace(string(data), `"TerminatedIn":"`, `"TerminatedIn":"before `, 1))
	tm.configure("project: {name: third}")
	contains(t, tm.crux("up"), "project settings changed")
	equal(t, tm.status().Project, "second")
}

func TestARefusedStartLeavesNothingAndHarmsNobody(t *testing.T) {
	t.Parallel()
	tm := withWorkers(newTeam(t, oneWorker))
	p := project.Project(tm.root)
	missing := func(path string) {
		t.Helper()
		if _, err := os.Lstat(path); err == nil {
			t.Fatalf("%s was left behind", path)
		}
	}
	tm.git("init", "-b", "main")
	tm.mustFail(1, "no commit yet", "up")
	tm.mustFail(1, "no commit yet", "up", "--foreground")
	missing(p.State())
	missing(p.Runtime())

	// Here the first agent has been launched by the time the second fails.
	tm.commit("Start")
	tm.configure("agents: {a: {plugin: fake}, b: {plugin: fake}}")
	inTheWay := filepath.Dir(p.ConnectorHome("b"))
	tm.write(inTheWay, "")
	tm.mustFail(1, "not a directory", "up")
	missing(p.Runtime())
	contains(t, tm.try("doctor").out, "not running")

	must(t, os.Remove(inTheWay))
	tm.configure(oneWorker)
	tm.crux("up")
	pid := tm.agent("dev").PID
	tm.killSupervisor()
	tm.shell("mv .git/HEAD .git/HEAD.away")
	tm.mustFail(1, "git", "up")
	tm.shell("mv .git/HEAD.away .git/HEAD")
	tm.crux("up")
	equal(t, tm.agent("dev").PID, pid)
}

func TestACrashOfANodeDoesNotApplyItsTeamFile(t *testing.T) {
	tm := startTaskNode(t, nodeWorker+"gates: [check]", "worktrees: {setup: 'echo applied >.env'}")
	tm.node.crash()
	tm.far.configure("worktrees: {setup: 'echo saved >.env'}")
	tm.node.run()
	tm.addTask("first", `put first.txt "$(cat .env)"`)
	tm.awaitTask("first", types.TaskMerged)
	contains(t, tm.node.output(), "wait for `crux restart AGENT`")
	tm.node.stop()
	tm.node.run()
	tm.addTask("second", `put second.txt "$(cat .env)"; hold turn`)

	// A task on a node follows a renamed base too.
	tm.far.awaitHeld("turn")
	tm.git("branch", "-m", "main", "trunk")
	tm.far.openGate("turn")
	equal(t, tm.awaitTask("second", types.TaskMerged).Base, "trunk")
	tm.git("branch", "-m", "trunk", "main")
	equal(t, tm.shell("cat first.txt second.txt"), "applied\nsaved")
}

func TestARenamedBaseIsFollowedOrNamed(t *testing.T) {
	tm := startTasks(t, oneWorker)
	t.Cleanup(func() { tm.shell("git branch -M main") }) // for the audit
	merged := func(id, base string) {
		t.Helper()
		equal(t, tm.awaitTask(id, types.TaskMerged).Base, base)
		equal(t, tm.git("show", base+":"+id+".txt"), id)
	}
	open := func(id string) {
		tm.addTask(id, "put "+id+".txt "+id+"; echo 'Is that all?'")
		tm.awaitTask(id, types.TaskNeedsInput)
	}

	// In the middle of a turn; and the new name outlasts a crash.
	tm.addTask("running", "put running.txt running; hold turn")
	tm.awaitHeld("turn")
	tm.git("branch", "-m", "main", "trunk")
	tm.openGate("turn")
	merged("running", "trunk")
	tm.killSupervisor()
	tm.shell("git branch main; git branch -m trunk line; git checkout -q main")
	contains(t, tm.crux("up"), "trunk was renamed to line")
	open("down")

	// With the team down, for an open task that keeps its base.
	tm.crux("down")
	tm.git("branch", "-m", "line", "stem")
	tm.crux("up")
	equal(t, tm.task("down").Base, "stem")
	tm.git("branch", "-m", "stem", "bough")
	contains(t, tm.crux("task", "diff", "down"), "+down")
	tm.git("branch", "-m", "bough", "stem")
	tm.crux("task", "merge", "down")
	merged("down", "stem")
	tm.mustFail(2, "is in stem, but new tasks start from main", "task", "add", "next", "--after", "down")

	// A name in the team file is for the user to change.
	tm.configure(oneWorker + "\nworktrees: {base: stem}")
	tm.crux("reload")
	tm.git("branch", "-m", "stem", "root")
	contains(t, tm.crux("up"), `worktrees.base names "stem"`)
	tm.mustFail(1, `"stem" was renamed to "root"`, "reload")
	tm.addTask("named", "put named.txt named")
	merged("named", "root")
	tm.crux("down")
	tm.mustFail(1, `"stem" was renamed to "root"`, "up")
}
