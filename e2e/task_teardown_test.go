//go:build e2e

package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
)

func (tm *team) hasEnded(pid int) bool { return !tm.isAlive(pid) }

// loggedSetup is the key worktrees, with commands that log their runs in ~/runs. setup starts a server.
const loggedSetup = `
worktrees:
  setup: 'echo setup $CRUX_TASK $CRUX_PORT >>~/runs; hold database >/dev/null 2>&1 &'
  teardown: 'echo teardown $CRUX_TASK $CRUX_PORT >>~/runs; test ! -e ~/broken || { echo no such container; false; }'
`

// awaitRuns waits until the log of loggedSetup has just these runs, all with one port, and returns that port.
func (tm taskTeam) awaitRuns(want ...string) (port string) {
	tm.Helper()
	var runs []string
	tm.eventually("the runs "+strings.Join(want, ", "), func() bool {
		runs = strings.Split(strings.TrimSpace(tm.readFile(tm.home+"/runs")), "\n")
		return len(runs) >= len(want)
	})
	port = strings.Fields(runs[0])[2]
	equal(tm, strings.Join(runs, "\n"), strings.Join(want, " "+port+"\n")+" "+port)
	return port
}

func (tm taskTeam) awaitTeardownNotice() {
	tm.Helper()
	tm.eventually("the notice", func() bool {
		return slices.ContainsFunc(tm.events(), func(e types.Event) bool {
			return e.Kind == types.EventNotice && strings.Contains(e.Detail, "no such container")
		})
	})
}

func TestWhatATaskHasStartedEndsWithIt(t *testing.T) {
	tm := startTasks(t, `
generic_plugins:
  shell: {binary: bash, args: [--norc], ready_pattern: '^sh> $'}
agents:
  dev: {plugin: shell, worktree: true, context: keep, env: {PS1: "sh> "}}
merge: auto`+loggedSetup)
	tm.ask("dev", "hold earlier & true")
	earlier := tm.awaitHeld("earlier")
	tm.crux("task", "add", "hold job & (nohup hold orphan >/dev/null 2>&1 &); echo $CRUX_PORT >port.txt; hold work", "--id", "one")
	started := []int{tm.awaitHeld("job"), tm.awaitHeld("orphan"), tm.awaitHeld("database")}
	tm.awaitHeld("work")
	byHand := exec.CommandContext(t.Context(), "sleep", "600")
	byHand.Dir = tm.path("../shop-crux/dev")
	must(t, byHand.Start())
	agent := tm.agent("dev").PID

	tm.killSupervisor()
	tm.crux("up")
	equal(t, slices.ContainsFunc(started, tm.hasEnded), false)
	tm.openGate("work")
	tm.awaitTask("one", types.TaskMerged)
	equal(t, tm.awaitRuns("setup one", "teardown one"), tm.git("show", "main:port.txt"))
	tm.eventually("the task's processes to end", func() bool { return !slices.ContainsFunc(started, tm.isAlive) })
	equal(t, slices.ContainsFunc([]int{agent, earlier, byHand.Process.Pid}, tm.hasEnded), false)

	// A teardown that fails is told of.
	tm.shell("touch ~/broken")
	tm.crux("task", "add", "hold second", "--id", "two")
	tm.awaitHeld("second")
	tm.crux("task", "cancel", "two")
	tm.awaitTeardownNotice()
	contains(t, tm.crux("task", "log", "two", "--gates"), "no such container")
}

func TestAStoppedTeamTearsDownAndSetsUpAgain(t *testing.T) {
	tm := startTasks(t, "agents: {dev: {plugin: worker, worktree: true}}\nmerge: auto"+loggedSetup)
	tm.addTask("t", "put half.txt half; hold first", "hold second")
	tm.job("none", "hold second") // a worker that is only told to go on knows no job
	tm.awaitHeld("first")
	tm.crux("down")
	tm.awaitRuns("setup t", "teardown t")

	tm.crux("up")
	tm.awaitHeld("second")
	tm.killSupervisor()
	tm.crux("down")
	tm.awaitRuns("setup t", "teardown t", "setup t", "teardown t")
	equal(t, slices.ContainsFunc(tm.holders("database"), tm.isAlive), false)
}

func TestGatesShareTheMachine(t *testing.T) {
	tm := startTasks(t, `
agents: {dev: {plugin: worker, worktree: true, replicas: 2}}
worktrees: {teardown: 'echo $CRUX_TASK >>~/torn'}
gates:
  - echo $CRUX_PORT >~/port-$CRUX_TASK; hold together
  - {run: 'mkdir ~/device && check && rmdir ~/device', exclusive: true, retries: 0}
merge: manual`)
	tm.addTask("one", "put a.txt a")
	tm.addTask("two", "put b.txt b")
	tm.eventually("both to be in the pool", func() bool { return len(tm.holders("together")) == 2 })
	equal(t, tm.shell("sort -u ~/port-* | wc -l | xargs"), "2")

	// The uses that a crash has cut off are torn down too.
	tm.crashSupervisor()
	tm.eventually("both to be in the pool again", func() bool { return len(tm.holders("together")) == 4 })
	equal(t, tm.shell("sort ~/torn | xargs"), "one two")
	tm.openGate("together")
	equal(t, tm.awaitTask("one", types.TaskPassed).Retries+tm.awaitTask("two", types.TaskPassed).Retries, 0)
}

func TestANodeTearsDownItsOwnWorktrees(t *testing.T) {
	tm := startTaskNode(t, nodeWorker+"merge: auto\nworktrees: {teardown: 'echo hub >>~/runs'}", loggedSetup)
	tm.addTask("one", "hold server >/dev/null 2>&1 & hold work; put port.txt $CRUX_PORT")
	server := tm.far.awaitHeld("server")
	tm.far.shell("touch ~/broken")
	tm.far.openGate("work")
	tm.awaitTask("one", types.TaskMerged)
	equal(t, tm.far.awaitRuns("setup one", "teardown one"), tm.git("show", "main:port.txt"))
	equal(t, tm.hasEnded(server), true)
	tm.awaitTeardownNotice()

	tm.addTask("two", "hold second")
	tm.far.awaitHeld("second")
	tm.crux("down")
	tm.far.awaitRuns("setup one", "teardown one", "setup two", "teardown two")
}

func TestAFlakyGateCostsNoTurn(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, `
agents: {dev: {plugin: worker, worktree: true}, critic: {plugin: worker}}
gates: [{name: racy, run: 'test -e ~/ran || { touch ~/ran; echo "data race with $API_KEY"; false; }'}]
review: critic`)
	tm.env["API_KEY"] = "hunter2-hunter2-hunter2"
	tm.crux("up")
	tm.addTask("t", "put a.txt a")
	equal(t, tm.awaitTask("t", types.TaskMerged).ListRisks(), "flaky_gate")
	equal(t, len(tm.prompts("t")), 1)
	review := tm.readLog("t.review")[0]
	contains(t, review, "data race with")
	equal(t, strings.Contains(review, "hunter2"), false)
	contains(t, tm.crux("task", "list"), "risk: flaky_gate")
	contains(t, tm.crux("task", "show", "t"), "flaky_gate")
	contains(t, tm.crux("task", "log", "t"), `the gate "racy" failed, and passed when it was run again`)
	tm.shows(`\ARisky \(1\)\n +t .*\(merged\)\n +risk: flaky_gate: .*\n +the gate "racy" failed\n`, "report")
}
