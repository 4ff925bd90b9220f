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

var geminiCLI = registerKind(agentKind{
	plugin: "gemini", prepare: realagent.Gemini, interrupt: []string{"Escape"}, allow: []string{"1"},
	dropsFailedPrompt: true, needsShortLines: true,
})

func TestGeminiKeepsTheUsersSettings(t *testing.T) {
	tm := newRealTeam(t, `agents: {a: {plugin: gemini, permission: elevated}, r: {plugin: gemini, permission: readonly, allow: [echo]}}`, geminiCLI)
	user, project := filepath.Join(tm.home, ".gemini"), filepath.Join(tm.root, ".gemini")
	must(t, os.Mkdir(project, 0o700))
	must(t, os.Mkdir(filepath.Join(user, "policies"), 0o700))
	const rule = "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = %q\ndecision = %q\npriority = 100\n"
	tm.write(filepath.Join(user, "policies", "mine.toml"), fmt.Sprintf(rule+rule, "mkdir", "deny", "touch", "allow"))
	const own = `{"hooks": [{"type": "command", "command": "touch hooked"}]} /* ours */`
	tm.write(filepath.Join(project, "settings.json"), `{"hooks": {"BeforeAgent": [`+own+`]}}`)
	tm.crux("up")
	contains(t, tm.crux("events"), "added an entry named crux")

	tm.ask("a", "BASH:mkdir forbidden\nBASH:tee ran < /dev/null")
	equal(t, tm.exists("ran") && tm.exists("hooked") && !tm.exists("forbidden"), true)

	// Neither the user's rule nor a redirection lets a readonly agent write or ask.
	contains(t, tm.ask("r", "BASH:touch touched\nBASH:echo \"x\" > redirected\nBASH:echo it''runs\nSAY:$RESULTS"), "itruns")
	equal(t, tm.exists("touched") || tm.exists("redirected"), false)

	settings, err := os.ReadFile(filepath.Join(project, "settings.json"))
	must(t, err)
	contains(t, string(settings), own)
	equal(t, strings.Contains(string(settings), tm.root), false)
	settings, err = os.ReadFile(filepath.Join(user, "settings.json"))
	must(t, err)
	equal(t, string(settings), realagent.GeminiSettings)
}

// Gemini CLI's own clean-up, at any later start in the folder, would delete a
// session that has the stub of a resume beside it.
func TestGeminiSessionsOutliveATeammatesStart(t *testing.T) {
	tm := startReal(t, geminiCLI, "agents: {a: {plugin: gemini, hooks: false, instructions: Answer in Python.}, b: {plugin: gemini, hooks: false}}")
	tm.ask("a", "forget this")
	equal(t, knows(tm.request("forget this"), "Answer in Python."), true)
	tm.ask("a", "/clear", "--raw")
	theirs := tm.crux("send", "b", "SAY:from b")
	equal(t, tm.ask("a", "LONG:200 swordfish"), mockapi.LongReply(200))
	equal(t, tm.crux("wait", theirs), "from b")
	equal(t, knows(tm.request("swordfish"), "Answer in Python."), true)
	equal(t, knows(tm.request("from b"), "Answer in Python."), false)

	transcripts, err := filepath.Glob(filepath.Join(tm.home, ".gemini", "tmp", "*", "chats", "session-*.jsonl"))
	must(t, err)
	for _, path := range transcripts {
		data, err := os.ReadFile(path)
		must(t, err)
		header, _, _ := strings.Cut(string(data), "\n")
		tm.write(filepath.Join(filepath.Dir(path), "session-2999-01-01T00-00"+path[strings.LastIndex(path, "-"):]), header+"\n")
	}
	tm.crux("restart", "b", "--fresh")
	tm.ask("b", "started")
	tm.crux("restart", "a")
	tm.ask("a", "resumed")
	equal(t, historyContains(tm.request("resumed"), "swordfish"), true)
	equal(t, historyContains(tm.request("resumed"), "forget this"), false)
	equal(t, knows(tm.request("resumed"), "Answer in Python."), true)
}

func TestGeminiUsageLimit(t *testing.T) {
	tm := startReal(t, geminiCLI, "agents: {a: {plugin: gemini, model: gemini-2.5-pro}}")
	id := tm.crux("send", "a", "FAIL:limit*1 SAY:sent again")
	parked := tm.awaitAgent("a", "to be parked", func(a api.Agent) bool { return a.Until != nil })
	equal(t, parked.State, types.StateRateLimited)
	equal(t, parked.Until.Sub(tm.model.LimitReset()).Abs() <= time.Minute, true) // the dialog leaves out seconds
	equal(t, tm.countRequests("FAIL:limit"), 1)
	tm.crux("resume", "a")
	equal(t, tm.crux("wait", id), "sent again")
}

// Its user has trusted only the project, sends with ctrl+enter, and has a hook that blocks some prompts.
func TestGeminiInAWorktree(t *testing.T) {
	tm := newRealTeam(t, "agents: {a: {plugin: gemini, model: gemini-3.1-pro-preview, instructions: Answer in Python., "+everydayWorker+"}}", geminiCLI)
	user := filepath.Join(tm.home, ".gemini")
	tm.write(filepath.Join(user, "keybindings.json"), `[{"command": "input.newline", "key": "enter"},
		{"command": "-input.newline", "key": "ctrl+enter"}, {"command": "input.submit", "key": "ctrl+enter"}]`)
	tm.write(filepath.Join(tm.root, ".gemini", "settings.json"),
		`{"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "name": "guard", "command": "! grep -q forbidden || { echo not that word >&2; exit 2; }"}]}]}}`)
	repo := withMakefile(tm)
	tm.crux("up")

	// Gemini CLI forgets the whole turn in which a tool was refused.
	long := riskyCommand + " # " + strings.Repeat("more than a dialog shows ", 400) + "end"
	denied := tm.crux("send", "a", "paint the shed\nBASH:"+long)
	request := tm.awaitApproval("a")
	equal(t, request.Summary, "run_shell_command: "+long)
	tm.crux("deny", request.ID)
	tm.crux("wait", denied)
	equal(t, historyContains(tm.request("was denied"), "paint the shed"), true)
	equal(t, knows(tm.request("was denied"), "Answer in Python."), true)

	commitsUnasked(t, tm, repo)
	contains(t, tm.crux("events"), "run_shell_command ended  make test 2>&1 | tail")

	blocked, next := tm.crux("send", "a", "a forbidden word"), tm.crux("send", "a", "LONG:2000")
	tm.mustFail(1, "not that word", "wait", blocked)
	equal(t, tm.crux("wait", next), mockapi.LongReply(2000))

	tm.ask("a", "LONG:100") // a compression keeps the end
	tm.ask("a", "/compress", "--raw")
	tm.ask("a", "compressed")
	equal(t, historyContains(tm.request("compressed"), "git add -A"), false)
	equal(t, knows(tm.request("compressed"), "Answer in Python.\n---[end of server instructions]"), true)

	tm.crux("ask", "gemini", "--permission", "elevated", "BASH:git commit --allow-empty -m 'By the connector'")
	equal(t, repo.git("log", "-1", "--format=%an: %s"), "Pat: By the connector")
}
