//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Claude Code takes the checkout's local settings in a worktree too, where they could let a reader write.
func TestClaudeCodeConnectorInAWorktreeKnowsTheCheckoutsRules(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {reader: {plugin: claudecode, permission: readonly, worktree: true}}")
	tm.stubProgram("claude", `echo "{\"type\": \"result\", \"subtype\": \"success\", \"result\": \"$(echo "$*" | grep -o Bash,Monitor)\"}"`)
	tm.write(inRepository(tm).path(".claude/settings.local.json"), `{"permissions": {"allow": ["Bash(make:*)"]}}`)
	tm.crux("up")
	equal(t, tm.ask("reader", "hello"), "Bash,Monitor")
}

func TestClaudeCodeConnectorKeepsToAPolicyAndAHook(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, `
agents:
  reader: {plugin: claudecode, permission: readonly}
  free: {plugin: claudecode, permission: autonomous}`)
	tm.stubProgram("claude", fmt.Sprintf(`echo "$*" >%q/"$CRUX_AGENT"
grep -q password && echo '{"type": "system", "prompt_submit_outcome": {"kind": "blocked_by_hook", "reason": "No secrets."}}'
echo '{"type": "result", "subtype": "success", "result": "ok"}'`, tm.logs))
	tm.write(filepath.Join(tm.home, ".claude", "remote-settings.json"),
		`{"disableSideloadFlags": true, "permissions": {"allow": ["Bash(make:*)"], "disableBypassPermissionsMode": "disable"}}`)
	tm.crux("up")
	for name, want := range map[string]struct{ flag, loss string }{
		"reader": {"--disallowedTools=Bash,Monitor", "gets no shell"},
		"free":   {"--permission-mode acceptEdits --allowedTools=Bash", "disableBypassPermissionsMode"},
	} {
		equal(t, tm.ask(name, "hello"), "ok")
		args, err := os.ReadFile(filepath.Join(tm.logs, name))
		must(t, err)
		contains(t, string(args), want.flag)
		equal(t, strings.Contains(string(args), "--mcp-config"), false)
		shown := tm.crux("peek", name)
		contains(t, shown, "disableSideloadFlags")
		contains(t, shown, want.loss)
	}
	tm.mustFail(1, "No secrets.", "send", "reader", "my password", "--wait")
}
