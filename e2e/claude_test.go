//go:build e2e && agents

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
	"crux/internal/api"
	"crux/pkg/types"
)

var claudeCode = registerKind(agentKind{
	plugin: "claude", interrupt: []string{"Escape"}, allow: []string{"1"},
	prepare: func(home, url string, projects ...string) (realagent.Agent, error) {
		agent, err := realagent.Claude(home, url, projects...)
		if err == nil {
			agent.Env["CLAUDE_CODE_MAX_RETRIES"] = "1"
			// Without these it refuses the autonomous tier as root, and asks once otherwise.
			agent.Env["IS_SANDBOX"] = "1"
			err = os.WriteFile(filepath.Join(home, ".claude", "settings.json"), []byte(`{"skipDangerousModePermissionPrompt": true}`), 0o600)
		}
		return agent, err
	},
})

const oneClaude = "agents: {a: {plugin: claude}}"

func TestClaudeLeadsPython(t *testing.T) {
	tm := startReal(t, claudeCode, `
agents:
  lead: {plugin: claude, role: orchestrator, model: claude-sonnet-4-6, instructions: Answer in Python.}
  python: {plugin: python, role: engineer}
generic_plugins:
  python: {binary: python3, args: [-i, -q], ready_pattern: '^>>> $'}
routes: [{from: orchestrator, to: engineer}]`)
	term := tm.newTerminal(false, cruxBinary, "attach", "--tile")
	equal(t, tm.ask("orchestrator", "SAY:print(6 * 7)"), "print(6 * 7)")
	equal(t, tm.crux("wait", "m2"), "42")
	term.awaitScreen("● print(6 * 7)")
	term.awaitScreen(">>> print(6 * 7)")

	request := tm.request("SAY:")
	equal(t, request.Model, "claude-sonnet-4-6")
	contains(t, request.System, `"orchestrator"`)
	contains(t, request.System, "Answer in Python.")
	for _, settings := range []string{filepath.Join(tm.home, ".claude", "settings.json"), filepath.Join(tm.root, ".claude", "settings.local.json")} {
		if data, _ := os.ReadFile(settings); strings.Contains(string(data), "hooks") {
			t.Errorf("hooks were written to %s", settings)
		}
	}
}

func TestClaudeLargestMessageAndRawCommands(t *testing.T) {
	tm := startReal(t, claudeCode, oneClaude)
	text := strings.Repeat("1 MiB of text .\n", types.MaxMessageSize/16-1) + "end"
	equal(t, tm.ask("a", text), mockapi.DefaultReply)
	equal(t, tm.countRequests(text), 1)
	tm.ask("a", "/clear", "--raw")
	tm.ask("a", "!touch ran", "--raw")
	equal(t, tm.exists("ran"), true)
	tm.ask("a", "afterwards")
	equal(t, historyContains(tm.request("afterwards"), "1 MiB"), false)
}

func TestClaudeFirstRunDialog(t *testing.T) {
	tm := newRealTeam(t, "agents: {a: {plugin: claude, workdir: ../logs}}", claudeCode)
	up := tm.try("up")
	equal(t, up.status, 0)
	contains(t, up.out, "trust")
	contains(t, up.err, "crux attach a")
	id := tm.crux("send", "a", "SAY:trusted")
	// The dialog takes no keys for its first moments.
	tm.eventually("the choice to move", func() bool {
		moved := strings.Contains(tm.crux("peek", "a"), "❯ Yes")
		if !moved {
			tm.sendKeys("a", "End")
		}
		return moved
	})
	tm.sendKeys("a", "Enter")
	equal(t, tm.crux("wait", id), "trusted")
}

func TestClaudeRetriesByItself(t *testing.T) {
	tm := startReal(t, claudeCode, oneClaude)
	equal(t, tm.ask("a", "FAIL:429*1 SAY:retried by itself"), "retried by itself")
	equal(t, tm.ask("a", "FAIL:500"), mockapi.DefaultReply)
	equal(t, historyContains(tm.request("Continue where you stopped"), "FAIL:500"), true)

	slow := tm.crux("send", "a", "FAIL:429-slow")
	tm.awaitAgent("a", "to retry", func(a api.Agent) bool { return a.State == types.StateRateLimited && a.Message == slow })
	equal(t, tm.message(slow).Status, types.StatusDelivered)
	tm.crux("cancel", slow)
	equal(t, tm.ask("a", "SAY:after"), "after")
	equal(t, strings.Contains(tm.request("SAY:after").Text, "429-slow"), false)
}

func TestClaudeUsageLimit(t *testing.T) {
	tm := newRealTeam(t, oneClaude, claudeCode)
	realagent.Agent{Env: tm.env}.UseSubscription()
	tm.crux("up")
	id := tm.crux("send", "a", "FAIL:limit")
	parked := tm.awaitAgent("a", "to be parked", func(a api.Agent) bool { return a.Until != nil })
	equal(t, parked.State, types.StateRateLimited)
	equal(t, parked.Until.Sub(tm.model.LimitReset()).Abs() <= time.Minute, true) // the banner leaves out seconds
	equal(t, tm.countRequests("FAIL:limit"), 1)
	tm.crux("resume", "a")
	equal(t, tm.crux("wait", id), mockapi.DefaultReply)
}

func TestClaudeKeepsTheUsersServers(t *testing.T) {
	// Under another name, crux's own server stands in for one of the user's.
	mine := fmt.Sprintf(`{"mcpServers": {"mine": {"command": %q, "args": ["mcp"], "alwaysLoad": true}}}`, cruxBinary)
	tm := startReal(t, claudeCode, fmt.Sprintf(`agents: {a: {plugin: claude, args: [--mcp-config, '%s']}, b: {plugin: fake}}`, mine))
	// crux waits only for the first of the two to be loaded, as they look alike to it.
	tm.eventually("both servers' tools", func() bool {
		id := tm.crux("send", "a", "which tools?")
		tm.crux("wait", id)
		tools := strings.Join(tm.request("Message "+id+" ").Tools, " ")
		return strings.Contains(tools, "mcp__mine__send") && strings.Contains(tools, "mcp__crux__send")
	})
	id := tm.crux("send", "a", `TOOL:mcp__mine__send {"to": "b", "text": "say hello", "wait": true}`+"\nSAY:$RESULTS")
	request := tm.awaitApproval("a")
	for _, part := range []string{"mcp__mine__send", "say hello"} {
		contains(t, request.Summary, part)
	}
	tm.crux("approve", request.ID)
	contains(t, tm.crux("wait", id), "hello")
}

func TestClaudeTwinsFollowClearWithoutHooks(t *testing.T) {
	tm := startReal(t, claudeCode, "agents: {a: {plugin: claude, hooks: false, replicas: 2}}")
	tm.ask("a-1", "before")
	tm.ask("a-1", "/clear", "--raw")
	// Neither reply fits on the screen.
	first, second := tm.crux("send", "a-1", "LONG:300"), tm.crux("send", "a-2", "LONG:200")
	equal(t, tm.crux("wait", first), mockapi.LongReply(300))
	equal(t, tm.crux("wait", second), mockapi.LongReply(200))
	tm.crux("restart", "a-1")
	tm.ask("a-1", "afterwards")
	equal(t, historyContains(tm.request("afterwards"), "LONG:300"), true)
}
