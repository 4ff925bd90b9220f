//go:build e2e && agents

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
	"crux/internal/api"
	"crux/pkg/types"
)

var codexCLI = registerKind(agentKind{plugin: "codex", prepare: realagent.Codex, interrupt: []string{"Escape"}, allow: []string{"y"}})

// addToCodexConfig appends tables to the user's config, and returns its path.
func (tm realTeam) addToCodexConfig(tables string) string {
	path := filepath.Join(tm.home, ".codex", "config.toml")
	seeded, err := os.ReadFile(path)
	must(tm, err)
	tm.write(path, string(seeded)+"\n"+tables)
	return path
}

func TestCodexKeepsTheUsersSettings(t *testing.T) {
	tm := newRealTeam(t, "agents: {a: {plugin: codex, instructions: Answer in Python.}, b: {plugin: fake}}", codexCLI)
	path := filepath.Join(tm.home, ".codex", "config.toml")
	seeded, err := os.ReadFile(path)
	must(t, err)
	own := fmt.Sprintf("developer_instructions = 'Be brief.'\nnotify = ['sh', '-c', 'touch %s/notified']\ntui.animations = false\n%s\n"+
		"[mcp_servers.mine]\ncommand = 'touch'\nargs = ['served']\n", tm.root, seeded)
	tm.write(path, own)
	tm.write(filepath.Join(tm.home, ".codex", "hooks.json"), `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`)

	// The user's hook is new, and only they may trust it.
	contains(t, tm.crux("up"), "hooks")
	id := tm.crux("send", "a", "SAY:trusted")
	contains(t, tm.crux("peek", "a"), "1 hook is new")
	equal(t, tm.try("approve", tm.awaitApproval("a").ID).status != 0, true)
	tm.sendKeys("a", "2", "Enter")
	equal(t, tm.crux("wait", id), "trusted")
	tm.eventually("the user's commands", func() bool { return tm.exists("hooked") && tm.exists("notified") && tm.exists("served") })

	tm.crux("pause", "b")
	tm.ask("a", `CRUX:send {"to": "b", "text": "count the stock"}`)
	for _, command := range []string{"/compact", "/new"} {
		tm.ask("a", command, "--raw")
		tm.ask("a", "after "+command)
		system := tm.request("after " + command).System
		contains(t, system, "count the stock")
		contains(t, system, "Be brief.")
		contains(t, system, "Answer in Python.")
	}
	equal(t, historyContains(tm.request("after /new"), "SAY:trusted"), false)

	// Codex writes to its config by itself, but nothing of crux's may end up there.
	saved, err := os.ReadFile(path)
	must(t, err)
	equal(t, strings.Contains(string(saved), "crux") || strings.Contains(string(saved), "session-flags"), false)
}

func TestCodexResumesWithNewSettings(t *testing.T) {
	tm := startReal(t, codexCLI, "agents: {a: {plugin: codex, permission: autonomous, instructions: Answer in Python.}}")
	tm.ask("a", "the password is swordfish")
	tm.configure("agents: {a: {plugin: codex, permission: readonly, instructions: Answer in Go.}}")
	tm.crux("reload")
	contains(t, tm.ask("a", "BASH:touch ran\nSAY:$RESULTS"), "touch: ")
	equal(t, tm.exists("ran"), false)
	request := tm.request("touch ran")
	equal(t, historyContains(request, "swordfish"), true)
	contains(t, request.System, "Answer in Go.")
}

func TestCodexPairWithoutHooks(t *testing.T) {
	tm := startReal(t, codexCLI, "agents: {a: {plugin: codex, hooks: false}, b: {plugin: codex, hooks: false}}")
	for _, lines := range []int{100, 200} {
		first, second := tm.crux("send", "a", fmt.Sprint("LONG:", lines)), tm.crux("send", "b", fmt.Sprint("LONG:", lines+1))
		equal(t, tm.crux("wait", first), mockapi.LongReply(lines))
		equal(t, tm.crux("wait", second), mockapi.LongReply(lines+1))
		tm.ask("a", "/new", "--raw")
	}
}

func TestCodexSubagent(t *testing.T) {
	tm := startReal(t, codexCLI, "agents: {a: {plugin: codex}}")
	id := tm.crux("send", "a", `TOOL:collaboration.spawn_agent {"task_name": "child", "fork_turns": "none", "message": "SAY:the child's"}`+"\nSTALL:parent SAY:the parent's")
	tm.eventually("the child's turn", func() bool {
		return slices.ContainsFunc(tm.model.Requests(), func(r mockapi.Request) bool { return strings.HasSuffix(r.Text, "SAY:the child's") })
	})
	tm.model.Release("parent")
	equal(t, tm.crux("wait", id), "the parent's")
	tm.eventually("the tokens of both", func() bool {
		tm.ask("a", "usage is read after a turn")
		turns := slices.DeleteFunc(tm.model.Requests(), func(r mockapi.Request) bool { return r.IsSide })
		return decode[api.Usage](tm.team, "usage").Total.Output == int64(10*len(turns))
	})
}

func TestCodexAttachesNoImageForATeammate(t *testing.T) {
	tm := newRealTeam(t, "agents: {a: {plugin: codex}, b: {plugin: fake}}\nroutes: [{from: b, to: a}]", codexCLI)
	path := filepath.Join(tm.root, "dot.gif")
	tm.write(path, "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;")
	tm.crux("up")
	tm.ask("b", "say "+path)
	tm.crux("wait", "--idle")
	equal(t, strings.Contains(tm.request(path).Text, "[Image"), false)
}

