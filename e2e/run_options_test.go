//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"crux/internal/task/plan"
	"crux/pkg/types"
)

// startRun starts `crux run` in the background, and returns a function that kills it.
func (tm taskTeam) startRun(args ...string) (kill func()) {
	client := exec.Command(cruxBinary, append([]string{"run"}, args...)...)
	client.Dir = tm.root
	client.Env = tm.environ()
	must(tm, client.Start())
	return func() {
		must(tm, client.Process.Kill())
		_ = client.Wait()
	}
}

func TestADeadlineOutlastsCrashesAndALaterRunGoesOn(t *testing.T) {
	tm := startTasks(t, oneWorker)
	file := tm.plan(tm.planned("a", "hold a; put a.txt a"), tm.planned("b", "put b.txt b"))
	kill := tm.startRun(file)
	tm.awaitHeld("a")
	kill()
	kill = tm.startRun(file, "--until", "1ms")
	tm.awaitTaskThat("b", "to wait for the deadline", types.Task.WaitsForRun)
	kill()
	tm.killSupervisor()
	tm.crux("up")
	tm.openGate("a")
	tm.awaitTask("a", types.TaskMerged)
	equal(t, tm.task("b").WaitsForRun(), true)

	late := tm.try("run", file, "--until", "1ms", "--json")
	equal(t, late.status, 3)
	contains(t, late.err, "with 1 task left")
	equal(t, unmarshal[plan.Result](tm.team, late.out).Outcome, plan.Deadline)
	equal(t, len(tm.prompts("b")), 0)
	tm.crux("run", file)
	equal(t, tm.landed(), 2)
}

func TestAgainRedoesAPlanOnceAcrossACrash(t *testing.T) {
	tm := startTasks(t, oneWorker)
	file := tm.plan(
		types.PlannedTask{ID: "b", Text: tm.job("b", "echo b >>log.txt", "hold b; echo b >>log.txt"), After: []string{"a"}},
		tm.planned("a", "echo a >>log.txt"),
	)
	tm.crux("run", file)
	first := tm.task("a")
	contains(t, strings.Join(strings.Fields(tm.crux("run", file, "--again", "--dry-run")), " "), "1 a dev - merged, anew")

	kill := tm.startRun(file, "--again")
	tm.awaitHeld("b")
	kill()
	contains(t, tm.crux("run", file, "--again", "--dry-run"), "skip")
	tm.openGate("b")
	tm.awaitTask("b", types.TaskMerged)
	contains(t, tm.try("run", file, "--again").err, "was cut off")
	equal(t, tm.git("show", "main:log.txt"), "a\nb\na\nb")
	equal(t, tm.task("a").Branch == first.Branch, false)
	contains(t, tm.crux("task", "log", "a"), "it was merged as "+first.Commit[:10])
	tm.shows(`(?s)Merged \(4\).*`+first.Commit[:10]+`, an earlier pass.*`+tm.task("a").Commit[:10], "report")
	contains(t, tm.crux("run", file, "--again", "--dry-run"), "anew")
}

func TestARunDeniesOnlyItsOwnRequests(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "agents: {dev: {plugin: fake, worktree: true}, far: {plugin: fake, worktree: true, node: far}}")
	tm := inRepository(hub.team)
	tm.crux("up")
	hub.joinNewNode("far")
	file := tm.plan(types.PlannedTask{ID: "here", To: "dev", Text: "ask"}, types.PlannedTask{ID: "there", To: "far", Text: "ask"})
	tm.mustFail(4, "crux approve", "run", file)
	pids := func() string { return fmt.Sprint(tm.agent("dev").PID, tm.agent("far").PID) }
	before := pids()

	// The new option reaches the turns that are waiting. The agents then change nothing.
	tm.mustFail(4, "a person is needed", "run", file, "--deny-after", "100ms")
	contains(t, tm.awaitTask("here", types.TaskNeedsInput).Summary, `answer "n"`)
	contains(t, tm.awaitTask("there", types.TaskNeedsInput).Summary, `answer "n"`)
	tm.mustFail(4, "needs a person", "send", "dev", "ask", "--wait", "--no-input")
	tm.mustFail(4, "needs a person", "send", "far", "ask", "--wait", "--no-input")
	equal(t, pids(), before)
}

func TestTheLiveTableOfARunSurvivesAResizeAndCtrlC(t *testing.T) {
	tm := startTasks(t, oneWorker)
	tasks := []types.PlannedTask{{ID: "翻訳", Text: tm.job("first", "hold first") + strings.Repeat(" 日本語", 40)}}
	for _, id := range numbered("t%d", 199) {
		tasks = append(tasks, types.PlannedTask{ID: id, Text: "later", After: []string{"翻訳"}})
	}
	term := tm.newTerminal(false, "sh", "-c", `echo before; exec "$0" run "$1" >/dev/null`, cruxBinary, tm.plan(tasks...))
	tm.awaitHeld("first")
	term.awaitScreen("and 199 more: 199 waiting (dependency)")
	contains(t, term.screen(), "before\n200 tasks: 1 working, 199 waiting")
	term.run("resize-window", "-x", "30", "-y", "8")
	term.awaitScreen("and 199 more: 199 waiting (d…")
	equal(t, strings.Count(term.screen(), "翻訳"), 1)
	term.run("resize-window", "-x", "100", "-y", "12")
	term.awaitScreen("and 199 more: 199 waiting (dependency)")
	equal(t, strings.Count(term.screen(), "more:"), 1)
	term.press("C-c")
	// tmux does not always draw its line about a dead pane.
	tm.eventually("the command to end", func() bool { return term.run("display-message", "-p", "#{pane_dead}") == "1" })
	equal(t, strings.Contains(term.screen(), "more:"), false)
	contains(t, term.run("capture-pane", "-p", "-S", "-"), "interrupted; the plan continues")
}
