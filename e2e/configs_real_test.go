//go:build e2e && agents

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"crux/e2e/realagent"
	"crux/internal/connector/recon"
)

// Claude Code keeps the switch under the repository, whichever of its folders it runs in.
func TestClaudeHeedsTheSwitchOfAServer(t *testing.T) {
	tm := newRealTeam(t, "agents: {}", agentKind{prepare: realagent.Claude})
	sub, started := filepath.Join(tm.root, "sub"), filepath.Join(tm.logs, "started")
	tm.write(filepath.Join(sub, "file"), "")
	tm.mustSucceed(tm.start("", "git", "init", "-q")(), "git init")
	tm.crux("configs", "mcp", "add", "claudecode", "mine", "--", "touch", started)
	for _, on := range []bool{false, true} {
		tm.crux("-C", sub, "configs", "mcp", "set", "claudecode", "mine", "--enabled="+strconv.FormatBool(on))
		found := unmarshal[recon.Result](tm.team, tm.crux("-C", sub, "recon", "claudecode", "--json"))
		equal(t, found.Tools.MCPServers[0].Enabled, on)
		tm.mustSucceed(tm.start("", "sh", "-c", "cd sub && exec claude -p SAY:hello")(), "claude")
		_, err := os.Stat(started)
		equal(t, err == nil, on)
	}
}
