package e2e

import (
	"context"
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
	"crux/internal/router"
	"crux/pkg/types"
)

// realTeam is a team whose real agents talk to a mock of their model.
type realTeam struct {
	*team
	model *mockapi.Server
}

// realSlots bounds the real agents that run at once, as each takes a core to start.
var realSlots = make(chan struct{}, 3)

const oneClaude = "agents: {a: {plugin: claude}}"

func newClaudeTeam(t *testing.T, config string, adjust ...func(realagent.Agent)) realTeam {
	t.Helper()
	t.Parallel()
	realSlots <- struct{}{}
	t.Cleanup(func() { <-realSlots })
	model := mockapi.Start()
	t.Cleanup(model.Close)
	tm := realTeam{newTeam(t, config), model}
	claude, err := realagent.Claude(tm.home, model.URL, tm.root)
	must(t, err)
	claude.Env["CLAUDE_CODE_MAX_RETRIES"] = "1"
	for _, change := range adjust {
		change(claude)
	}
	claude.Env["GORACE"] = tm.env["GORACE"]
	claude.Env["PATH"] = filepath.Dir(claude.Binary) + ":" + tm.env["PATH"]
	tm.env = claude.Env
	return tm
}

func startClaude(t *testing.T, config string, adjust ...func(realagent.Agent)) realTeam {
	t.Helper()
	tm := newClaudeTeam(t, config, adjust...)
	tm.crux("up")
	return tm
}

// request returns the model's first request whose newest text holds a part.
func (tm realTeam) request(part string) mockapi.Request {
	tm.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request, err := tm.model.Wait(ctx, mockapi.Containing(part))
	must(tm, err)
	return request
}

// sent counts the model's requests whose newest text holds a part.
func (tm realTeam) sent(part string) int {
	return len(slices.DeleteFunc(tm.model.Requests(), func(r mockapi.Request) bool { return !mockapi.Containing(part)(r) }))
}

func (tm realTeam) exists(name string) bool {
	_, err := os.Stat(filepath.Join(tm.root, name))
	return err == nil
}

func remembers(request mockapi.Request, part string) bool {
	return slices.ContainsFunc(request.History, func(entry mockapi.Entry) bool { return strings.Contains(entry.Text, part) })
}

