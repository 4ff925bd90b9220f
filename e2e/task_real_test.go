//go:build e2e && agents

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/e2e/mockapi"
	"crux/pkg/types"
)

func TestClaudeTakesTasks(t *testing.T) {
	withModel := newRealTeam(t, "agents: {dev: {plugin: claude, worktree: true}}\ngates: [check]", claudeCode)
	tm := inRepository(withModel.team)
	tm.crux("up")
	const done = `CRUX:report_task {"status": "done", "note": "All written.", "commit_message": "Write a file"}`
	dir := tm.path("../shop-crux/dev")
	tm.addTasks(
		types.PlannedTask{ID: "first", To: "dev", Text: "WRITE:" + filepath.Join(dir, "first.txt") + "\n" + done},
		types.PlannedTask{ID: "second", To: "dev", Text: "WRITE:" + filepath.Join(dir, "second.txt") + "\n" +
			`CRUX:report_task {"status": "needs_input", "note": "Name the licence."}`},
	)
	equal(t, tm.awaitTask("first", types.TaskMerged).Summary, "All written.")
	contains(t, tm.awaitTask("second", types.TaskNeedsInput).Detail, "Name the licence.")
	equal(t, historyContains(withModel.request("second.txt"), "first.txt"), false)
	tm.crux("task", "retry", "second", "MIT.\n"+done)
	tm.awaitTask("second", types.TaskMerged)
	for _, name := range []string{"first.txt", "second.txt"} {
		content, err := os.ReadFile(tm.path(name))
		must(t, err)
		equal(t, string(content), mockapi.Written)
	}
	equal(t, tm.git("diff", "--name-only", "main~2", "main"), "first.txt\nsecond.txt")
	equal(t, tm.git("log", "-1", "--format=%s"), "Write a file")
	equal(t, strings.Contains(tm.states("dev"), "blocked"), false)
}
