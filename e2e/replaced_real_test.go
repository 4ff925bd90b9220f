//go:build e2e && agents

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// forClaudeOrAll plays a scene with Claude Code, and under -thorough with every agent.
func forClaudeOrAll(t *testing.T, scene func(*testing.T, agentKind)) {
	t.Parallel()
	for _, k := range agentKinds {
		if k.plugin == "claude" || *thorough {
			t.Run(k.plugin, func(t *testing.T) { scene(t, k) })
		}
	}
}

func TestHooksAndToolsOutliveTheInstalledProgram(t *testing.T) {
	forClaudeOrAll(t, func(t *testing.T, k agentKind) {
		tm := newRealTeam(t, fmt.Sprintf("agents: {a: {plugin: %s, allow: [touch]}, b: {plugin: fake}}", k.plugin), k)
		tm.daemon = tm.installCrux("1.0")
		tm.crux("up")
		useAll := func(word string) {
			t.Helper()
			reply := tm.ask("a", fmt.Sprintf("BASH:touch %s\nCRUX:send {\"to\": \"b\", \"text\": \"say b-%[1]s\", \"wait\": true}\nSAY:$RESULTS", word))
			contains(t, reply, "b-"+word)
			equal(t, tm.exists(word), true)
			contains(t, tm.crux("events"), "touch "+word) // only a hook reports a tool call
		}

		tm.replaceCrux()
		useAll("replaced")
		must(t, os.RemoveAll(filepath.Dir(tm.daemon)))
		useAll("removed")
		tm.crux("restart", "a")
		useAll("restarted")
		tm.expectDownKills(tm.processes()...)
	})
}
