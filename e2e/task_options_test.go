//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"crux/internal/task/forge/forgetest"
	"crux/pkg/types"
)

const twoWorkers = "agents: {dev: {plugin: worker, worktree: true, replicas: 2}}\n"

func TestACheckAndFilesAreForOneTask(t *testing.T) {
	tm := startTasks(t, twoWorkers+"merge: auto")
	text := tm.job("x", "git mv shared.txt src.txt", "put src.ok ok; hold x", "rm spoiler")
	tm.mustFail(2, "put it in quotes", "task", "add", text, "--files", "a.txt", "b.txt")
	tm.mustFail(2, "put it in quotes", "task", "edit", "x", "--files", "a.txt", "b.txt")
	tm.mustFail(2, "not a priority", "task", "add", text, "--priority", "soon")
	tm.crux("task", "add", text, "--id", "x", "--title", "Rename it", "--priority", "high",
		"--files", "src.{txt,ok},more", "--files", "spoiler", "--check", "ls src.ok && test ! -e spoiler")
	tm.awaitHeld("x")
	tm.crux("task", "add", tm.job("y", "cp src.ok more"), "--id", "y", "--files", "mo*")
	w := tm.task("y").WaitsFor
	equal(t, fmt.Sprint(w.Cause, " ", w.Task), "files x")

	// Only the merge candidate fails the check, in a team with no gates.
	tm.shell("touch spoiler; git add spoiler; git commit -qm Spoil")
	tm.openGate("x")
	x := tm.awaitTask("x", types.TaskMerged)
	prompts := tm.prompts("x")
	equal(t, len(prompts), 3)
	contains(t, prompts[0], "`src.{txt,ok}`, `more`, `spoiler`")
	contains(t, prompts[1], `the gate "check of x" failed`)
	contains(t, prompts[2], `merged with main as it is now, the gate "check of x" failed`)
	equal(t, fmt.Sprint(x.Priority, x.Risks, x.OutOfScope), "1 [out_of_scope] [shared.txt]")
	equal(t, tm.git("log", "-1", "--format=%s", x.Commit), "Rename it")
	equal(t, len(tm.awaitTask("y", types.TaskMerged).Risks), 0)
}

func TestAVerdictOnTheGatesIsNoneOnACheck(t *testing.T) {
	tm := startTasks(t, oneWorker+"\nmerge: manual\ntasks: {retries: 0}")
	for id, status := range map[string]types.TaskStatus{"good": types.TaskPassed, "bad": types.TaskFailed} {
		tm.addTasks(types.PlannedTask{ID: id + "-plain", To: "dev", Text: tm.job("same", "echo same > a.txt")})
		tm.addTasks(types.PlannedTask{ID: id, To: "dev", Text: "Do job:same", Check: `test "$CRUX_TASK" = good`, Files: []string{"a.txt"}})
		tm.awaitTask(id, status)
	}
	tm.crux("task", "edit", "bad", "--check", "test -e a.txt")
	contains(t, tm.crux("task", "merge", "bad"), "is merged into main")
}

func TestASplitTaskPassesItsCheckAsAWhole(t *testing.T) {
	tm := startTasks(t, oneWorker)
	split := fmt.Sprintf("put a.txt a; %q task add %q", cruxBinary, tm.job("part", "put b.txt b"))
	tm.crux("task", "add", tm.job("big", split, "put c.txt c"), "--check", "cat a.txt b.txt c.txt", "--wait")
	contains(t, tm.prompts("big")[1], "c.txt: No such file")
	equal(t, tm.git("ls-files", "?.txt"), "a.txt\nb.txt\nc.txt")
}

func TestATaskGoesIntoItsOwnBase(t *testing.T) {
	tm := startTasks(t, oneWorker)
	tm.mustFail(2, "git branch release COMMIT", "task", "add", "Do it", "--base", "release")
	tm.git("update-ref", "refs/remotes/origin/release", "main")
	tm.mustFail(2, "git branch --track release origin/release", "task", "add", "Do it", "--base", "release")
	tm.git("branch", "release")

	// What an agent has committed there before the branch was a base stays. What it commits later is checked.
	tm.ask("dev", tm.job("early", "git checkout -q release; put early.txt early; git add .; git commit -qm Early"))
	plan := filepath.Join(tm.home, "plan.yaml")
	fix := tm.job("fix", "git checkout -q release; touch fix.bad; git add .; git commit -qm Unchecked", "mv fix.bad fix.txt")
	port := tm.job("port", "put port.txt port")
	tm.write(plan, fmt.Sprintf("tasks:\n- {id: fix, text: %q, base: release}\n- {id: port, text: %q, after: fix, base: main}", fix, port))
	tm.crux("run", plan)
	equal(t, tm.git("ls-tree", "--name-only", "release", "early.txt", "fix.txt", "port.txt"), "early.txt\nfix.txt")
	equal(t, tm.git("log", "--format=%s", "main..release", "--", "fix.bad", "early.txt"), "Early")
	equal(t, tm.git("ls-files", "*.txt"), "port.txt\nshared.txt")
	tm.mustFail(2, "main, which lacks it", "task", "add", "Do more", "--after", "fix")
	tm.mustFail(2, "a task's branch", "task", "add", "Do more", "--base", "crux/dev/fix")

	tm.crux("clean")
	equal(t, tm.git("branch", "--list", "crux/dev/fix"), "")
	tm.git("branch", "-f", "release", "release^")
	tm.crux("run", plan, "--dry-run")
	tm.job("fix", "put fix.txt again")
	tm.crux("run", plan)
	equal(t, tm.git("show", "release:fix.txt"), "again")
	tm.write(plan, "tasks: [{text: Do it, base: gone}]")
	tm.mustFail(2, "git branch gone COMMIT", "run", plan, "--dry-run")
}

