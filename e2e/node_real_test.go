//go:build e2e && agents

package e2e

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"crux/e2e/mockapi"
)

func TestClaudeOnANodeKeepsItsKeyThere(t *testing.T) {
	t.Parallel()
	model := mockapi.Start()
	t.Cleanup(model.Close)
	hub := newHub(t, "agents: {a: {plugin: claude, node: one, instructions: Work from afar.}}")
	hub.crux("up")
	one := hub.newNode("one")
	claude, err := claudeCode.prepare(one.home, model.URL, one.root)
	must(t, err)
	maps.Copy(one.env, claude.Env)
	one.join("--allow", "claude")
	equal(t, hub.ask("a", "SAY:from afar"), "from afar")
	contains(t, realTeam{one.team, model}.request("SAY:").System, "Work from afar.")

	// Its answer is collected although it has left the team while its node was away.
	late, pane := hub.startTurn("a", "HOLD:away SAY:mean\\nwhile"), hub.agent("a").Pane
	one.crash()
	model.Release("away")
	one.awaitScreen(pane, "  while")
	hub.crux("remove", "a")
	one.run()
	equal(t, hub.crux("wait", late), "mean\nwhile")

	hub.crux("down")
	must(t, filepath.WalkDir(filepath.Dir(hub.root), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(claude.Env["ANTHROPIC_API_KEY"])) {
			t.Errorf("the node's key is in %s", path)
		}
		return err
	}))
}
