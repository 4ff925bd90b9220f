//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// outage is a way for a node to be away while its agents live on.
type outage func(*machine) (end func())

func killed(m *machine) func() {
	m.crash()
	return func() { m.run() }
}

func cutOff(m *machine) func() {
	m.cut()
	return func() {
		m.drop()
		m.heal()
	}
}

func startWithNode(t *testing.T, config string) (*hubTeam, *machine) {
	t.Helper()
	t.Parallel()
	s := onLoopback(t)
	if !*thorough { // the nodes' other tests have the race detector
		s.program = cruxBinary
	}
	s.configure(config)
	s.up()
	one := s.newMachine("one")
	one.join(one.flags...)
	return s.hubTeam, one
}

func TestDownNamesANodeThatIsAway(t *testing.T) {
	hub, one := startWithNode(t, "agents: {a: {plugin: fake, node: one}, asker: {plugin: fake, node: one}}")
	answered, queued := hub.startTurn("a", "hold turn"), hub.crux("send", "a", "say queued")
	asking, request := hub.crux("send", "asker", "ask"), hub.awaitApproval("asker")
	pane, pid := hub.agent("a").Pane, hub.agent("a").PID
	back := killed(one)
	// The hub does not know yet.
	hub.mustFail(1, "node one is offline", "interrupt", "a")
	one.openGate("turn")
	one.awaitScreen(pane, "released turn")

	stillWaits := func() {
		t.Helper()
		one.await(api.NodeOffline)
		equal(t, hub.awaitApproval("asker").ID, request.ID)
		hub.mustFail(1, "node one is offline", "approve", request.ID)
		hub.shows(`one +offline .*messages 3, requests 1`, "status")
		hub.shows(`Waiting for a node \(1\)`, "report")
		hub.mustFail(1, "is delivered", "retry", answered)
	}
	stillWaits()
	hub.killSupervisor()
	hub.crux("up")
	stillWaits()

	hub.mustFail(1, "node one is offline, and a, asker may still be running there", "down")
	hub.mustFail(1, "a, asker may still be running", "reset", "--yes")
	again := hub.try("down", "--json")
	equal(t, again.status, 1)
	contains(t, again.out, `"stopped":false`)
	contains(t, again.out, `"unreached":[{"node":"one","agents":["a","asker"]}]`)
	hub.shows(`(?s) +\$ crux approve `+request.ID+`.*Waiting for a node \(1\)`, "report")
	hub.crux("up")
	stillWaits()

	back()
	equal(t, hub.crux("wait", answered), "released turn")
	equal(t, hub.crux("wait", queued), "queued")
	hub.mustFail(1, "is done", "retry", answered)
	hub.awaitState("asker", types.StateBlocked)
	hub.crux("approve", request.ID)
	contains(t, hub.crux("wait", asking), `answer "y"`)
	contains(t, hub.crux("report"), "nothing waits")

	// With no supervisor, `crux down` still reaches a node that is back.
	last := hub.startTurn("a", "hold last")
	hub.killSupervisor()
	back = killed(one)
	one.openGate("last")
	one.awaitScreen(pane, "released last")
	back()
	hub.eventually("crux down to reach the node", func() bool { return hub.try("down").status == 0 })
	equal(t, hub.isAlive(pid), false)
	equal(t, hub.crux("down"), "The team was not running.")
	hub.crux("up")
	equal(t, hub.crux("wait", last), "released last")
	one.expectPrompts("a", "hold turn", "say queued", "hold last")

	// A node that has said goodbye runs nothing.
	hub.awaitState("a", types.StateReady)
	one.stop()
	one.await(api.NodeOffline)
	equal(t, hub.crux("down"), "The team has stopped.")
}

func TestAnEditorIsAskedAgainWhenANodeIsBack(t *testing.T) {
	hub, one := startWithNode(t, "agents: {a: {plugin: fake, node: one}}")
	hub.awaitState("a", types.StateReady)
	e := hub.openEditor("a")
	turn := e.begin(e.session(), "ask")
	contains(t, e.question(), "Proceed?")
	back := killed(one)
	equal(t, e.question(), "withdrawn")
	back()
	contains(t, e.question(), "Proceed?")
	e.answers <- "allow"
	contains(t, <-turn, `answer "y"`)
}

func TestWhatAKilledNodeDidIsCollected(t *testing.T) { whatItDidIsCollected(t, killed) }
func TestWhatACutOffNodeDidIsCollected(t *testing.T) { whatItDidIsCollected(t, cutOff) }