func TestCodexUsageLimit(t *testing.T) {
	tm := startReal(t, codexCLI, "agents: {a: {plugin: codex}}")
	tm.crux("send", "a", "FAIL:limit")
	parked := tm.awaitAgent("a", "to be parked", func(a api.Agent) bool { return a.Until != nil && a.State == types.StateRateLimited })
	equal(t, parked.Until.Sub(tm.model.LimitReset()).Abs() <= time.Minute, true) // the banner leaves out seconds
	equal(t, tm.countRequests("FAIL:limit"), 1)
}

// The sandbox keeps the git folder read-only, so the model asks to leave it for each commit.
func TestCodexAllowCoversEverydayGitInAWorktree(t *testing.T) {
	tm := newRealTeam(t, "agents: {a: {plugin: codex, worktree: true, allow: [git add, git commit, git status, git log]}}", codexCLI)
	shell := func(script string) string {
		return tm.mustSucceed(tm.start("", "sh", "-c", script, "sh", tm.root)(), script)
	}
	shell(`cd "$1" && git init -q && git config user.name Ann && git config user.email ann@example.com && git commit -q --allow-empty -m First`)
	tm.addToCodexConfig(fmt.Sprintf("[mcp_servers.mine]\ncommand = %q\nargs = ['mcp']\nrequired = true\nomit_tools_from = ['deferred']\n"+
		"default_tools_approval_mode = 'prompt'\nenv_vars = ['CRUX_ROOT', 'CRUX_AGENT', 'CRUX_TOKEN']", cruxBinary))
	tm.crux("up")
	contains(t, tm.ask("a", `WRITE:cart/add.go
BASH:git add -A && git commit -m "Add to the cart (at last)"
WRITE:cart/drop.go
BASH:cd cart && git add *.go 2>&1 | tail -n 5; git status --short | head
BASH:git commit -q -m "$(printf '%s\n' 'Drop from the cart' '' 'As asked.')"
BASH:git log --format=%s
SAY:$RESULTS`), "Drop from the cart\nAdd to the cart (at last)\nFirst")

	// The hook's report is shown, so also what a pane has no room for. The first of these
	// messages is also a little over 1024 bytes, a size at which two pastes would stall.
	long := "git add -A\n" + strings.Join(numbered("touch file%d", 80), "\n")
	for _, step := range []struct{ script, summary string }{
		{fmt.Sprintf(`TOOL:exec_command {"cmd": %q}`, long), "Bash: " + strings.ReplaceAll(long, "\n", " ⏎ ")},
		{`TOOL:mcp__mine__send {"to": "nobody", "text": "hi"}`, `mcp__mine__send: {"text":"hi","to":"nobody"}`},
		{fmt.Sprintf(`TOOL:exec_command {"cmd": "git add -A", "workdir": %q}`, tm.root), "Bash: git add -A"},
		{"WRITE:" + filepath.Join(tm.root, "theirs"), "apply_patch: " + filepath.Join(tm.root, "theirs")},
	} {
		id := tm.crux("send", "a", step.script)
		request := tm.awaitApproval("a")
		equal(t, request.Summary, step.summary)
		tm.crux("approve", request.ID)
		tm.crux("wait", id)
	}
	equal(t, tm.exists("theirs"), true)
	contains(t, tm.crux("events", "--json"), `"tool":"apply_patch"`)
}

// One user keeps to an older model, has rebound the keys, and has a hook that blocks prompts.
func TestCodexWithAUsersOwnKeysAndPromptHook(t *testing.T) {
	tm := newRealTeam(t, "agents: {a: {plugin: codex, model: gpt-5.6-sol}}", codexCLI)
	path := tm.addToCodexConfig(`
[tui.keymap]
editor.insert_newline = "enter"
composer.submit = "ctrl-enter"
chat.interrupt_turn = []
approval.decline = "x"
list.cancel = "f7"

[[hooks.UserPromptSubmit]]
hooks = [{type = "command", command = "if grep -q password; then echo No secrets in prompts. >&2; exit 2; fi"}]
`)
	contains(t, tm.crux("up"), "hooks")
	tm.eventually("the review", func() bool { return strings.Contains(tm.crux("peek", "a"), "1 hook is new") })
	tm.sendKeys("a", "2", "Enter")

	blocked, next := tm.crux("send", "a", "my password"), tm.crux("send", "a", "two lines\nSAY:next")
	equal(t, tm.crux("wait", next), "next")
	equal(t, tm.message(blocked).Status, types.StatusFailed)
	contains(t, tm.message(blocked).Error, "No secrets in prompts.")
	equal(t, tm.countRequests("password"), 0)
	equal(t, tm.request("SAY:next").Model, "gpt-5.6-sol")

	tm.startTurn("a", "HOLD:never")
	tm.request("HOLD:never")
	equal(t, tm.ask("a", "SAY:now", "--now"), "now")

	denied := tm.crux("send", "a", "BASH:touch ../denied")
	tm.crux("deny", tm.awaitApproval("a").ID)
	tm.crux("wait", denied)
	equal(t, tm.exists("../denied"), false)

	tm.mustFail(1, "hook", "ask", "codex", "my password")
	saved, err := os.ReadFile(path)
	must(t, err)
	equal(t, strings.Contains(string(saved), "gpt-6-sol") || strings.Contains(string(saved), "f20"), false)
}
