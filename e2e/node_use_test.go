//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

func TestAgentOnANodeIsLikeAnyOther(t *testing.T) {
	hub := startHub(t, "agents: {a: {plugin: fake, node: one}, here: {plugin: fake}}")
	one := hub.newNode("one")
	one.env["PATH"] = filepath.Dir(cruxBinary) + ":" + one.env["PATH"]
	one.join()

	for verb, answer := range map[string]string{"approve": `answer "y"`, "deny": `answer "n"`} {
		id := hub.crux("send", "a", "ask")
		request := hub.awaitApproval("a")
		contains(t, hub.crux("peek", "a"), "Proceed? [y/n]")
		hub.crux(verb, request.ID)
		contains(t, hub.crux("wait", id), answer)
		hub.mustFail(1, request.ID, verb, request.ID)
	}

	interrupted := hub.startTurn("a", "hold never")
	hub.crux("interrupt", "a")
	hub.awaitDetail("a", "crux resume")
	hub.crux("resume", "a")
	hub.awaitStatus(interrupted, types.StatusCancelled)
	hub.crux("cancel", hub.startTurn("a", "hold never"))
	equal(t, hub.ask("a", "say calm"), "calm")

	cut, pid := hub.startTurn("a", "hold never"), hub.agent("a").PID
	hub.crux("restart", "a")
	hub.mustFail(1, "restart", "wait", cut)
	equal(t, hub.ask("a", "say anew"), "anew")
	equal(t, hub.isAlive(pid), false)
	hub.mustFail(1, "during this message", "send", "a", "exit 1", "--wait")

	equal(t, hub.ask("a", "run crux send here 'say by shell' --wait"), "by shell")
	contains(t, hub.ask("a", "run crux restart here"), "exit status")
	tools := one.toolsWith(hub.ask("a", "env CRUX_TOKEN"))
	turn := hub.startTurn("a", "hold turn")
	contains(t, tools.call("send", arguments{"to": "here", "text": "say by tool", "wait": true}), "by tool")
	contains(t, tools.call("team", nil), "here")
	messages := hub.messages()
	last := messages[len(messages)-1]
	equal(t, last.From+" "+last.Thread, "a "+turn)
	hub.expectPrompts("here", "say by shell", "say by tool")
}

func TestAgentMovesBetweenMachines(t *testing.T) {
	hub := startHub(t, "agents: {a: {plugin: fake, node: one}, stays: {plugin: fake, node: one}}")
	one, two := hub.joinNewNode("one"), hub.joinNewNode("two")
	stays := hub.awaitState("stays", types.StateReady).PID
	for _, place := range []string{"node: two", "role: local", "node: one"} {
		running, queued, pid := hub.startTurn("a", "hold never"), hub.crux("send", "a", "say "+place), hub.agent("a").PID
		hub.configure("agents: {a: {plugin: fake, " + place + "}, stays: {plugin: fake, node: one}}")
		hub.crux("reload")
		equal(t, hub.crux("wait", queued), place)
		equal(t, hub.message(running).Status, types.StatusFailed)
		hub.eventually("the old process to end", func() bool { return !hub.isAlive(pid) })
	}
	one.expectPrompts("a", "hold never", "say node: one")
	two.expectPrompts("a", "say node: two", "hold never")
	hub.expectPrompts("a", "say role: local", "hold never")
	equal(t, hub.agent("stays").PID, stays)
}

func TestHubGoesDownAndNodeStops(t *testing.T) {
	hub := startHub(t, "agents: {a: {plugin: fake, node: one}}")
	one := hub.joinNewNode("one")
	running, queued, pid := hub.startTurn("a", "hold never"), hub.crux("send", "a", "say queued"), hub.agent("a").PID
	hub.crux("down")
	equal(t, hub.isAlive(pid), false)
	hub.crux("up")
	equal(t, hub.crux("wait", queued), "queued")
	hub.mustFail(1, "stopped by crux down", "wait", running)

	running, queued, pid = hub.startTurn("a", "hold never"), hub.crux("send", "a", "say later"), hub.agent("a").PID
	one.crux("down")
	equal(t, one.awaitExit(), 0)
	equal(t, hub.isAlive(pid), false)
	one.await(api.NodeOffline)
	hub.awaitStatus(running, types.StatusFailed)
	hub.mustFail(1, "node one is offline", "restart", "a")
	hub.mustFail(1, "node one is offline", "interrupt", "a")
	one.mustFail(1, "crux node join", "status")
	one.run()
	equal(t, hub.crux("wait", queued), "later")
	one.expectPrompts("a", "hold never", "say queued", "hold never", "say later")
}
