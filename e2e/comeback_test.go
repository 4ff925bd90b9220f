//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"crux/internal/project"
	"crux/pkg/types"
)

func (tm *team) monitorPID() int {
	tm.Helper()
	pid, found := project.Project(tm.root).Monitor()
	if !found {
		tm.Fatal("there is no monitor")
	}
	return pid
}

// crashAndHold kills the supervisor or the node, and keeps it from coming back until release is called.
func (tm *team) crashAndHold() (release func()) {
	tm.Helper()
	monitor := tm.monitorPID()
	must(tm, syscall.Kill(monitor, syscall.SIGSTOP))
	release = func() { _ = syscall.Kill(monitor, syscall.SIGCONT) } // it may have ended
	tm.Cleanup(release)
	tm.crashSupervisor()
	return release
}

func (tm *team) awaitEnd(pid int) {
	tm.Helper()
	tm.eventually(fmt.Sprint("process ", pid, " to end"), func() bool { return !tm.isAlive(pid) })
}

func (tm *team) supervisorRestarts() (details []string) {
	tm.Helper()
	for _, event := range tm.events() {
		if event.Kind == types.EventRemedy && event.Remedy == types.RemedySupervisor {
			details = append(details, event.Detail)
		}
	}
	return details
}

// startInGap starts a command, and returns once it has said that it waits for a restart.
func (tm *team) startInGap(args ...string) func() result {
	tm.Helper()
	notes := filepath.Join(tm.TempDir(), "notes")
	wait := tm.start("", "sh", append([]string{"-c", `exec "$@" 2>"$0"`, notes, cruxBinary}, args...)...)
	tm.eventually("the command to wait", func() bool {
		text, _ := os.ReadFile(notes)
		return strings.Contains(string(text), "is starting again")
	})
	return wait
}

func TestTheSupervisorComesBackAsItWas(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	tm.daemon = tm.installCrux("1.0")
	tm.crux("up")
	tm.env["KEY"] = "of the second up"
	tm.crux("up", "--watch")
	delete(tm.env, "KEY")
	tm.replaceCrux()
	agent := tm.agent("a").PID
	waiting := tm.start("", cruxBinary, "send", "a", "hold gate", "--wait")
	tm.awaitState("a", types.StateBusy)

	release := tm.crashAndHold()
	tm.write(filepath.Join(tm.root, ".crux", "config.yaml"), "agents: [broken")
	asking := tm.startInGap("send", "a", "say asked in the gap", "--wait")
	tm.mustFail(1, "crux down", "reset", "--yes")
	tm.openGate("gate")
	release()
	equal(t, tm.mustSucceed(waiting(), "send"), "released gate")
	equal(t, tm.mustSucceed(asking(), "send"), "asked in the gap")
	tm.expectPrompts("a", "hold gate", "say asked in the gap")
	equal(t, tm.agent("a").PID, agent)

	must(t, syscall.Kill(tm.status().Supervisor.PID, syscall.SIGQUIT)) // it ends as in a panic
	tm.eventually("the second restart", func() bool { return len(tm.supervisorRestarts()) == 2 })
	equal(t, strings.Join(tm.supervisorRestarts(), "\n"),
		"the supervisor had crashed (signal: killed), and was started again\n"+
			"the supervisor had crashed (exit status 2), and was started again")
	tm.configure("agents: {a: {plugin: fake}, added: {plugin: fake}}")
	tm.awaitState("added", types.StateReady)
	equal(t, tm.ask("added", "env KEY"), "of the second up")
	tm.expectDownKills(append(tm.processes(), tm.status().Supervisor.PID, tm.monitorPID())...)
}

func TestTheSupervisorStaysDown(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*team){
		"SIGTERM":                func(tm *team) { must(tm, syscall.Kill(tm.status().Supervisor.PID, syscall.SIGTERM)) },
		"SIGTERM to its monitor": func(tm *team) { must(tm, syscall.Kill(tm.monitorPID(), syscall.SIGTERM)) },
		"down in the gap": func(tm *team) {
			release := tm.crashAndHold()
			down := tm.start("", cruxBinary, "down")
			tm.eventually("the dismissal", func() bool { return !project.Project(tm.root).HasMonitor() })
			release()
			contains(tm, tm.mustSucceed(down(), "down"), "has stopped")
		},
		"a deleted project": func(tm *team) {
			must(tm, os.RemoveAll(filepath.Join(tm.root, ".crux")))
			tm.Cleanup(func() { tm.configure(oneFake) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, oneFake)
			tm.daemon = cruxBinary
			tm.crux("up")
			monitor, agent := tm.monitorPID(), tm.agent("a").PID
			stop(tm)
			tm.awaitEnd(monitor)
			equal(t, project.Project(tm.root).SupervisorPID(), 0)
			equal(t, tm.isAlive(agent), false)
		})
	}
}