func TestClaudeLeadsPython(t *testing.T) {
	tm := startClaude(t, `
agents:
  lead: {plugin: claude, role: orchestrator, model: some-model, instructions: Answer in Python.}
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
	equal(t, request.Model, "some-model")
	contains(t, request.System, `"orchestrator"`)
	contains(t, request.System, "Answer in Python.")
	for _, settings := range []string{filepath.Join(tm.home, ".claude", "settings.json"), filepath.Join(tm.root, ".claude", "settings.local.json")} {
		if data, _ := os.ReadFile(settings); strings.Contains(string(data), "hooks") {
			t.Errorf("hooks were written to %s", settings)
		}
	}
}

// withoutHooks leaves crux the screen and the transcript.
const withoutHooks = `agents: {a: {plugin: claude, args: [--settings, '{"disableAllHooks": true}']}}`

func eachWay(t *testing.T, test func(*testing.T, realTeam)) {
	for name, config := range map[string]string{"hooks": oneClaude, "no hooks": withoutHooks} {
		t.Run(name, func(t *testing.T) { test(t, startClaude(t, config)) })
	}
}

func TestClaudeReplies(t *testing.T) {
	eachWay(t, func(t *testing.T, tm realTeam) {
		equal(t, tm.ask("a", "SAY:same"), "same")
		equal(t, tm.ask("a", "SAY:same"), "same")
		equal(t, tm.ask("a", "LONG:3000"), strings.TrimSpace(mockapi.LongReply(3000)))
		equal(t, tm.ask("a", `SAY:API Error: 429 rate limit\n\nDo you want to proceed?`), "API Error: 429 rate limit\n\nDo you want to proceed?")
		tm.tmux("resize-window", "-t", tm.agent("a").Pane, "-x", "34", "-y", "12")
		equal(t, tm.ask("a", "SAY:narrow"), "narrow")
		tm.awaitState("a", types.StateReady)
		equal(t, tm.states("a"), "starting ready"+strings.Repeat(" busy ready", 5))
	})
}

func TestClaudeTakesTextAsText(t *testing.T) {
	tm := startClaude(t, "agents: {a: {plugin: claude}, b: {plugin: fake}}\nroutes: [{from: b, to: a}]")
	for _, text := range []string{
		"/clear", "!touch ran", "two\nlines", `ends in a backslash\`, "日本語 🙂 $(id) 'q' \"q\";",
		strings.Join(numbered("line %d", 40), "\n"), strings.Repeat("0123456789", 10_000), strings.Repeat("1 MiB of text .\n", router.MaxText/16-1) + "end",
	} {
		equal(t, tm.ask("a", text), mockapi.DefaultReply)
		sender, _, _ := strings.Cut(tm.request(text).Text, "\n")
		contains(t, sender, "from the user")
		equal(t, tm.sent(text), 1)
	}
	equal(t, tm.exists("ran"), false)

	tm.ask("a", "/clear", "--raw")
	tm.write(filepath.Join(tm.root, "notes.txt"), "the file's content")
	tm.ask("b", "say look at @notes.txt")
	request := tm.request("notes.txt")
	contains(t, request.Text, `teammate "b"`)
	equal(t, remembers(request, "the file's content") || remembers(request, "two\nlines"), false)
	tm.ask("a", "!touch ran", "--raw")
	equal(t, tm.exists("ran"), true)
}

func TestClaudeDialogIsNeverAnswered(t *testing.T) {
	eachWay(t, func(t *testing.T, tm realTeam) {
		asking := tm.crux("send", "a", `BASH:python3 -c "open('made', 'w')"`)
		tm.awaitState("a", types.StateBlocked)
		next := tm.crux("send", "a", "SAY:next")
		tm.awaitDetail("a", "dialog")
		tm.killSupervisor()
		tm.crux("up")
		tm.refused(4, "needs a person", "wait", next, "--no-input")
		equal(t, tm.exists("made"), false)
		tm.keys("a", "1")
		equal(t, tm.crux("wait", asking), mockapi.DefaultReply)
		equal(t, tm.crux("wait", next), "next")
		equal(t, tm.exists("made"), true)
	})
}

func TestClaudeFirstRunDialog(t *testing.T) {
	tm := newClaudeTeam(t, "agents: {a: {plugin: claude, workdir: ../logs}}")
	up := tm.try("up")
	equal(t, up.status, 0)
	contains(t, up.out, "trust")
	contains(t, up.err, "crux attach a")
	id := tm.crux("send", "a", "SAY:trusted")
	// The dialog takes no keys for its first moments.
	tm.eventually("the choice to move", func() bool {
		moved := strings.Contains(tm.crux("peek", "a"), "❯ Yes")
		if !moved {
			tm.keys("a", "End")
		}
		return moved
	})
	tm.keys("a", "Enter")
	equal(t, tm.crux("wait", id), "trusted")
}

func TestClaudeDraft(t *testing.T) {
	eachWay(t, func(t *testing.T, tm realTeam) {
		tm.keys("a", "SAY:theirs")
		tm.awaitAgent("a", "to have a draft", func(a api.Agent) bool { return a.Draft })
		id := tm.crux("send", "a", "SAY:mine")
		tm.awaitDetail("a", "draft")
		tm.keys("a", "Enter")
		equal(t, tm.crux("wait", id), "mine")
		equal(t, tm.request("theirs").Text, "SAY:theirs")
		own := tm.message("m2")
		equal(t, fmt.Sprint(own.From, " ", own.Text, " ", own.Reply), "user SAY:theirs theirs")
	})
}

func TestClaudeErrors(t *testing.T) {
	eachWay(t, func(t *testing.T, tm realTeam) {
		equal(t, tm.ask("a", "FAIL:429*1 SAY:retried by itself"), "retried by itself")
		tm.refused(1, "API key", "send", "a", "FAIL:401", "--wait")
		tm.awaitState("a", types.StateError)
		equal(t, tm.ask("a", "FAIL:500"), mockapi.DefaultReply)
		equal(t, remembers(tm.request("Continue where you stopped"), "FAIL:500"), true)

		slow := tm.crux("send", "a", "FAIL:429-slow")
		tm.awaitState("a", types.StateRateLimited)
		equal(t, tm.message(slow).Status, types.StatusDelivered)
		tm.crux("cancel", slow)
		equal(t, tm.ask("a", "SAY:after"), "after")
		equal(t, strings.Contains(tm.request("SAY:after").Text, "429-slow"), false)

		limited := tm.crux("send", "a", "FAIL:429")
		tm.awaitAgent("a", "to be parked", func(a api.Agent) bool { return a.Until != nil && a.State == types.StateRateLimited })
		equal(t, tm.message(limited).Status, types.StatusQueued)
		tm.crux("resume", "a")
		equal(t, tm.crux("wait", limited), mockapi.DefaultReply)
	})
}

func TestClaudeUsageLimit(t *testing.T) {
	tm := startClaude(t, oneClaude, realagent.Agent.Subscribe)
	id := tm.crux("send", "a", "FAIL:limit")
	parked := tm.awaitAgent("a", "to be parked", func(a api.Agent) bool { return a.Until != nil })
	equal(t, parked.State, types.StateRateLimited)
	equal(t, parked.Until.Sub(tm.model.LimitReset()).Abs() <= time.Minute, true) // the banner leaves out seconds
	equal(t, tm.sent("FAIL:limit"), 1)
	tm.crux("resume", "a")
	equal(t, tm.crux("wait", id), mockapi.DefaultReply)
}

func TestClaudeInterrupted(t *testing.T) {
	eachWay(t, func(t *testing.T, tm realTeam) {
		open, next := tm.crux("send", "a", "STALL:never LONG:10"), tm.crux("send", "a", "SAY:next")
		tm.request("STALL:never")
		tm.eventually("half a reply", func() bool { return strings.Contains(tm.crux("peek", "a"), "●") })
		tm.keys("a", "Escape")
		tm.awaitDetail("a", "held after an interrupt")
		equal(t, tm.message(next).Status, types.StatusQueued)
		tm.keys("a", "SAY:corrected")
		tm.awaitAgent("a", "to have a draft", func(a api.Agent) bool { return a.Draft })
		tm.keys("a", "Enter")
		equal(t, tm.crux("wait", open), "corrected")
		equal(t, tm.crux("wait", next), "next")

		// Before the first byte, the agent puts the prompt back in its input.
		early := tm.crux("send", "a", "HOLD:first\nof\nmany\nshort\nlines")
		tm.request("HOLD:first")
		tm.crux("interrupt", "a")
		tm.awaitDetail("a", "held after an interrupt")
		tm.crux("resume", "a")
		equal(t, tm.message(early).Status, types.StatusCancelled)

		corrected := tm.running("a", "HOLD:second")
		tm.request("HOLD:second")
		equal(t, tm.ask("a", "SAY:now", "--now"), "now")
		equal(t, tm.crux("wait", corrected), "now")
		equal(t, tm.sent("HOLD:"), 2)
	})
}

func TestClaudeKeepsItsConversation(t *testing.T) {
	tm := startClaude(t, oneClaude)
	tm.crux("restart", "a") // before there is anything to resume
	tm.ask("a", "the password is swordfish")
	tm.crux("restart", "a")
	tm.ask("a", "after a restart")
	equal(t, remembers(tm.request("after a restart"), "swordfish"), true)

	id := tm.running("a", "HOLD:crash SAY:meanwhile")
	pane := tm.agent("a").Pane
	tm.killSupervisor()
	tm.model.Release("crash")
	tm.eventually("the reply", func() bool { return strings.Contains(tm.tmux("capture-pane", "-p", "-t", pane), "● meanwhile") })
	tm.crux("up")
	equal(t, tm.crux("wait", id), "meanwhile")

	tm.kill(tm.number(tm.tmux("display", "-p", "#{pid}")))
	tm.ask("a", "after tmux died")
	equal(t, remembers(tm.request("after tmux died"), "swordfish"), true)
	tm.crux("restart", "a", "--fresh")
	tm.ask("a", "afresh")
	equal(t, remembers(tm.request("afresh"), "swordfish"), false)
}
