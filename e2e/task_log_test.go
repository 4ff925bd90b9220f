//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// buriedCause fails once at the start of a long output, in colour and with a secret.
const buriedCause = `
agents: {lead: {plugin: fake}, dev: {plugin: worker, worktree: true}}
gates:
  - name: suite
    retries: 0
    run: |
      [ ! -e slow ] || { printf 'test_slow '; hold slow; }
      [ -e it.bad ] || exit 0
      printf '\033[31m--- FAIL: TestBasket\033[0m\n    with %s\n' "$SHOP_TOKEN"
      seq -f '?  shop/package%g [no test files]' 2000
      exit 1`

func TestTaskLog(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, buriedCause)
	tm.env["SHOP_TOKEN"] = "hunter2-hunter2"
	tm.crux("up")
	delete(tm.env, "SHOP_TOKEN") // whoever reads the log need not know it
	mend := fmt.Sprintf("%q task log t1 --gates | grep -c package > lines.txt; rm it.bad; %[1]q task report done --message 'fix: the basket'", cruxBinary)
	tm.addTask("t1", "put a.txt a; touch it.bad", mend)
	tm.awaitTask("t1", types.TaskMerged)
	contains(t, tm.prompts("t1")[1], "--- FAIL: TestBasket\n    with [redacted]")
	equal(t, tm.git("show", "main:lines.txt"), "2001") // with the command
	equal(t, tm.git("log", "-1", "--format=%s"), "fix: the basket")

	logs, story := tm.crux("task", "log", "t1", "--gates"), tm.crux("task", "log", "t1")
	contains(t, logs, "\n--- FAIL: TestBasket\n    with [redacted]\n?  shop/package1 ")
	for _, part := range []string{"added", "checking", "suite failed after", "suite passed in", "from dev, done", "t1 is merged", "+1 -0      lines.txt (added)"} {
		contains(t, story, part)
	}
	read := tm.toolsOf("lead").callForAll("task_log", arguments{"id": "t1"})
	contains(t, read, tm.crux("task", "log", "t1", "--run", "1"))
	contains(t, read, "2 files, +2 -0")
	equal(t, strings.Index(read, "suite failed") < strings.Index(read, "suite passed"), true)
	tm.mustFail(1, "no run 9", "task", "log", "t1", "--run", "9")

	tm.crux("clean")
	tm.addTask("slow", "put slow slow")
	tm.awaitHeld("slow")
	tm.eventually("the log of a running gate", func() bool {
		return strings.HasSuffix(strings.TrimSpace(tm.crux("task", "log", "slow", "--gates")), "\ntest_slow")
	})
	tm.killSupervisor()
	equal(t, tm.crux("task", "log", "t1", "--gates"), logs)
	equal(t, tm.crux("task", "log", "t1"), story)
	cut := decode[api.GateRuns](tm.team, "task", "log", "slow", "--gates").Gates[0]
	equal(t, cut.Outcome, types.GateCutOff)
	equal(t, *cut.Output, "test_slow ")
	tm.mustFail(1, "no task has the id", "task", "log", "t9")
	tm.openGate("slow")
}

func TestTaskLogHasToolCallsAndAnswers(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, fmt.Sprintf("agents: {dev: {plugin: acp, command: %q, worktree: true}}", acpBinary()))
	tm.env["SHOP_TOKEN"] = "hunter2-hunter2"
	tm.crux("up")
	tm.crux("task", "add", "Paint it")
	tm.awaitTask("t1", types.TaskNeedsInput)
	tm.ask("dev", "tool a call on the side")
	steps := "flop curl -u hunter2-hunter2" + strings.Repeat(" ; tool read", 30) + " ; ask execute rm -rf build"
	tm.crux("task", "edit", "t1", "Paint it blue")
	tm.awaitTask("t1", types.TaskNeedsInput)
	tm.crux("task", "retry", "t1", "Do this:\n"+steps)
	tm.crux("deny", tm.awaitApproval("dev").ID)
	tm.awaitTask("t1", types.TaskNeedsInput)

	tm.shows(`(?s).*added +by user for dev: Paint it\n.*tool +a call on the side\n.*edited +it now reads: Paint it blue\n`+
		`.*tool failed +curl -u \[redacted\]\n.* 13 more calls\n.*denied +by user: [^\n]*rm -rf build\n.*--all`, "task", "log", "t1")
	all := tm.crux("task", "log", "t1", "--all")
	equal(t, strings.Count(all, "  read\n"), 30)
	equal(t, strings.Contains(all, "hunter2"), false)
}

func TestLeftOutFilesAreShown(t *testing.T) {
	tm := startTasks(t, "agents: {lead: {plugin: fake}, dev: {plugin: worker, worktree: true}}\nmerge: manual")
	added := tm.try("task", "add", "--wait", tm.job("deps", "put a.txt a; mkdir -p node_modules/x; echo x > node_modules/x/i.js"))
	left := tm.task("t1").LeftOut
	equal(t, len(left), 1)
	tm.write(tm.path("plan.yaml"), fmt.Sprintf("tasks: [{id: t1, text: %q}]", tm.task("t1").Text))
	lead := tm.toolsOf("lead")
	contains(t, tm.crux("task", "show", "t1"), "next      crux task merge t1")
	for _, shown := range []string{
		added.err, tm.crux("task", "show", "t1"), tm.crux("task", "merge", "t1"), tm.crux("run", "plan.yaml"), tm.crux("report"),
		lead.call("tasks", nil), lead.call("tasks", arguments{"id": "t1"}),
	} {
		contains(t, shown, "node_modules/ ("+left[0].Reason+")")
	}
}

func TestAnAgentOnANodeReadsItsGatesLogs(t *testing.T) {
	tm := startTaskNode(t, nodeWorker+"gates: [{run: 'seq -f line%g 200000; check', retries: 0}]", "") // more than one message of the link holds
	tm.addTask("t1", "touch it.bad", fmt.Sprintf("rm it.bad; %q task log t1 --gates | grep -c ^line > lines.txt", cruxBinary))
	tm.awaitTask("t1", types.TaskMerged)
	equal(t, tm.git("show", "main:lines.txt"), "200000")
}