func TestUpInTheGapTakesOver(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	tm.daemon = cruxBinary
	tm.crux("up")
	old := tm.monitorPID()
	release := tm.crashAndHold()
	tm.crux("up")
	release()
	tm.awaitEnd(old)
	equal(t, len(tm.supervisorRestarts()), 0)
	tm.crashSupervisor()
	equal(t, tm.ask("a", "say back"), "back")
	equal(t, len(tm.supervisorRestarts()), 1)
}

// This waits out every back-off, for about half a minute, but hardly uses the processor.
func TestACrashLoopOfTheSupervisorEndsVisibly(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "notify: {command: [sh, -c, 'cat >>notices'], on: [crash_loop]}\n"+oneFake)
	tm.daemon = cruxBinary
	tm.crux("up")
	p := project.Project(tm.root)
	id := tm.startTurn("a", "hold gate")
	monitor := tm.monitorPID()
	release := tm.crashAndHold()
	waiting := tm.startInGap("wait", id)
	tm.write(p.State("roster.json"), "damaged")
	release()

	const failure = "the supervisor has crashed 9 times within a minute"
	equal(t, waiting().status, 1)
	tm.awaitEnd(monitor)
	tm.mustFail(1, failure, "status")
	contains(t, tm.readFile(p.LogFile()), failure)
	notices := tm.readFile(filepath.Join(tm.root, "notices"))
	contains(t, notices, failure)
	equal(t, strings.Count(notices, "\n"), 1)

	must(t, os.Remove(p.State("roster.json")))
	tm.openGate("gate")
	tm.crux("up")
	equal(t, tm.crux("wait", id), "released gate")
	tm.killSupervisor()
	tm.mustFail(1, "not running", "status")
}

func TestWaitsAndToolsOutlastACrash(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, "agents: {lead: {plugin: fake, role: orchestrator}, dev: {plugin: worker, worktree: true}}\ngates: [check]")
	tm.daemon = cruxBinary
	text := tm.job("one", `echo "$CRUX_TOKEN" >"$HOME/token"; put one.txt first; hold turn`)
	tm.write(filepath.Join(tm.home, "plan.yaml"), "tasks: [{id: one, text: '"+text+"'}]")
	tm.crux("up")
	run := tm.start("", cruxBinary, "run", filepath.Join(tm.home, "plan.yaml"))
	tm.awaitHeld("turn")
	follow := tm.start("", "sh", "-c", `"$0" events --follow --json | sed '/"status":"merged"/q'`, cruxBinary)
	dev := tm.toolsWith(strings.TrimSpace(tm.readFile(filepath.Join(tm.home, "token"))))
	editor := tm.openEditor()
	prompt := editor.begin(editor.session(), "hold gate")
	tm.awaitState("lead", types.StateBusy)
	dash := tm.newDash(false)

	release := tm.crashAndHold()
	report := dev.begin(t.Context(), "report_task", arguments{"status": "done", "commit_message": "Reported in the gap"})
	add := tm.startInGap("task", "add", "--id", "one", "--wait", text)
	dash.awaitScreen("is starting again")
	release()
	contains(t, report(), "Reported done on task one")
	dash.awaitGone("is starting again")
	tm.openGate("turn")
	tm.openGate("gate")
	equal(t, <-prompt, "released gate")
	tm.mustSucceed(run(), "run")
	tm.mustSucceed(add(), "task add")
	equal(t, tm.git("log", "--format=%s"), "Reported in the gap\nStart")
	equal(t, len(tm.prompts("one")), 1)
	tm.expectPrompts("lead", "hold gate")

	tm.crux("send", "lead", "say more") // `crux events` notices its closed pipe at the next event
	followed := tm.mustSucceed(follow(), "events")
	equal(t, strings.HasPrefix(tm.crux("events", "--json"), followed), true)
	contains(t, followed, string(types.RemedySupervisor))
}
