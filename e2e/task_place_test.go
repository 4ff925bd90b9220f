//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"crux/pkg/types"
)

func TestTaskGoesOnAfterItsWorktreeHasMoved(t *testing.T) {
	t.Parallel()
	const config = "agents: {dev: {plugin: worker, worktree: true}}\ngates: ['cat ../lib/version']"
	tm := newTasks(t, config)
	tm.write(tm.path("../lib/version"), "1\n")
	tm.crux("up")
	tm.addTask("asks", "put half.txt half; echo 'Which colour?'", `put where.txt "$(pwd -P)"`)
	tm.awaitTask("asks", types.TaskNeedsInput)

	// Running agents stay where they are.
	tm.configure(config + "\nworktrees: {root: ~/trees}")
	tm.crux("reload")
	equal(t, tm.shell("cat ../shop-crux/dev/half.txt"), "half")

	tm.crux("down")
	tm.crux("up")
	tm.crux("task", "retry", "asks", "Red.")
	tm.awaitTask("asks", types.TaskMerged)
	contains(t, tm.prompts("asks")[1], "Red.")
	equal(t, tm.shell("cat half.txt where.txt; test ! -e ../shop-crux"), "half\n"+filepath.Join(tm.home, "trees", "dev"))
}

func TestTaskStartsAnewOnceItsWorkIsDeleted(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, "agents: {dev: {plugin: worker, worktree: true}}\ngates: ['true']")
	tm.crux("up")
	tm.addTask("asks", "touch half.txt; echo 'Which colour?'", "put whole.txt whole")
	tm.awaitTask("asks", types.TaskNeedsInput)
	tm.crux("task", "cancel", "asks")
	tm.crux("clean", "--force")
	tm.crux("task", "retry", "asks", "Red.")
	tm.awaitTask("asks", types.TaskMerged)
	contains(t, tm.prompts("asks")[1], "Do job:asks\ncrux adds: the earlier work on this was deleted, so do all of it anew.\nRed.")
}
