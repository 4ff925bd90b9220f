//go:build e2e && agents

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crux/e2e/realagent"
)

// The bridges are ACP agents that have no connector of their own.
func TestACPBridges(t *testing.T) {
	t.Parallel()
	for bridge, k := range map[string]agentKind{"claude-agent-acp": {prepare: realagent.Claude}, "codex-acp": {prepare: realagent.Codex}} {
		t.Run(bridge, func(t *testing.T) {
			tm := newRealTeam(t, oneFake, k)
			program := filepath.Join(filepath.SplitList(tm.env["PATH"])[0], bridge)
			// codex-acp 0.16 comes without the program of its sandbox, which Codex itself brings.
			sandbox, _ := filepath.Glob(filepath.Join(filepath.Dir(program), "../@openai/codex-*/vendor/*/codex-resources"))
			tm.env["PATH"] = strings.Join(append(filepath.SplitList(tm.env["PATH"]), sandbox...), string(filepath.ListSeparator))
			first := unmarshal[map[string]string](tm.team, tm.crux("ask", "acp", "the password is swordfish\nSAY:noted", "--json", "--", program))
			contains(t, first["reply"], "noted")

			// A second process loads the conversation, and takes two turns.
			chat := tm.start("WRITE:"+filepath.Join(tm.root, "written")+"\nSAY:third\n", cruxBinary,
				"chat", "acp", "--resume", first["session"], "--permission", "readonly", "--", program)
			contains(t, tm.mustSucceed(chat(), "chat"), "third")
			equal(t, historyContains(tm.request("SAY:third"), "swordfish"), true)
			equal(t, historyContains(tm.request("SAY:third"), "WRITE:"), true)
			equal(t, tm.exists("written"), false)

			// In a team it has crux's tools, and asks before it goes beyond its tier.
			tm.configure(fmt.Sprintf("agents: {a: {plugin: acp, command: [%q], allow: [git init]}, mate: {plugin: fake}}", program))
			tm.crux("up")
			contains(t, tm.ask("a", "CRUX:team\nBASH:git init allowed 2>&1 | tail -n 1\nSAY:$RESULTS"), "mate")
			equal(t, tm.exists("allowed"), true)
			tm.ask("a", `CRUX:send {"to": "mate", "text": "say hi", "wait": true}`)
			equal(t, tm.message("m3").From, "a")
			// The bridge's sandbox leaves the temporary folder writable, but for the project's .git.
			tm.mustSucceed(tm.start("", "git", "init", "-q", tm.root)(), "git init")
			const risky = "touch .git/made"
			id := tm.crux("send", "a", "BASH:"+risky)
			request := tm.awaitApproval("a")
			contains(t, request.Summary, risky)
			equal(t, tm.exists(".git/made"), false)
			tm.crux("approve", request.ID)
			tm.crux("wait", id)
			equal(t, tm.exists(".git/made"), true)
		})
	}
}
