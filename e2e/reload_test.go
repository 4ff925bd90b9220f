//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"crux/internal/api"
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
	equal(t, tm.alive(gone.PID), false)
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
	tm.refused(2, "config.yaml:1", "reload")
	tm.refused(2, "config.yaml:1", "up")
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
	equal(t, tm.alive(gone.PID), false)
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
	tm.refused(2, "already has", "add", "extra", "--like", "a")
	equal(t, tm.ask("extra", "env X"), "inherited")
	pid := tm.agent("extra").PID
	tm.killSupervisor()
	tm.crux("up")
	equal(t, tm.agent("extra").PID, pid)

	running, queued := tm.running("extra", "hold gate"), tm.crux("send", "extra", "say passed back")
	tm.crux("remove", "extra")
	equal(t, tm.alive(pid), false)
	equal(t, tm.crux("wait", queued), "passed back")
	equal(t, tm.message(running).Status, types.StatusFailed)
	tm.took("a", "say passed back")
}
