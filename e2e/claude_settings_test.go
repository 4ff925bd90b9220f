//go:build e2e && agents

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/e2e/mockapi"
	"crux/pkg/types"
)

// One user has moved Claude Code's folder, bound Enter to a new line, and has a hook that blocks prompts.
func TestClaudeWithAUsersOwnSettings(t *testing.T) {
	tm := newRealTeam(t, `
x-work: &work {plugin: claude, env: {CLAUDE_CONFIG_DIR: ~/.claude-work}}
agents:
  a: *work
  b: {<<: *work, hooks: false}`, claudeCode)
	dir := filepath.Join(tm.home, ".claude-work")
	state, err := os.ReadFile(filepath.Join(tm.home, ".claude.json"))
	must(t, err)
	tm.write(filepath.Join(dir, ".claude.json"), string(state))
	tm.write(filepath.Join(dir, "keybindings.json"), `{"bindings": [{"context": "Chat", "bindings": {"enter": "chat:newline", "ctrl+enter": "chat:submit"}}]}`)
	hook, blocks := filepath.Join(tm.logs, "hook"), filepath.Join(tm.logs, "blocks")
	tm.write(hook, fmt.Sprintf(`#!/bin/sh
case "$(cat)" in
*password*) echo blocked >>%q; echo 'No secrets in prompts.' >&2; exit 2;;
*friday*) sleep 0.5; echo '{"decision": "block", "reason": "Not today."}';;
esac`, blocks))
	tm.write(filepath.Join(dir, "settings.json"), fmt.Sprintf(`{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": %q}]}]}}`, hook))
	tm.crux("up")

	sent := map[string][]string{}
	for _, name := range []string{"a", "b"} {
		for _, text := range []string{"my password", "deploy on friday" + strings.Repeat("\nand more", 30), "LONG:100"} {
			sent[name] = append(sent[name], tm.crux("send", name, text))
		}
	}
	for _, ids := range sent {
		equal(t, tm.crux("wait", ids[2]), mockapi.LongReply(100))
		for i, reason := range []string{"No secrets in prompts.", "Not today."} {
			equal(t, tm.message(ids[i]).Status, types.StatusFailed)
			contains(t, tm.message(ids[i]).Error, reason)
		}
	}
	tried, err := os.ReadFile(blocks)
	must(t, err)
	equal(t, string(tried), "blocked\nblocked\n")
	equal(t, tm.countRequests("password")+tm.countRequests("friday"), 0)
	equal(t, tm.exists("~"), false)
	tm.eventually("its tokens", func() bool { return tm.agent("a").Context.Tokens > 0 })
}
