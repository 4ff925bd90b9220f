//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// confinedShell is a team file whose worker is a shell, which runs a task's text. Its gate is left to the caller.
const confinedShell = `
generic_plugins:
  shell: {binary: sh, args: [-i], ready_pattern: '^sh> $'}
agents:
  dev: {plugin: shell, worktree: true, sandbox: true, env: {PS1: "sh> "}}
`

func TestAConfinedTaskSaysWhichPathItsGateNeeds(t *testing.T) {
	t.Parallel()
	const work = "worktrees: {setup: 'touch ~/setup || true', teardown: 'touch ~/teardown; echo port $CRUX_PORT'}\ngates: ['echo x >~/.tool/cache']\n"
	tm := newTasks(t, confinedShell+work)
	tm.shell("mkdir ~/.tool")
	tm.write(tm.path(".git/hooks/pre-commit"), "#!/bin/sh\ntouch ~/hook\necho $CRUX_CONFINED >hooked\ngit add hooked\n")
	refusal := fmt.Sprintf("kept it from writing %s/.tool/cache. If it needs that, add the path or the tool's own folder to sandbox.writable", tm.home)
	tm.mustFail(1, refusal, "doctor", "--live")
	tm.crux("up", "--watch")
	equal(t, tm.agent("dev").Sandbox, true)

	tm.crux("task", "add", "touch ~/agent; echo work >work.txt", "--id", "one")
	stopped := tm.awaitTaskThat("one", "to stop", func(task types.Task) bool { return task.NeedsPerson || task.Status.HasEnded() })
	contains(t, stopped.Detail, refusal)

	tm.configure(confinedShell + work + "sandbox: {writable: [~/.tool]}")
	waiting := tm.awaitTeam("the save", func(team api.Team) bool { return len(team.Pending) > 0 })
	equal(t, waiting.Pending[0], "sandbox.writable changed")
	tm.crux("reload")
	tm.crux("task", "merge", "one")
	tm.awaitTask("one", types.TaskMerged)
	equal(t, tm.shell("cat work.txt hooked ~/.tool/cache"), "work\n1\nx")
	tm.crux("down")
	equal(t, regexp.MustCompile(`port \d{5}\n`).MatchString(tm.crux("task", "log", "one", "--gates")), true)
	tm.shell("cd; test ! -e setup; test ! -e agent; test ! -e hook; test ! -e teardown")
}

func TestAConfinedSetupGetsTheSubmodules(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, confinedShell+"worktrees: {setup: 'git -c protocol.file.allow=always submodule update --init'}\ngates: [cat lib/lib.txt]")
	tm.shell(`git init -q ../lib; git -C ../lib commit -q --allow-empty -m Start; echo library >../lib/lib.txt; git -C ../lib add .
		git -C ../lib commit -qm Add; git -c protocol.file.allow=always submodule -q add "$PWD/../lib"; git commit -qm "Add lib"
		git submodule -q deinit lib`)
	tm.crux("up")
	tm.crux("task", "add", "cat lib/lib.txt >shared.txt", "--id", "one")
	tm.awaitTask("one", types.TaskMerged)
	equal(t, tm.shell("cat shared.txt"), "library")
}

func TestANodeConfinesByItsOwnTeamFile(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "agents: {dev: {plugin: shell, worktree: true, sandbox: true, node: far}}\ngates: ['! touch ~/gate']\nsandbox: {writable: [~/hubs]}")
	tm := inRepository(hub.team)
	node := hub.newNode("far")
	node.env["PS1"] = "sh> "
	node.configure(`generic_plugins: {shell: {binary: sh, args: [-i], ready_pattern: '^sh> $'}}
worktrees: {setup: 'touch ~/setup ~/own/setup || true'}
sandbox: {writable: [~/own]}`)
	tm.crux("up")
	node.join("--allow", "shell")
	tm.crux("task", "add", "touch ~/agent ~/own/agent "+filepath.Join(tm.home, "hubs", "agent")+"; echo work >work.txt", "--id", "one")
	tm.awaitTask("one", types.TaskMerged)
	equal(t, tm.agent("dev").Sandbox, true)
	equal(t, taskTeam{node.team}.shell("cd; test ! -e setup; test ! -e agent; ls own"), "agent\nsetup")
	equal(t, tm.shell("ls ~/hubs"), "")
}
