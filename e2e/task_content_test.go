//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"crux/pkg/types"
)

func (tm taskTeam) awaitWait(id string, cause types.WaitCause) types.Task {
	tm.Helper()
	task := tm.awaitTaskThat(id, "to wait for "+string(cause), func(task types.Task) bool {
		return task.WaitsFor != nil && task.WaitsFor.Cause == cause || task.Status.HasEnded()
	})
	equal(tm, task.Status.HasEnded(), false)
	return task
}

func TestWhatIsMergedIsWhatWasShown(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, oneWorker+"\nmerge: manual")
	tm.shell("git branch crux; git branch crux-tasks/dev/passes $(git commit-tree -p main -m Old main^{tree})")
	tm.crux("up")

	// The agent goes on after its task has passed.
	tm.addTask("passes", "put passes.txt passes")
	equal(t, tm.awaitWait("passes", types.WaitMerge).Branch, "crux-tasks/dev/passes-2")
	tm.ask("dev", tm.job("later", "put committed.txt committed; git add -A; git commit -qm Later; put lying.txt lying"))
	tm.addTask("stops", "hold never")
	tm.awaitHeld("never")
	equal(t, strings.Count(tm.crux("task", "diff", "passes"), "diff --git"), 1)
	tm.crux("task", "merge", "passes")
	equal(t, tm.shell("echo *.txt"), "passes.txt shared.txt")

	// It goes on with one that has stopped, after a person has looked.
	tm.crux("task", "cancel", "stops")
	equal(t, tm.crux("task", "diff", "stops"), "")
	tm.ask("dev", tm.job("again", "put unseen.txt unseen"))
	tm.mustFail(4, "changed since its diff was shown", "task", "merge", "stops")
	contains(t, tm.crux("task", "diff", "stops"), "+unseen")
	tm.crux("task", "merge", "stops")
	equal(t, tm.shell("echo *.txt"), "passes.txt shared.txt unseen.txt")
}

func TestATasksCommitIsAsTheUsersWouldBe(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, `
agents: {dev: {plugin: worker, worktree: true}}
worktrees: {setup: 'mkdir -p node_modules; [ ! -e package.json ] || touch node_modules/left-pad'}
gates: ['[ ! -e package.json ] || [ -e node_modules/left-pad ]']`)
	tm.write(tm.path(".git/hooks/commit-msg"), "#!/bin/sh\ngrep -q '^feat: ' \"$1\" || { echo 'start with a type'; exit 1; }\n")
	tm.shell(`ssh-keygen -q -t ed25519 -N '' -f .git/locked; git config gpg.format ssh; git config user.signingKey "$PWD/.git/key"; git config commit.gpgSign true`)
	tm.crux("up")
	tm.addTask("pad", "put package.json left-pad; echo KEY=1 >prod.env", "true", cruxBinary+" task report done --message 'feat: pad on the left'")

	waiting := tm.awaitWait("pad", types.WaitSigning)
	equal(t, waiting.LeftOut[0], types.LeftOut{Path: "prod.env", Reason: "a secret"})
	tm.shell("mv .git/locked .git/key")
	tm.try("task", "merge", "pad")
	equal(t, tm.awaitTask("pad", types.TaskMerged).Retries, 1)
	prompts := tm.prompts("pad")
	equal(t, len(prompts), 3)
	contains(t, prompts[1], "prod.env (a secret)")
	contains(t, prompts[2], "start with a type")
	contains(t, tm.crux("task", "log", "pad", "--gates"), "start with a type")
	equal(t, tm.git("show", "--name-only", "--format=%s"), "feat: pad on the left\n\npackage.json")
	contains(t, tm.git("cat-file", "commit", "main"), "SSH SIGNATURE")
}

func TestAnAgentCannotCommitToTheBase(t *testing.T) {
	tm := startTasks(t, oneWorker)
	tm.git("switch", "-c", "elsewhere")
	// crux's first look at the base can take the worktree off it before the commit.
	tm.addTask("direct", `put it.bad direct; git add -A; git commit -qm 'Go direct'; direct=$(git rev-parse HEAD)
		until git reflog main | grep -q Fast-forward; do git switch -q main && git merge -q --ff-only $direct || true; done; hold direct`, "mv it.bad direct.txt")
	tm.awaitHeld("direct")
	tm.eventually("a notice", func() bool { return strings.Contains(tm.crux("events"), "crux has moved it back") })
	equal(t, tm.landed(), 0)
	tm.openGate("direct")
	tm.awaitTask("direct", types.TaskMerged)
	equal(t, tm.git("show", "--name-only", "--format=%s", "main"), "Go direct\n\ndirect.txt")
}

func TestATaskThatLeavesANodeTakesAllItsWork(t *testing.T) {
	tm := startTaskNode(t, nodeWorker+"gates: [check]", "")
	tm.addTask("halves", "put first.txt first; git add -A; git commit -qm 'Do half'; put lying.txt lying; hold never")
	tm.far.awaitHeld("never")
	tm.job("halves", "put second.txt second")
	tm.hub.configure(oneWorker)
	tm.crux("reload")
	tm.awaitTask("halves", types.TaskMerged)
	contains(t, tm.prompts("halves")[0], "job:halves")
	equal(t, tm.shell("cat first.txt lying.txt second.txt"), "first\nlying\nsecond")
}
