//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

const nodeWorker = "agents:\n  dev: {plugin: worker, worktree: true, node: far}\n"

// taskNode is a hub with a repository, and the node far, whose folder is none.
type taskNode struct {
	taskTeam
	hub  *hubTeam
	node *nodeTeam
	// far has the jobs, prompts and gates of the node's agents.
	far taskTeam
}

func startTaskNode(t *testing.T, config, nodeConfig string) taskNode {
	t.Helper()
	t.Parallel()
	hub := newHub(t, config)
	tm := taskNode{taskTeam: inRepository(hub.team), hub: hub, node: hub.newNode("far")}
	tm.far = withWorkers(tm.node.team)
	tm.far.configure(nodeConfig)
	// So the hub's audit misses nothing that was put on the node.
	must(t, os.Symlink(filepath.Join(tm.logs, "work"), filepath.Join(tm.far.logs, "work")))
	tm.crux("up")
	tm.node.join("--allow", "worker")
	return tm
}

func (tm taskNode) addTask(id string, turns ...string) {
	tm.Helper()
	tm.addTasks(types.PlannedTask{ID: id, To: "dev", Text: tm.far.job(id, turns...)})
}

func TestNodeTasksAreCheckedAndMergedOnTheHub(t *testing.T) {
	tm := startTaskNode(t, nodeWorker+`  critic: {plugin: worker}
worktrees: {setup: 'echo hub >.env'}
gates: ['grep -x hub .env && check']
review: critic`, "worktrees: {copy: [key], setup: 'echo node >.env'}")
	tm.far.write(tm.far.path("key"), "secret\n")

	// A gate, a review and a conflict go back in turn.
	tm.reviews("long", "echo 'Say more.'; echo changes", "echo pass")
	tm.addTask("long",
		`put a.bad "$(cat .env shared.txt | xargs)"; test -e key && git add -A && git commit -qm mine; hold long`,
		"mv a.bad a.txt",
		"echo ours >shared.txt",
		`put shared.txt "$(grep -x ours shared.txt) and $(grep -x theirs shared.txt)"`)
	tm.far.awaitHeld("long")
	contains(t, tm.crux("task", "diff", "long"), "+node original")
	tm.shell("put shared.txt theirs; git commit -qam theirs")
	tm.far.openGate("long")
	tm.awaitTask("long", types.TaskMerged)
	prompts := tm.far.prompts("long")
	equal(t, len(prompts), 4)
	contains(t, prompts[1], "a.bad is broken")
	contains(t, prompts[2], "Say more.")
	contains(t, prompts[3], "conflict markers in shared.txt")
	contains(t, tm.readLog("long.review")[0], "+node original")
	equal(t, tm.shell("cat a.txt shared.txt; git status --porcelain; git log --all --oneline -- key"), "node original\nours and theirs")

	// What a cancelled task has left is there for its retry, and so is a person's commit.
	tm.addTask("paused", "put half.txt half; hold paused", "put answer.txt $(cat hint.txt); echo 'Is that all?'")
	tm.far.awaitHeld("paused")
	tm.crux("task", "cancel", "paused")
	tm.far.openGate("paused")
	tm.addTask("between", "put between.txt between")
	tm.awaitTask("between", types.TaskMerged)
	const commit = `git switch -q crux/dev/paused; put "$1.txt" "$1"; git add .; git commit -qm "$1"; git switch -q main`
	tm.shell(commit, "hint")
	tm.crux("task", "retry", "paused")
	tm.awaitTask("paused", types.TaskNeedsInput)
	tm.shell(commit, "last")
	tm.crux("task", "merge", "paused")
	tm.awaitTask("paused", types.TaskMerged)
	equal(t, tm.shell("cat half.txt answer.txt last.txt"), "half\nhint\nlast")

	contains(t, tm.far.crux("clean"), "its agent is running")
	contains(t, tm.crux("clean"), "Removed the branch crux/dev/long")
	contains(t, tm.crux("task", "diff", "long"), "+ours and theirs")
	tm.node.stop()
	tm.crux("down")
	for _, side := range []taskTeam{tm.taskTeam, tm.far} {
		if out := side.crux("clean"); strings.Contains(out, "Kept") {
			t.Errorf("crux clean said:\n%s", out)
		}
		equal(t, side.shell(`test ! -e "$PWD-crux" || ls -A "$PWD-crux"`), "")
	}
}

