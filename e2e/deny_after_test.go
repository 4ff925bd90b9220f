//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"
)

func TestNoWaitEndsAtARequestThatDenyAfterAnswers(t *testing.T) {
	tm := startTasks(t, `
agents:
  night: {plugin: fake, worktree: true, deny_after: 300ms}
  patient: {plugin: fake, deny_after: 1h}
  day: {plugin: fake}`)
	contains(t, tm.ask("night", "ask", "--no-input"), `answer "n"`)
	tm.crux("send", "night", "ask")
	tm.crux("wait", "--idle", "--no-input")

	// The agent changes nothing, so each task does need a person, but only after the denial.
	tm.mustFail(4, "has changed nothing", "task", "add", "ask", "--wait", "--no-input")
	plan := filepath.Join(tm.home, "plan.yaml")
	tm.write(plan, "tasks: [{id: planned, text: ask}]")
	tm.mustFail(4, "has changed nothing", "run", plan)

	// Whoever waits is told of the request, and may still answer it.
	tm.crux("send", "patient", "ask")
	tm.awaitApproval("patient")
	equal(t, tm.agent("patient").NeedsPerson, false)
	tm.mustFail(3, "deny_after", "wait", "--idle", "--no-input", "--timeout", "500ms")
	tm.crux("pause", "patient")
	equal(t, tm.agent("patient").NeedsPerson, true)
	tm.mustFail(4, "needs a person", "send", "day", "ask", "--wait", "--no-input")
}
