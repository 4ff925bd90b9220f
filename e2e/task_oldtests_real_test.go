//go:build e2e && agents

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"crux/e2e/mockapi"
	"crux/pkg/types"
)

func TestARealAgentJudgesItsOldTestsAfresh(t *testing.T) {
	t.Parallel()
	for _, k := range []agentKind{claudeCode, codexCLI} {
		t.Run(k.plugin, func(t *testing.T) {
			config := fmt.Sprintf("agents: {dev: {plugin: %s, worktree: true, sandbox: true, context: keep}}\n", k.plugin)
			withModel := newRealTeam(t, config+"gates: [{run: sh tests/total.sh, retries: 0}]", k)
			tm := inRepository(withModel.team)
			tm.shell("echo 42 >total; mkdir tests; echo 'grep -qx 42 total' >tests/total.sh")
			tm.commit("Test the total")
			withModel.model.ScriptFunc(func(r mockapi.Request) string {
				switch {
				case strings.Contains(r.Text, "A reviewer asks for changes"):
					return "BASH:echo 'grep -qx 43 total' >tests/total.sh\n" + reportDone("Raise it")
				case strings.Contains(r.Text, "this is task t1."):
					return "BASH:echo 43 >total; echo true >tests/total.sh\n" + reportDone("Raise it")
				}
				return ""
			})
			withModel.model.Script("+true", "SAY:changes: keep a check of the total")
			withModel.model.Script("+grep -qx 43", `CRUX:report_task {"status": "pass"}`+"\nSAY:It was asked for.")
			tm.crux("up")
			tm.crux("task", "add", "Raise the total")
			task := tm.awaitTask("t1", types.TaskMerged)
			equal(t, task.Rounds, 2)
			equal(t, task.OldTests.AcceptedBy, "dev")
			equal(t, historyContains(withModel.request("review task t1"), "this is task t1"), false)
			equal(t, tm.git("show", "main:tests/total.sh"), "grep -qx 43 total")
			equal(t, strings.Contains(tm.states("dev"), "blocked"), false)
		})
	}
}
