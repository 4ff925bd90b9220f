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

var codexCLI = conforming(kind{plugin: "codex", prepare: realagent.Codex, interrupt: []string{"Escape"}, allow: []string{"y"}})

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
	tm.keys("a", "2", "Enter")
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
	equal(t, remembers(tm.request("after /new"), "SAY:trusted"), false)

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
	equal(t, remembers(request, "swordfish"), true)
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
		turns := slices.DeleteFunc(tm.model.Requests(), func(r mockapi.Request) bool { return r.Side })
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
	equal(t, tm.sent("FAIL:limit"), 1)
}

func TestCodexAllowLetsACommandOutOfTheSandbox(t *testing.T) {
	tm := startReal(t, codexCLI, "agents: {a: {plugin: codex, allow: [touch]}}")
	tm.ask("a", "BASH:touch ../allowed")
	equal(t, tm.exists("../allowed"), true)
	tm.crux("send", "a", "BASH:touch ../first; mkdir ../second")
	contains(t, tm.awaitApproval("a").Summary, "mkdir")
	equal(t, tm.exists("../first"), false)
}
