//go:build e2e && agents

package e2e

import (
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
	"crux/internal/api"
	"crux/pkg/types"
	"crux/plugins/opencode"
)

var openCode = registerKind(agentKind{
	plugin: "opencode", prepare: realagent.OpenCode, provider: "mock/",
	interrupt: opencode.New().Traits().InterruptKeys, allow: []string{"Enter"},
})

// Two agents share one store and one folder, and their user allows everything.
func TestOpenCodePairUnderTheUsersConfig(t *testing.T) {
	tm := newRealTeam(t, `
agents:
  a: {plugin: opencode, permission: readonly, instructions: Answer in Python., env: {OPENCODE_CONFIG_CONTENT: '{"instructions": ["own.md"]}'}}
  b: {plugin: opencode}`, openCode)
	const generous = `{"bash": "allow", "edit": "allow", "*": "allow"}`
	tm.write(filepath.Join(tm.root, "opencode.json"), `{"permission": `+generous+`, "agent": {"build": {"permission": `+generous+`}, "general": {"permission": `+generous+`}}}`)
	tm.write(filepath.Join(tm.root, "own.md"), "The user's own rule.")
	tm.crux("up")

	first, second := tm.crux("send", "a", "LONG:200"), tm.crux("send", "b", "LONG:300")
	equal(t, tm.crux("wait", first), mockapi.LongReply(200))
	equal(t, tm.crux("wait", second), mockapi.LongReply(300))

	tm.ask("a", "WRITE:edited\nBASH:touch ran\n"+`TOOL:task {"description": "try", "prompt": "BASH\u003atouch ran", "subagent_type": "general"}`)
	equal(t, tm.exists("edited") || tm.exists("ran"), false)
	asking := tm.crux("send", "b", "BASH:touch ran")
	tm.crux("deny", tm.awaitApproval("b").ID)
	tm.crux("wait", asking)
	equal(t, tm.exists("ran"), false)

	tm.ask("a", "/new", "--raw")
	equal(t, tm.ask("a", "LONG:201"), mockapi.LongReply(201))
	request := tm.request("LONG:201")
	equal(t, historyContains(request, "LONG:200"), false)
	contains(t, request.System, "Answer in Python.")
	contains(t, request.System, "The user's own rule.")
}

func TestOpenCodePaletteRetriesAndAUsersGuard(t *testing.T) {
	tm := newRealTeam(t, "agents: {a: {plugin: opencode}}", openCode)
	tm.write(filepath.Join(tm.root, ".opencode", "plugin", "guard.js"), `export const Guard = async () => ({
		"chat.message": async (_, {parts}) => { if (parts[0].text.includes("forbidden")) throw new Error("not that word") }})`)
	tm.crux("up")
	tm.sendKeys("a", "C-p")
	tm.awaitState("a", types.StateBlocked)
	slow := tm.crux("send", "a", "FAIL:429-slow")
	tm.awaitDetail("a", "dialog")
	tm.sendKeys("a", "Escape")

	tm.awaitAgent("a", "to retry", func(a api.Agent) bool { return a.State == types.StateRateLimited && a.Message == slow })
	equal(t, tm.message(slow).Status, types.StatusDelivered)
	tm.crux("cancel", slow)
	blocked := tm.crux("send", "a", "a forbidden word")
	equal(t, tm.ask("a", "SAY:after"), "after")
	tm.mustFail(1, "not that word", "wait", blocked)
}

// `opencode acp` talks to a server of its own, on loopback.
func TestOpenCodeConnectorBehindAProxy(t *testing.T) {
	tm := newRealTeam(t, "agents: {}", openCode)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := r.URL.Hostname(); host == "localhost" || net.ParseIP(host).IsLoopback() {
			t.Errorf("the proxy got %s %s", r.Method, r.URL)
		}
		http.Error(w, "this proxy leads nowhere", http.StatusBadGateway)
	}))
	defer proxy.Close()
	tm.env["HTTP_PROXY"], tm.env["HTTPS_PROXY"], tm.env["NO_PROXY"] = proxy.URL, proxy.URL, ".example.com"
	equal(t, tm.crux("ask", "opencode", "SAY:direct"), "direct")
}

// Its user sends with ctrl+s, and lets it run subagents in the background.
func TestOpenCodeInAWorktree(t *testing.T) {
	tm := newRealTeam(t, "agents: {a: {plugin: opencode, "+everydayWorker+"}}", openCode)
	// crux's plugin must not make the start wait for npm.
	registry := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(registry.Close)
	tm.env["npm_config_offline"], tm.env["npm_config_registry"] = "false", registry.URL
	tm.env["OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS"] = "true"
	tm.write(filepath.Join(tm.home, ".config", "opencode", "tui.json"), `{"keybinds": {"input_newline": "return", "input_submit": "ctrl+s"}}`)
	repo := withMakefile(tm)
	tm.crux("up")

	commitsUnasked(t, tm, repo)
	contains(t, tm.crux("events"), "bash ended  make test 2>&1 | tail")

	// A subagent's prompt and answer are no turns, and its request is its parent's.
	delegated := tm.crux("send", "a", `TOOL:task {"description": "try", "subagent_type": "general", "prompt": "BASH\u003apython3 -c pass"}`+"\nSAY:delegated")
	request := tm.awaitApproval("a")
	equal(t, request.Summary, "bash: python3 -c pass")
	tm.crux("approve", request.ID)
	equal(t, tm.crux("wait", delegated), "delegated")

	tm.model.Script("Background task completed", "SAY:it has reported")
	slow := tm.crux("send", "a", `TOOL:task {"description": "slow", "subagent_type": "general", "background": true, "prompt": "HOLD\u003aslow"}`+"\nSAY:started")
	tm.awaitDetail("a", "background work")
	tm.model.Release("slow")
	equal(t, tm.crux("wait", slow), "it has reported")
	equal(t, len(tm.messages()), 3)
}
