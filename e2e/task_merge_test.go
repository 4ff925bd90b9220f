//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"crux/pkg/types"
)

func TestTaskChangesThatClash(t *testing.T) {
	tm := startTasks(t, "agents: {dev: {plugin: worker, worktree: true, replicas: 2}}\ngates: [check]")
	// Each passes alone, and they fail together.
	tm.addTask("right", "put right starboard; hold right", "test -e left && mv right right.txt")
	tm.awaitHeld("right")
	tm.addTask("left", "put left port")
	tm.awaitTask("left", types.TaskMerged)
	tm.openGate("right")
	tm.awaitTask("right", types.TaskMerged)
	contains(t, tm.prompts("right")[1], "left and right do not go together")
	equal(t, tm.shell("cat left right.txt"), "port\nstarboard")

	// The agent overlooks the conflict once, and never runs git.
	tm.addTask("ours", "put shared.txt ours; hold ours", "true", `put shared.txt "$(grep -x ours shared.txt) and $(grep -x theirs shared.txt)"`)
	tm.awaitHeld("ours")
	tm.addTask("theirs", "put shared.txt theirs")
	tm.awaitTask("theirs", types.TaskMerged)
	tm.openGate("ours")
	tm.awaitTask("ours", types.TaskMerged)
	contains(t, tm.prompts("ours")[1], "shared.txt")
	contains(t, tm.prompts("ours")[2], "shared.txt")
	equal(t, tm.shell("cat shared.txt; git status --porcelain"), "ours and theirs")
	equal(t, tm.landed(), 4)
}

func TestTaskMergeBesideAPerson(t *testing.T) {
	tm := startTasks(t, "agents: {dev: {plugin: worker, worktree: true}}")
	tm.shell("git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main")
	awaitReason := func(id, part string) {
		t.Helper()
		task := tm.awaitTaskThat(id, "to wait for "+part, func(task types.Task) bool { return strings.Contains(task.Detail, part) || task.Status.HasEnded() })
		equal(t, task.Status, types.TaskPassed)
	}

	// With no gate and no reviewer, a person merges.
	tm.addTask("edit", "put shared.txt edited")
	tm.addTask("create", "put new.txt created")
	tm.awaitTask("edit", types.TaskPassed)
	tm.awaitTask("create", types.TaskPassed)
	equal(t, tm.landed(), 0)
	contains(t, tm.crux("task", "diff", "edit"), "+edited")

	tm.shell("put shared.txt mine; put new.txt untracked; put aside.txt staged; git add aside.txt")
	tm.try("task", "merge", "edit")
	awaitReason("edit", "shared.txt")
	equal(t, tm.shell("cat shared.txt"), "mine")
	equal(t, tm.landed(), 0)
	tm.shell("cp shared.txt mine.txt; git restore shared.txt")
	tm.awaitTask("edit", types.TaskMerged)
	equal(t, tm.shell("cat shared.txt; git status --porcelain"), "edited\nA  aside.txt\n?? mine.txt\n?? new.txt")

	// The base moves while the merge waits.
	tm.try("task", "merge", "create")
	awaitReason("create", "new.txt")
	tm.shell("git commit -m Aside; mv new.txt kept.txt")
	tm.awaitTask("create", types.TaskMerged)
	equal(t, tm.git("show", "main:aside.txt", "main:new.txt"), "staged\ncreated")

	// The base stays the branch of `crux up`.
	tm.git("switch", "-c", "elsewhere")
	tm.addTask("away", "put away.txt away")
	tm.awaitTask("away", types.TaskPassed)
	tm.shell(`git switch crux/dev/away; put touched.txt mine; git add touched.txt; git commit -m Touch; git switch elsewhere`)
	contains(t, tm.crux("task", "diff", "away"), "+mine")
	tm.crux("task", "merge", "away")
	tm.awaitTask("away", types.TaskMerged)
	equal(t, tm.git("diff", "--name-only", "elsewhere", "main"), "away.txt\ntouched.txt")
	equal(t, tm.shell("git stash list; git -C ../remote rev-list --count main"), "1")
}