// whatItDidIsCollected gives each agent a turn, and another reason for the hub to give that up.
func whatItDidIsCollected(t *testing.T, begin outage) {
	const stay = "agents:\n  cancelled: &far {plugin: fake, node: one, role: dev}\n  halted: *far\n  removed: *far\n  busy: *far\n  forgotten: *far\n  corrected: *far\n"
	hub, one := startWithNode(t, stay+"  dropped: *far\n  moved: *far\n  changed: *far\n")
	ids, before := map[string]string{}, map[string]api.Agent{}
	finish := []string{"cancelled", "removed", "forgotten", "dropped", "moved", "changed", "corrected"}
	for _, name := range append(finish, "halted", "busy") {
		ids[name], before[name] = hub.startTurn(name, "hold "+name), hub.agent(name)
	}
	back := begin(one)
	hub.crux("cancel", ids["cancelled"]) // before the hub knows
	for _, name := range finish {
		one.openGate(name)
		one.awaitScreen(before[name].Pane, "released "+name)
	}
	one.await(api.NodeOffline)
	hub.crux("cancel", ids["halted"])
	hub.crux("cancel", ids["forgotten"])
	correction := hub.crux("send", "corrected", "say instead", "--now")
	contains(t, hub.try("remove", "removed").err, "node one is offline")
	hub.crux("remove", "busy")
	hub.crux("remove", "forgotten")
	hub.configure(stay + "  moved: {plugin: fake}\n  changed: {plugin: fake, node: one, permission: readonly}\n")
	hub.crux("reload")
	equal(t, hub.ask("moved", "say here"), "here")
	hub.killSupervisor()
	hub.crux("up")
	for _, name := range []string{"removed", "busy", "dropped", "moved"} {
		hub.mustFail(1, "is delivered", "retry", ids[name])
	}
	hub.mustFail(1, "node one is offline", "retry", ids["cancelled"])

	back()
	for _, name := range finish {
		hub.awaitStatus(ids[name], types.StatusDone)
		equal(t, hub.message(ids[name]).Reply, "released "+name)
		hub.mustFail(1, "is done", "retry", ids[name])
		if name != "corrected" {
			one.expectPrompts(name, "hold "+name)
		}
	}
	equal(t, hub.crux("wait", correction), "instead")
	one.expectPrompts("corrected", "hold corrected", "say instead")
	hub.mustFail(1, "partly done", "wait", ids["busy"])
	hub.expectPrompts("moved", "say here")
	for _, name := range []string{"removed", "busy", "forgotten", "dropped", "moved", "changed"} {
		hub.eventually(name+" to end", func() bool { return !hub.isAlive(before[name].PID) })
	}

	// A turn that the cancel has stopped can be tried again.
	hub.crux("retry", ids["halted"])
	one.openGate("halted")
	equal(t, hub.crux("wait", ids["halted"]), "released halted")
	one.expectPrompts("halted", "hold halted", "hold halted")
}

func TestWhatAConnectorOnAKilledNodeDidIsCollected(t *testing.T) {
	hub := startHub(t, "agents: {a: {plugin: scripted, node: one}}")
	hub.program = cruxBinary
	one := hub.newNode("one")
	// A pane shows the reply only if no text was streamed.
	script := strings.Replace(fmt.Sprintf(scripted, one.logs), `stream("text"`, `stream("thought"`, 1)
	one.write(filepath.Join(one.root, ".crux", "agents", "scripted.lua"), script)
	one.join("--allow", "scripted")
	id, before := hub.startTurn("a", "hold turn"), hub.agent("a")
	one.crash()
	one.openGate("turn")
	one.awaitScreen(before.Pane, "did hold turn")
	hub.crux("remove", "a")
	one.run()
	equal(t, hub.crux("wait", id), "did hold turn")
	hub.eventually("the host to end", func() bool { return !hub.isAlive(before.PID) })
}

func TestGivingUpOnANodeThatIsAway(t *testing.T) {
	hub, one := startWithNode(t, "agents: {moved: {plugin: fake, node: one}, stays: {plugin: fake, node: one}}")
	given, left := hub.startTurn("moved", "hold never"), hub.startTurn("stays", "hold never")
	killed(one)
	hub.configure("agents: {moved: {plugin: fake}, stays: {plugin: fake, node: one}}")
	hub.crux("reload")
	equal(t, hub.ask("moved", "say here"), "here")
	hub.crux("cancel", given)

	hub.mustFail(1, "crux node revoke one", "retry", given)
	hub.crux("node", "revoke", "one")
	hub.mustFail(1, "revoked", "wait", left)
	hub.crux("retry", given)
	equal(t, hub.crux("down"), "The team has stopped.")
}

func TestATaskOutlastsDownWhileItsNodeIsAway(t *testing.T) {
	tm := startTaskNode(t, nodeWorker+"gates: [check]", "")
	tm.addTask("far", "put far.txt far; hold turn")
	tm.far.awaitHeld("turn")
	tm.node.crash()
	tm.far.openGate("turn")
	tm.mustFail(1, "dev may still be running", "down")
	tm.hub.configure("agents: {other: {plugin: worker, worktree: true}}\ngates: [check]")
	tm.crux("up")
	waiting := tm.awaitTaskThat("far", "to wait for its node", func(task types.Task) bool {
		return task.WaitsFor != nil && task.WaitsFor.Cause == types.WaitNode || task.Status.HasEnded()
	})
	equal(t, waiting.Status, types.TaskWorking)
	tm.node.run()
	tm.awaitTask("far", types.TaskMerged)
	equal(t, len(tm.far.prompts("far")), 1)
}
