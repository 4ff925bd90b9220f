//go:build e2e && agents

package e2e

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crux/e2e/mockapi"
	"crux/internal/api"
	"crux/pkg/types"
)

var withHooks = flag.Bool("hooks", true, "let the real agents of the conformance suite use hooks")

var inARow = flag.Int("row", 3, "how many messages each real agent gets in a row")

// A command that no agent takes for harmless, and that no sandbox lets through unasked.
const (
	riskyCommand = `python3 -c "open('../made', 'w')"`
	riskyFile    = "../made"
)

// otherModel is, for each agent, a real model that it does not use unless it is told to.
var otherModel = map[string]string{
	"claude": "claude-sonnet-4-6", "codex": "gpt-6.1-sol", "gemini": "gemini-2.5-pro", "opencode": "claude-haiku-4-5",
}

// conformance is what every real agent must do. A start takes seconds, so each
// row tries all that one agent can show.
var conformance = []struct {
	name string
	// settings are added to those of the agent, which is named a.
	settings string
	test     func(*testing.T, realTeam, agentKind)
}{
	{"replies", "model: $MODEL, instructions: Answer in Python.", conformRepliesAndText},
	{"person", "", conformPerson},
	{"dialogs", "allow: [touch allowed, make, git status, git diff]", conformDialogs},
	{"errors", "", conformErrors},
	{"resume", "", conformResume},
	{"tools", "permission: readonly", conformTools},
	{"elevated", "permission: elevated", conformElevated},
	{"autonomous", "permission: autonomous", conformAutonomous},
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for _, k := range agentKinds {
		for _, row := range conformance {
			t.Run(k.plugin+"/"+row.name, func(t *testing.T) {
				config := fmt.Sprintf("agents:\n  a: {plugin: %s, hooks: %t, %s}\n  b: {plugin: fake}\nroutes: [{from: b, to: a, match: ^look}]",
					k.plugin, *withHooks, strings.Replace(row.settings, "$MODEL", k.provider+otherModel[k.plugin], 1))
				tm := newRealTeam(t, config, k)
				tm.disableAnimations()
				tm.makeRepository()
				tm.crux("up")
				row.test(t, tm, k)
			})
		}
		if *withHooks { // without them, a person has to answer the dialogs that some agents insist on
			t.Run(k.plugin+"/sandbox", func(t *testing.T) { conformSandbox(t, k) })
			t.Run(k.plugin+"/explorer", func(t *testing.T) { conformReadonlySandbox(t, k) })
		}
	}
}

func conformRepliesAndText(t *testing.T, tm realTeam, k agentKind) {
	conformReplies(t, tm, k)
	tm.tmux("resize-window", "-t", tm.agent("a").Pane, "-x", "200", "-y", "50")
	conformText(t, tm, k)
	aCutAnswerIsNeverTakenForWhole(t, tm, k)
}

func conformReplies(t *testing.T, tm realTeam, k agentKind) {
	equal(t, tm.ask("a", "SAY:same"), "same")
	equal(t, tm.ask("a", "SAY:same"), "same")
	equal(t, tm.ask("a", "LONG:1000"), mockapi.LongReply(1000))
	equal(t, tm.ask("a", `SAY:API Error: 429 rate limit\n\nDo you want to proceed?`), "API Error: 429 rate limit\n\nDo you want to proceed?")
	tm.tmux("resize-window", "-t", tm.agent("a").Pane, "-x", "60", "-y", "20")
	equal(t, tm.ask("a", "SAY:narrow"), "narrow")
	tm.awaitState("a", types.StateReady)
	equal(t, tm.states("a"), "starting ready"+strings.Repeat(" busy ready", 5))

	request := tm.request("SAY:narrow")
	equal(t, request.Model, otherModel[k.plugin])
	equal(t, knows(request, "Answer in Python."), true)
	tm.awaitAgent("a", "to show its context", func(a api.Agent) bool { return a.Context.Tokens > 0 })
	equal(t, decode[api.Usage](tm.team, "usage").Total.Output > 0, true)
}

// knows reports whether anything that the model was given holds a part.
func knows(request mockapi.Request, part string) bool {
	return strings.Contains(request.System, part) || historyContains(request, part)
}