func TestNodeSetupThatFailsKeepsItsSecrets(t *testing.T) {
	const secret = "hunter2-hunter2-hunter2"
	tm := startTaskNode(t, nodeWorker+"gates: [check]", `worktrees: {setup: 'echo "no access with $DEPLOY_TOKEN"; test -e "$CRUX_ROOT/mended"'}`)
	tm.node.stop()
	tm.far.env["DEPLOY_TOKEN"] = secret
	tm.node.run()
	tm.addTask("first", "put first.txt first")
	detail := tm.awaitTask("first", types.TaskFailed).Detail
	contains(t, detail, "on its node: worktrees.setup failed")
	equal(t, strings.Contains(detail, secret), false)
	tm.far.write(tm.far.path("mended"), "")
	tm.crux("task", "retry", "first")
	tm.awaitTask("first", types.TaskMerged)
}

func TestNodeTaskOutlastsKills(t *testing.T) {
	tm := startTaskNode(t, nodeWorker+"gates: ['hold gate; check']", "worktrees: {setup: hold setup}")
	tm.addTask("tough", "put tough.txt tough; hold turn")

	// The node dies in the set-up, which the next one ends and runs again.
	setup := tm.far.awaitHeld("setup")
	tm.node.crash()
	waiting := tm.awaitTaskThat("tough", "to wait for its node", func(task types.Task) bool {
		return strings.Contains(task.Detail, "node far is offline") || task.Status.HasEnded()
	})
	equal(t, waiting.Status, types.TaskWorking)
	equal(t, waiting.NeedsPerson, false)
	equal(t, tm.crux("task", "diff", "tough"), "")
	tm.node.run()
	tm.eventually("a second set-up", func() bool { return len(tm.far.holders("setup")) == 2 })
	equal(t, tm.isAlive(setup), false)
	tm.far.openGate("setup")

	// It dies in the turn, and the hub in the gate.
	tm.far.awaitHeld("turn")
	tm.node.crash()
	tm.far.openGate("turn")
	tm.node.run()
	tm.awaitHeld("gate")
	tm.killSupervisor()
	tm.openGate("gate")
	tm.crux("up")
	tm.awaitTask("tough", types.TaskMerged)
	equal(t, len(tm.far.prompts("tough")), 1)
	equal(t, tm.landed(), 1)
}

func TestAReviewerOnANodeSeesTheCommit(t *testing.T) {
	tm := startTaskNode(t, `
agents: {dev: {plugin: worker, worktree: true}, critic: {plugin: worker, worktree: true, node: far}}
review: critic`, "")
	tm.far.reviews("seen", "grep -qx hub seen.txt && echo pass")
	tm.taskTeam.addTask("seen", "put seen.txt hub")
	tm.awaitTask("seen", types.TaskMerged)
	equal(t, len(tm.far.readLog("seen.review")), 1)
	tm.far.reviews("where", "basename $(pwd -P)")
	equal(t, strings.TrimSpace(tm.ask("critic", "Do job:where")), "critic")
}

// A node's own repository is in its state, and its worktrees link to that.
func TestNodeTaskOutlastsTheMoveOfItsState(t *testing.T) {
	tm := startTaskNode(t, nodeWorker+"gates: [check]", "")
	tm.addTask("first", "put half.txt half; echo 'Is that all?'", "git status --short >/dev/null && put rest.txt rest")
	tm.awaitTask("first", types.TaskNeedsInput)
	tm.node.stop()
	tm.far.git("init")
	tm.node.run()
	tm.node.await(api.NodeOnline)
	equal(t, tm.far.has(".crux/state"), false)
	tm.crux("task", "retry", "first", "Go on with job:first.")
	tm.awaitTask("first", types.TaskMerged)
	equal(t, tm.shell("cat half.txt rest.txt"), "half\nrest")
}
