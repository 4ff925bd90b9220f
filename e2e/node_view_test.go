//go:build e2e

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// TestNodeViews looks at one team through every view: box is online, and lab has left.
func TestNodeViews(t *testing.T) {
	t.Parallel()
	hub := newHub(t, `agents:
  lead: {plugin: fake}
  far: {plugin: fake, role: dev, node: box}
  lost: {plugin: fake, role: dev, node: lab}`)
	hub.env["PATH"] = pathWithoutAgents(t)
	taken, err := net.Listen("tcp", hub.address)
	must(t, err)
	hub.mustFail(1, "a port that is free", "doctor")
	must(t, taken.Close())
	hub.crux("up")
	contains(t, hub.crux("doctor"), "crux node invite box")
	invited := hub.try("node", "invite", "box")
	contains(t, invited.err, "crux node join TOKEN --allow fake\n")
	hub.shows(`box +invited .* far`, "node", "list")

	box := hub.newNode("box")
	box.write(filepath.Join(box.home, ".config", "crux", "connectors", "parrot.lua"), parrot)
	box.write(box.parrotSettings(), `{"mcpServers": {"<img src=x>": {"command": "true"}}}`)
	box.env["PATH"] = hub.env["PATH"]
	box.run(invited.out, "--allow", "fake,parrot")
	lab := hub.joinNewNode("lab")
	version := box.await(api.NodeOnline).Version
	hub.awaitState("far", types.StateReady)
	equal(t, hub.ask("far", "say hello from box"), "hello from box")
	hub.crux("send", "lost", "ask")
	hub.awaitApproval("lost")
	lab.crash()
	lab.await(api.NodeOffline)

	commandsShowNodes(hub, box, version)
	dashShowsNodes(hub)
	pageShowsNodes(hub, version)

	lab.crux("down")
	lab.env["PATH"] = hub.env["PATH"]
	lab.shows(`warning +node +lab of shop is not running`, "doctor")

	contains(t, hub.try("node", "revoke", "lab").err, "still places lost there")
	equal(t, decode[[]api.Node](hub.team, "node", "list")[1].State, api.NodeUnknown)
}

// pathWithoutAgents keeps doctor and scan from running this machine's own.
func pathWithoutAgents(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"tmux", "sh", "env", "ps", "cat", "sleep"} {
		path, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(dir, name)))
	}
	return dir
}

// shows runs a command, a line of whose output must begin with a pattern.
func (tm *team) shows(pattern string, args ...string) {
	tm.Helper()
	if out := tm.crux(args...); !regexp.MustCompile("(?m)^" + pattern).MatchString(out) {
		tm.Fatalf("no line of crux %q begins with %s:\n%s", args, pattern, out)
	}
}

func commandsShowNodes(hub *hubTeam, box *nodeTeam, version string) {
	hub.shows(`lead +lead +fake +- +ready`, "status")
	hub.shows(`far +dev +fake +box +ready`, "status")
	hub.shows(`box +online +\S+ +`+regexp.QuoteMeta(version)+` +\w+/\w+ +fake,parrot up to standard +far`, "status")
	hub.shows(`lab +offline .* lost`, "node", "list")
	hub.shows(`\S+ +lost .*once node lab is back +.*Proceed`, "approvals")
	hub.shows(`warning +nodes +node lab is offline`, "doctor")
	hub.shows(`ok +nodes +online: box`, "doctor")
	box.shows(`ok +node +box .*is running`, "doctor")
	hub.mustFail(1, "far runs on the node box; `crux attach far` works there", "attach", "far")
	hub.mustFail(1, "lost runs on the node lab", "attach", "lost")
	box.mustFail(1, "runs on the hub", "dash")
	box.newTerminal(false, cruxBinary, "attach", "far").awaitScreen("hello from box")
	box.newTerminal(false, cruxBinary, "attach").awaitScreen("far (dev) ready")

	// far's pane has the same id on its node as lead's has here.
	tiles := hub.newTerminal(false, cruxBinary, "attach", "--tile")
	tiles.awaitScreen(">")
	tiles.pressPrefixed("C-b", "d")
	tiles.awaitScreen("[detached") // the note of the dead pane may follow, and push the top line off the screen
	contains(hub, tiles.run("capture-pane", "-p", "-S", "-"), "not shown: far on box, lost on lab")

	team := hub.toolsOf("lead").call("team", nil)
	contains(hub, team, "- far: role dev, plugin fake, ready, 0 queued, on node box")
	contains(hub, team, `- box: online, crux "`+version+`", agents: far`)
	contains(hub, team, "- lab: offline")
}

func dashShowsNodes(hub *hubTeam) {
	term := hub.newDash(false)
	term.awaitScreen("node box  ○ online")
	term.awaitScreen("node lab  ✗ offline")
	term.step("hello from box", "f", "box", "Enter")
	term.step("far runs on the node box", "o")
}

func pageShowsNodes(hub *hubTeam, version string) {
	p := hub.openWebPage("team")
	shoot := func(name string) {
		if *webShots != "" {
			p.screenshot(filepath.Join(*webShots, name+".png"))
		}
	}
	contains(hub, p.see(`[data-node=box]`, "online"), version)
	contains(hub, p.see(`[data-node=lab]`, "offline"), "lost")
	contains(hub, p.see(".approval", "once node lab is back"), "Proceed?")
	p.see(agentCard("far")+" .facts", "node box")
	p.see(agentCard("far")+" .screen", "hello from box")
	shoot("nodes")
	p.resize(375, 700)
	equal(hub, p.eval(`[...document.querySelectorAll("html, main, .nodes")].some(e => e.scrollWidth > e.clientWidth)`), "false")
	p.eval(`document.querySelector(".nodes").scrollIntoView()`)
	shoot("nodes on a phone")
	p.resize(1280, 800)

	p.allow("status of 409")
	p.visit("connectors?node=lab")
	p.see(".notice.error", "lab")
	shoot("a node out of reach")
	p.fill("[aria-label=Machine]", "box")
	p.click(".split-list a", "Parrot")
	p.see(".recon-list", "<img src=x>")
	equal(hub, p.eval(`location.hash + document.querySelectorAll("main img").length`), "#/connectors?node=box&name=parrot0")
	shoot("a node's recon")
}
