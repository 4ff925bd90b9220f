//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

func TestReloadRestartsOnlyWhatChanged(t *testing.T) {
	tm := startTeam(t, "agents: {same: {plugin: fake}, changed: {plugin: fake}, gone: {plugin: fake, role: same}}")
	same, changed, gone := tm.agent("same"), tm.agent("changed"), tm.agent("gone")
	tm.crux("pause", "gone")
	orphaned := tm.crux("send", "gone", "say inherited")
	tm.configure("agents: {same: {plugin: fake, turn_timeout: 1h}, changed: {plugin: fake, env: {X: new}}, added: {plugin: fake}}")
	status := tm.awaitTeam("pending changes", func(status api.Team) bool { return len(status.Pending) == 4 })
	equal(t, status.Agents[1].PID, changed.PID)
	contains(t, tm.crux("status"), "agent added added")

	tm.crux("reload")
	equal(t, tm.ask("changed", "env X"), "new")
	equal(t, tm.ask("added", "say hello"), "hello")
	equal(t, tm.crux("wait", orphaned), "inherited")
	equal(t, tm.agent("same").PID, same.PID)
	equal(t, tm.isAlive(gone.PID), false)
	equal(t, len(tm.status().Pending), 0)
}

func TestBrokenFileDisturbsNothing(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	tm.crux("up", "--watch")
	pid := tm.agent("a").PID
	tm.configure("agents: {a: {plugn: fake}}")
	tm.awaitTeam("the problem", func(status api.Team) bool {
		return strings.Contains(strings.Join(status.Problems, ""), "config.yaml:1")
	})
	tm.mustFail(2, "config.yaml:1", "reload")
	tm.mustFail(2, "config.yaml:1", "up")
	equal(t, tm.ask("a", "say fine"), "fine")

	tm.configure("agents: {a: {plugin: fake}, b: {plugin: fake}}")
	tm.awaitState("b", types.StateReady)
	equal(t, tm.agent("a").PID, pid)
	equal(t, len(tm.status().Problems), 0)
}

func TestTeamChangedWhileNoSupervisorRan(t *testing.T) {
	tm := startTeam(t, "agents: {changed: {plugin: fake}, gone: {plugin: fake}}")
	gone := tm.agent("gone")
	tm.killSupervisor()
	tm.configure("agents: {changed: {plugin: fake, env: {X: new}}}")
	contains(t, tm.crux("up"), "agent gone removed")
	equal(t, tm.agent("gone").PID, gone.PID)
	tm.crux("reload")
	equal(t, tm.ask("changed", "env X"), "new")
	equal(t, tm.isAlive(gone.PID), false)
}

func TestEmptyTeamGrowsAndShrinks(t *testing.T) {
	tm := startTeam(t, "agents:\n")
	contains(t, tm.crux("status", "--json"), `"agents":[]`)
	for _, name := range []string{"a", "b"} {
		tm.configure("agents: {" + name + ": {plugin: fake}}")
		tm.crux("reload")
		equal(t, tm.ask(name, "say here"), "here")
	}
	tm.crux("remove", "b")
	equal(t, len(tm.status().Agents), 0)
}

func TestAddAndRemove(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, role: worker, env: {X: inherited}}}")
	tm.crux("add", "extra", "--like", "a")
	tm.mustFail(2, "already has", "add", "extra", "--like", "a")
	equal(t, tm.ask("extra", "env X"), "inherited")
	pid := tm.agent("extra").PID
	tm.killSupervisor()
	tm.crux("up")
	equal(t, tm.agent("extra").PID, pid)

	running, queued := tm.startTurn("extra", "hold gate"), tm.crux("send", "extra", "say passed back")
	tm.crux("remove", "extra")
	equal(t, tm.isAlive(pid), false)
	equal(t, tm.crux("wait", queued), "passed back")
	equal(t, tm.message(running).Status, types.StatusFailed)
	tm.expectPrompts("a", "say passed back")
}

// applied is what the next supervisor would go on with.
func (tm *team) applied() string { return tm.readFile(project.Project(tm.root).State("applied.json")) }

func agentNames(status api.Team) (names string) {
	for _, agent := range status.Agents {
		names += agent.Name + " "
	}
	return strings.TrimSpace(names)
}

func TestAReloadThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, "agents: {changed: {plugin: fake}, gone: {plugin: fake}}")
	tm.crux("up", "--watch")
	p := project.Project(tm.root)
	tm.write(p.State("agents", project.Key("newer"), "journal"), `{"Version": 99}`)
	tm.write(filepath.Join(tm.home, "outside", "file"), "")
	snapshot := func() string {
		status := tm.status()
		return fmt.Sprint(status.Project, agentNames(status), status.Agents[0].PID, tm.applied(),
			tm.shell(`git worktree list --porcelain; ls ..`))
	}
	before := snapshot()

	const start = "project: {name: other}\nagents: {changed: {plugin: fake, env: {X: new}}, dev: {plugin: fake, worktree: true}, "
	for why, rest := range map[string]string{
		"outside the repository": "far: {plugin: fake, worktree: true, workdir: " + filepath.Join(tm.home, "outside") + "}}",
		"by a newer crux":        "newer: {plugin: fake}}",
		"hub has changed":        "far: {plugin: fake, node: one}}\nhub: {listen: '" + freeAddress(t) + "'}",
	} {
		tm.configure(start + rest)
		tm.awaitTeam("the save to be refused", func(status api.Team) bool {
			return strings.Contains(strings.Join(status.Problems, ""), why) || status.Project == "other"
		})
		equal(t, snapshot(), before)
		contains(t, tm.try("reload").err, why)
		equal(t, snapshot(), before)
	}

	// The last step that can fail is the storing of the file.
	stored := p.State("applied.json")
	tm.shell(`mv "$1" "$1.away"; mkdir "$1"`, stored)
	tm.configure(start + "}")
	tm.awaitTeam("the save to be refused", func(status api.Team) bool {
		return strings.Contains(strings.Join(status.Problems, ""), "store the applied team file")
	})
	tm.mustFail(1, "store the applied team file", "reload")
	tm.configure("agents: [")
	tm.shell(`rmdir "$1"; mv "$1.away" "$1"`, stored)
	equal(t, snapshot(), before)

	tm.mustFail(1, "by a newer crux", "add", "newer", "--like", "gone")
	tm.killSupervisor()
	tm.crux("up")
	equal(t, snapshot(), before)
}

func TestTheTeamGoesOnWhileAReloadWaitsForGit(t *testing.T) {
	t.Parallel()
	const first = "agents: {a: {plugin: fake}"
	tm := newTasks(t, first+"}")
	git := tm.shell("command -v git")
	tm.write(filepath.Join(tm.home, "task-bin", "git"), fmt.Sprintf(`#!/bin/sh
case "$*" in *'worktree add'*) hold "$(echo "$*" | grep -o 'dev[0-9]')";; esac
exec %q "$@"`, git))
	tm.crux("up")
	reload := func(agents ...string) func() result {
		config := first
		for _, name := range agents {
			config += ", " + name + ": {plugin: fake, worktree: true}"
		}
		tm.configure(config + "}")
		return tm.start("", cruxBinary, "reload")
	}

	// Two at once apply one after the other.
	earlier := reload("dev1")
	tm.awaitHeld("dev1")
	later := reload("dev2")
	equal(t, tm.ask("a", "say meanwhile"), "meanwhile")
	equal(t, agentNames(tm.status()), "a")
	tm.openGate("dev1")
	tm.openGate("dev2")
	contains(t, tm.mustSucceed(earlier(), "reload"), "agent dev1 added")
	contains(t, tm.mustSucceed(later(), "reload"), "agent dev1 removed; agent dev2 added")
	equal(t, agentNames(tm.status()), "a dev2")

	// Neither a kill nor `crux down` leaves a part of one.
	killed := reload("dev3")
	tm.awaitHeld("dev3")
	tm.killSupervisor()
	killed()
	contains(t, tm.crux("up"), "team file changed, run `crux reload` to apply: agent dev3 added")
	equal(t, agentNames(tm.status()), "a dev2")
	stopped := reload("dev4")
	held := tm.awaitHeld("dev4")
	tm.crux("down")
	equal(t, stopped().status, 1)
	equal(t, tm.isAlive(held), false)
	_, err := os.Stat(project.Project(tm.root).State("applied.json"))
	equal(t, os.IsNotExist(err), true)
}