func TestANodeTaskGoesIntoItsOwnBase(t *testing.T) {
	tm := startTaskNode(t, nodeWorker+"gates: [check]", "")
	tm.shell("git checkout -qb release; put only.txt only; git add only.txt; git commit -qm Only; git checkout -q main")
	tm.crux("task", "add", tm.far.job("fix", "cp only.txt fix.txt"), "--base", "release", "--check", "test -e fix.txt", "--wait")
	tm.crux("task", "add", tm.far.job("next", "ls *.txt > list"), "--wait")
	equal(t, tm.git("show", "release:fix.txt", "main:list"), "only\nshared.txt")
}

func TestAnAgentsCheckIsNoWayAroundItsPermission(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, "agents: {lead: {plugin: fake}, dev: {plugin: worker, worktree: true}}\ngates: [check]")
	tm.daemon = cruxBinary
	tm.crux("up")
	lead := tm.toolsOf("lead")
	task := arguments{"id": "x", "to": "dev", "text": tm.job("x", "put x.txt x"), "check": "touch y",
		"title": "Add x", "priority": 2, "base": "main", "files": []string{"x.txt"}}
	contains(t, lead.call("add_tasks", arguments{"tasks": []arguments{task}}), "leave the check out")
	task["check"] = "check"
	lead.call("add_tasks", arguments{"tasks": []arguments{task}})
	x := tm.awaitTask("x", types.TaskMerged)
	equal(t, fmt.Sprintf("%s %d %s %v", x.Title, x.Priority, x.Check, x.Files), "Add x 2 check [x.txt]")
}

func TestAConfinedAgentsCheckIsConfined(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, `generic_plugins: {shell: {binary: sh, args: [-i], ready_pattern: '^sh> $'}}
agents:
  lead: {plugin: shell, permission: readonly, sandbox: true, env: {PS1: 'sh> '}}
  dev: {plugin: worker, worktree: true}
gates: ['touch ~/gate']
tasks: {retries: 0}`)
	tm.crux("up")
	tm.ask("lead", fmt.Sprintf("%q task add --id x --check 'touch ~/check' %q", cruxBinary, tm.job("x", "put x.txt x")))
	contains(t, tm.awaitTask("x", types.TaskFailed).Detail, "The sandbox kept it from writing")
	tm.shell("test -e ~/gate; test ! -e ~/check")
}

func TestFilesAreRelativeToTheProject(t *testing.T) {
	t.Parallel()
	tm := withWorkers(newTeam(t, oneWorker))
	tm.shell(`mkdir app; mv .crux app; git init -qb main; git add .; git commit -qm Start`)
	tm.root = tm.path("app")
	tm.crux("up")
	text := tm.job("x", "mkdir src ../lib; touch src/a.go top.go ../lib/b.go ../above.go")
	task := decode[types.Task](tm.team, "task", "add", text, "--files", "./src/", "--files", "../lib", "--wait")
	equal(t, fmt.Sprint(task.OutOfScope), "[../above.go top.go]")
}

func TestAPullRequestIsAimedAtItsTasksBase(t *testing.T) {
	t.Parallel()
	tm := newForgeTeam(t, forgetest.NewGitHub(t), oneWorker)
	tm.colleague("main", "git push -q origin HEAD:refs/heads/release")
	tm.colleaguePushes("release", "only.txt", "only")
	tm.crux("up")
	text := tm.job("x", "cp only.txt x.txt; touch stray.txt")
	tm.mustFail(2, "git fetch origin", "task", "add", text, "--base", "release")
	tm.git("fetch", tm.repo.CloneURL(forgetest.Colleague), "release:refs/remotes/origin/release")
	tm.crux("task", "add", text, "--id", "x", "--base", "release", "--files", "x.txt", "--check", "grep only x.txt")
	tm.crux("task", "add", tm.job("y", "touch x.txt"), "--id", "y", "--base", "release", "--files", "*.txt")
	pull := tm.awaitProposed("x")
	equal(t, pull.Base, "release")
	contains(t, pull.Body, "grep only x.txt")
	contains(t, pull.Body, "stray.txt")
	tm.awaitProposed("y")
}