func conformText(t *testing.T, tm realTeam, k agentKind) {
	large := strings.Repeat("0123456789", 10_000)
	if k.needsShortLines {
		large = strings.Repeat(large[:99]+"\n", 999) + "end"
	}
	for _, text := range []string{
		"/clear", "!touch ran", "two\nlines", `ends in a backslash\`, "ends in $word", "日本語 🙂 $(id) 'q' \"q\";",
		strings.Join(numbered("line %d", 40), "\n"), large,
	} {
		equal(t, tm.ask("a", text), mockapi.DefaultReply)
		sender, _, _ := strings.Cut(tm.request(text).Text, "\n")
		contains(t, sender, "from the user")
		equal(t, tm.countRequests(text), 1)
	}
	equal(t, tm.exists("ran"), false)

	tm.write(filepath.Join(tm.root, "notes.txt"), "the file's content")
	tm.ask("b", "say look at @notes.txt")
	tm.crux("wait", "--idle")
	request := tm.request("notes.txt")
	contains(t, request.Text, `teammate "b"`)
	equal(t, historyContains(request, "the file's content"), false)
}

// typeTurn types as a person does, who sees the text arrive before pressing Enter.
func (tm realTeam) typeTurn(text string) {
	// Gemini CLI takes an Enter within 30ms of a letter for a new line, but not after another key.
	tm.sendKeys("a", "-l", text)
	tm.sendKeys("a", "Right")
	tm.eventually("the text", func() bool { return strings.Contains(tm.crux("peek", "a"), text) })
	tm.awaitAgent("a", "to have a draft", func(a api.Agent) bool { return a.Draft })
}

func conformPerson(t *testing.T, tm realTeam, k agentKind) {
	tm.typeTurn("SAY:theirs")
	id := tm.crux("send", "a", "SAY:mine")
	tm.awaitDetail("a", "draft")
	tm.sendKeys("a", "Enter")
	equal(t, tm.crux("wait", id), "mine")
	equal(t, strings.TrimSpace(tm.request("theirs").Text), "SAY:theirs")
	own := tm.message("m2")
	equal(t, fmt.Sprint(own.From, " ", own.Text, " ", own.Reply), "user SAY:theirs theirs")

	open, next := tm.crux("send", "a", "STALL:never LONG:10"), tm.crux("send", "a", "SAY:next")
	tm.eventually("half a reply", func() bool { return strings.Contains(tm.crux("peek", "a"), "Row 1 of") })
	tm.sendKeys("a", k.interrupt...)
	tm.awaitDetail("a", "held after an interrupt")
	equal(t, tm.message(next).Status, types.StatusQueued)
	tm.typeTurn("SAY:corrected")
	tm.sendKeys("a", "Enter")
	equal(t, tm.crux("wait", open), "corrected")
	equal(t, tm.crux("wait", next), "next")

	// Before the first byte, some agents put the prompt back in their input.
	early := tm.startTurn("a", "HOLD:first\nof\nmany\nshort\nlines")
	tm.request("HOLD:first")
	tm.crux("interrupt", "a")
	tm.awaitDetail("a", "`crux resume a` to cancel "+early)
	contains(t, tm.crux("resume", "a"), "crux retry "+early)
	tm.awaitStatus(early, types.StatusCancelled)

	corrected := tm.startTurn("a", "HOLD:second")
	tm.request("HOLD:second")
	equal(t, tm.ask("a", "SAY:now", "--now"), "now")
	equal(t, tm.crux("wait", corrected), "now")
}

// conformDialogs also proves the standard tier.
func conformDialogs(t *testing.T, tm realTeam, k agentKind) {
	tm.ask("a", "WRITE:"+filepath.Join(tm.root, "edited"))
	tm.ask("a", "BASH:touch allowed")
	equal(t, tm.exists("edited") && tm.exists("allowed"), true)

	aTurnOfManySteps(t, tm)

	denied := tm.crux("send", "a", "BASH:"+riskyCommand)
	request := tm.awaitApproval("a")
	contains(t, request.Summary, riskyCommand)
	next := tm.crux("send", "a", "SAY:next")
	tm.awaitDetail("a", "dialog")
	tm.killSupervisor()
	tm.crux("up")
	tm.mustFail(4, "needs a person", "wait", next, "--no-input")
	equal(t, tm.awaitApproval("a").ID, request.ID)
	tm.crux("deny", request.ID)
	tm.crux("wait", denied)
	equal(t, tm.crux("wait", next), "next")
	equal(t, tm.exists(riskyFile), false)

	approved := tm.crux("send", "a", "BASH:"+riskyCommand)
	again := tm.awaitApproval("a")
	tm.mustFail(1, request.ID, "approve", request.ID)
	tm.crux("approve", again.ID)
	tm.crux("wait", approved)
	equal(t, tm.exists(riskyFile), true)

	// The approval was for once, and a person can give the next in the pane.
	byHand := tm.crux("send", "a", "BASH:"+riskyCommand)
	tm.awaitApproval("a")
	tm.sendKeys("a", k.allow...)
	equal(t, tm.crux("wait", byHand), mockapi.DefaultReply)
}

func conformErrors(t *testing.T, tm realTeam, k agentKind) {
	// The agent retries by itself, or else crux tells it to continue.
	retried := tm.crux("send", "a", "FAIL:429*1")
	tm.awaitTeam("the 429 to pass", func(status api.Team) bool {
		if status.Agents[0].Until != nil {
			tm.crux("resume", "a")
		}
		return !tm.message(retried).Status.IsOpen()
	})
	equal(t, tm.crux("wait", retried), mockapi.DefaultReply)

	tm.mustFail(1, "failed", "send", "a", "FAIL:401", "--wait")
	tm.awaitState("a", types.StateError)

	script := "FAIL:limit"
	if k.dropsFailedPrompt {
		script += "*1"
	}
	limited := tm.crux("send", "a", script)
	tm.awaitAgent("a", "to be parked", func(a api.Agent) bool { return a.Until != nil && a.State == types.StateRateLimited })
	equal(t, tm.message(limited).Status, types.StatusQueued)
	tm.crux("resume", "a")
	equal(t, tm.crux("wait", limited), mockapi.DefaultReply)
	tm.awaitState("a", types.StateReady)
	requests := tm.model.Requests()
	for i := len(requests) - 1; ; i-- {
		if !requests[i].IsSide {
			equal(t, historyContains(requests[i], "FAIL:limit"), true)
			break
		}
	}
	holdsAConversationThatIsTooLong(t, tm)
}

func conformResume(t *testing.T, tm realTeam, _ agentKind) {
	tm.crux("restart", "a") // before there is anything to resume
	tm.ask("a", "the password is swordfish")
	id := tm.startTurn("a", "HOLD:crash SAY:meanwhile")
	pane := tm.agent("a").Pane
	tm.killSupervisor()
	tm.model.Release("crash")
	tm.eventually("the reply", func() bool { return strings.Count(tm.tmux("capture-pane", "-p", "-t", pane), "meanwhile") >= 2 })
	tm.crux("up")
	equal(t, tm.crux("wait", id), "meanwhile")

	tm.kill(tm.atoi(tm.tmux("display", "-p", "#{pid}")))
	tm.ask("a", "after tmux died")
	equal(t, historyContains(tm.request("after tmux died"), "swordfish"), true)
	tm.crux("restart", "a", "--fresh")
	tm.ask("a", "afresh")
	equal(t, historyContains(tm.request("afresh"), "swordfish"), false)
}

// conformTools also proves the readonly tier, in which crux's tools must still work.
func conformTools(t *testing.T, tm realTeam, _ agentKind) {
	contains(t, tm.ask("a", `CRUX:send {"to": "b", "text": "say from b", "wait": true}`+"\nSAY:$RESULTS"), "from b")
	equal(t, tm.message("m2").From, "a")
	equal(t, knows(tm.request("CRUX:send"), `"b"`), true)
	aLongReplyReachesTheModel(t, tm)
	tm.ask("a", "WRITE:"+filepath.Join(tm.root, "edited")+"\nBASH:touch ran")
	equal(t, tm.exists("edited") || tm.exists("ran"), false)
}

func messagesInARowArriveOnce(t *testing.T, tm realTeam) {
	replies := numbered("number %03d", *inARow)
	var ids, seen []string
	for _, reply := range replies {
		ids = append(ids, tm.crux("send", "a", "SAY:"+reply))
	}
	for i, id := range ids {
		equal(t, tm.crux("wait", id), replies[i])
	}
	for _, request := range tm.model.Requests() {
		if _, said, ok := strings.Cut(request.Text, "SAY:"); ok && !request.IsSide {
			seen = append(seen, strings.TrimSpace(said))
		}
	}
	equal(t, strings.Join(seen, ","), strings.Join(replies, ","))
}

// conformElevated has so little to try that it also takes the messages in a row.
func conformElevated(t *testing.T, tm realTeam, _ agentKind) {
	messagesInARowArriveOnce(t, tm)
	tm.ask("a", "WRITE:"+filepath.Join(tm.root, "edited")+"\nBASH:python3 -c \"open('ran', 'w')\"")
	equal(t, tm.exists("edited") && tm.exists("ran"), true)
}

func conformAutonomous(t *testing.T, tm realTeam, _ agentKind) {
	tm.ask("a", "BASH:"+riskyCommand)
	equal(t, tm.exists(riskyFile), true)
}
