//go:build e2e && agents

package e2e

import (
	"path/filepath"
	"testing"

	"crux/e2e/realagent"
)

// The bridges are ACP agents that have no connector of their own.
func TestACPBridges(t *testing.T) {
	t.Parallel()
	for bridge, k := range map[string]kind{"claude-agent-acp": {prepare: realagent.Claude}, "codex-acp": {prepare: realagent.Codex}} {
		t.Run(bridge, func(t *testing.T) {
			tm := newRealTeam(t, oneFake, k)
			program := filepath.Join(filepath.SplitList(tm.env["PATH"])[0], bridge)
			first := unmarshal[map[string]string](tm.team, tm.crux("ask", "acp", "the password is swordfish\nSAY:noted", "--json", "--", program))
			contains(t, first["reply"], "noted")

			// A second process loads the conversation, and takes two turns.
			chat := tm.start("WRITE:"+filepath.Join(tm.root, "written")+"\nSAY:third\n", cruxBinary,
				"chat", "acp", "--resume", first["session"], "--permission", "readonly", "--", program)
			contains(t, tm.succeeded(chat(), "chat"), "third")
			equal(t, remembers(tm.request("SAY:third"), "swordfish"), true)
			equal(t, remembers(tm.request("SAY:third"), "WRITE:"), true)
			equal(t, tm.exists("written"), false)
		})
	}
}
