//go:build e2e

package e2e

import (
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// Each task is at another step when its node goes away, and its agent is moved to the hub.
func TestTasksFollowAgentsThatLeaveANodeThatIsAway(t *testing.T) {
	const team = `
agents:
  dev: &dev {plugin: worker, worktree: true, node: far}
  asker: *dev
  starter: *dev
gates: [check]`
	tm := startTaskNode(t, team, "worktrees: {setup: 'test $CRUX_TASK != early || hold setup'}")
	add := func(id, to string, onNode, onHub []string) {
		tm.job(id, onHub...)
		tm.addTasks(types.PlannedTask{ID: id, To: to, Text: tm.far.job(id, onNode...)})
	}
	add("cut", "dev", []string{"echo stays >stays.txt; hold turn; echo late >late.txt; git add late.txt; git commit -qm late"}, []string{"put cut.txt hub"})
	add("asked", "asker", []string{"put half.txt half; echo 'Is that all?'"}, []string{"put rest.txt $(cat half.txt)"})
	add("early", "starter", nil, []string{"put early.txt hub"})
	add("queued", "dev", nil, []string{"put queued.txt queued"})
	tm.far.awaitHeld("turn")
	tm.far.awaitHeld("setup")
	tm.awaitTask("asked", types.TaskNeedsInput)
	old := tm.agent("dev")
	tm.node.crash()
	tm.far.openGate("setup")
	tm.hub.configure("agents: {dev: &dev {plugin: worker, worktree: true}, asker: *dev, starter: *dev}\ngates: [check]")
	tm.crux("reload")
	tm.crux("task", "retry", "asked", "Go on with job:asked.")

	equal(t, len(tm.awaitTask("early", types.TaskMerged).LeftOut), 0)
	tm.awaitTask("asked", types.TaskMerged)
	contains(t, types.ListLeftOut(tm.awaitTask("cut", types.TaskMerged).LeftOut, 9, ", "), "node far")
	equal(t, len(tm.prompts("cut")), 1)
	tm.awaitTask("queued", types.TaskMerged)
	equal(t, tm.shell("cat cut.txt rest.txt early.txt"), "hub\nhalf\nhub")

	// The old agent finishes unseen. Its work neither lands nor is lost.
	base := tm.shell("git rev-parse main")
	tm.far.openGate("turn")
	inOldWorktree := func(script string) string { return tm.far.shell(`cd "$PWD-crux/dev"; ` + script) }
	tm.eventually("the late commit", func() bool { return inOldWorktree("git log -1 --format=%s") == "late" })
	tm.node.run()
	tm.node.await(api.NodeOnline)
	tm.eventually("the old agent to end", func() bool { return !tm.isAlive(old.PID) })
	tm.node.stop()
	equal(t, tm.shell("git rev-parse main; git log --all --oneline -- late.txt stays.txt"), base)
	contains(t, tm.far.crux("clean"), "Kept")
	equal(t, inOldWorktree("cat stays.txt late.txt"), "stays\nlate")
	equal(t, len(tm.far.prompts("cut")), 1)
}
