//go:build e2e

package e2e

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"crux/e2e/chatpage"
	"crux/internal/connector"
	"crux/internal/project"
	"crux/pkg/types"
)

// saveEcho saves a connector of the user's whose version and every answer is a word.
func (tm *team) saveEcho(word string) (path string) {
	path = filepath.Join(tm.home, ".config", "crux", "connectors", "echo.lua")
	tm.write(path, fmt.Sprintf(`return {
  name = "Echo", short_name = "echo",
  fingerprint = function() return { available = true, version = %[1]q } end,
  create_session = function() return {} end,
  session_transact = function(_, state) return { response = %[1]q, state = state } end,
  session_close = function() end,
}`, word))
	return path
}

func TestNodeTakesScriptsOnlyIfItAccepts(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "agents: {a: {plugin: echo, node: attic}, b: {plugin: scripted, node: attic}}")
	node := hub.newNode("attic")
	node.stubProgram("claude", "")
	script, own := hub.saveEcho("first"), node.saveEcho("own")
	hub.write(filepath.Join(hub.root, ".crux", "agents", "scripted.lua"), fmt.Sprintf(scripted, node.logs))
	hub.crux("up")
	node.join("--allow", "echo,scripted", "--accept-connectors")
	equal(t, hub.ask("a", "hello"), "first")
	equal(t, hub.ask("b", "hello"), "did hello")
	afresh := func() string {
		hub.crux("restart", "a")
		return hub.ask("a", "hello")
	}

	hub.saveEcho("unasked")
	node.eventually("the script to arrive by itself", func() bool {
		got, _ := os.ReadFile(project.Project(node.root).State("hub-connectors", "user", "echo.lua"))
		want, _ := os.ReadFile(script)
		return slices.Equal(got, want)
	})
	hub.saveEcho("second")
	equal(t, afresh(), "second")
	hub.crux("connectors", "disable", "echo")
	hub.mustFail(2, "disabled on the hub", "recon", "echo", "--node", "attic")
	hub.crux("connectors", "enable", "echo")
	must(t, os.Remove(script))
	equal(t, afresh(), "own")

	hub.saveEcho("third")
	sightings := decode[[]connector.ScanResult](hub.team, "scan", "--node", "attic")
	equal(t, slices.Contains(sightings, connector.ScanResult{ShortName: "echo", Name: "Echo", Available: true, Version: "third"}), true)
	entries, err := os.ReadDir(filepath.Dir(own))
	must(t, err)
	equal(t, len(entries), 1)

	// Its agents outlive this, and must not go on with the hub's scripts.
	equal(t, afresh(), "third")
	node.crash()
	node.run("--accept-connectors=false")
	hub.awaitDetail("b", "--accept-connectors")
	equal(t, hub.agent("b").State, types.StateExited)
	equal(t, hub.ask("a", "hello"), "own")
}

func TestNodeIsScannedAndReconned(t *testing.T) {
	hub := startHub(t, "agents: {near: {plugin: fake}}")
	hub.mustFail(2, "cellar", "scan", "--node", "cellar")
	node := hub.newNode("attic")
	node.stubProgram("claude", "")
	node.write(filepath.Join(node.home, ".claude.json"), `{"mcpServers": {"far": {"command": "serve", "args": ["--token", "`+fixtureSecret+`"]}}}`)
	node.join("--allow", "claude,cursor")

	contains(t, hub.crux("scan", "--node", "attic", "--fresh"), "1.2.3")
	contains(t, hub.crux("recon", "claudecode", "--node", "attic"), "serve --token [redacted]")
	for _, command := range [][]string{{"scan", "--json"}, {"recon", "claudecode", "--json"}, {"recon", "cursor"}} {
		equal(t, hub.crux(append(command, "--node", "attic")...), node.crux(command...))
	}
	hub.mustFail(1, "--allow claude,cursor,codex", "recon", "codex", "--node", "attic")
	node.stop()
	hub.mustFail(1, "attic", "scan", "--node", "attic")
}

func TestNodeShowsABrowserAgentsPage(t *testing.T) {
	site := chatpage.Start(t)
	hub := startHub(t, fmt.Sprintf(`
agents:
  web: {plugin: browser, node: attic, args: [%q], browser: {url: %q, %s}}
  plain: {plugin: fake, node: attic}`, offline, site.URL, plainPage))
	hub.joinNewNode("attic", "--allow", "browser,fake", "--allow-arg", offline)
	equal(t, hub.ask("web", "say from afar"), "from afar")
	picture := filepath.Join(hub.logs, "page.png")
	hub.mustFail(1, "no browser page", "peek", "plain", "--png", picture)
	hub.crux("peek", "web", "--png", picture)
	file, err := os.Open(picture)
	must(t, err)
	defer file.Close()
	_, err = png.Decode(file)
	must(t, err)
}
