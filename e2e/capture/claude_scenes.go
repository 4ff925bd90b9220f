package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"

	"crux/e2e/mockapi"
)

var claudeScenes = []scene{
	{name: "firstrun", width: 80, height: 24, notRoot: true, steps: claudeFirstRun},
	{name: "firstrunsmall", width: 40, height: 24, notRoot: true, steps: claudeFirstRun},
	{name: "plain", width: 80, height: 24, steps: claudeMainStates(`{}`)},
	{name: "tiny", width: 30, height: 16, steps: claudeMainStates(`{}`)},
	{name: "classic", width: 100, height: 30, steps: claudeMainStates(`{"tui": "default"}`)},
	{name: "light", width: 160, height: 45, steps: claudeMainStates(
		`{"theme": "light", "showTurnDuration": false, "statusLine": {"type": "command", "command": "echo 'main · esc to interrupt'"}}`,
		"--name", "lead")},
	{name: "nocolor", width: 60, height: 20, steps: func(p *pane) {
		p.agent.Env["NO_COLOR"] = "1"
		claudeMainStates(`{}`)(p)
	}},
	{name: "input", width: 80, height: 24, steps: claudeInput},
	{name: "views", width: 80, height: 24, steps: claudeViews},
	{name: "tools", width: 80, height: 24, steps: claudeTools},
	{name: "requests", width: 70, height: 30, steps: claudeRequests},
	{name: "panel", width: 200, height: 40, steps: claudePanel},
	{name: "agents", width: 100, height: 30, steps: claudeAgents},
	{name: "agentsquiet", width: 44, height: 24, steps: claudeQuietAgent},
	{name: "paneldiff", width: 150, height: 30, steps: claudePanelDiff},
	{name: "mimic", width: 80, height: 24, steps: claudeMimic},
	{name: "errors", width: 70, height: 24, steps: claudeErrors},
	{name: "retry", width: 100, height: 24, steps: claudeRetries},
	{name: "limit", width: 80, height: 24, steps: claudeLimit},
	{name: "limitsmall", width: 36, height: 24, steps: claudeLimit},
	{name: "autoresume", width: 80, height: 24, steps: claudeAutoResume},
}

func claudeFirstRun(p *pane) {
	p.write("home/.claude.json", `{"hasCompletedOnboarding": true}`)
	p.start("--permission-mode", "bypassPermissions")
	p.recordBlank()
	p.record("trust", blocked.withDetail("trust this folder; Down, then Enter"), shows("I trust this folder"))
	p.press("Down")
	p.wait(shows("❯ Yes"))
	p.press("Enter")
	p.record("key", blocked.withDetail("API key in its environment; Up, then Enter"), shows("use this API key"))
	p.press("Up")
	p.wait(shows("❯ Yes"))
	p.press("Enter")
	p.record("bypass", blocked.withDetail("never ask for permission; Down, then Enter"), shows("Yes, I accept"))
	p.press("Down")
	p.wait(shows("❯ Yes"))
	p.press("Enter")
	p.record("accepted", ready, claudeIdle, shows("bypass permissions on"))
}

// claudeMainStates visits each main state once, to be repeated in other sizes and themes.
func claudeMainStates(settings string, args ...string) func(*pane) {
	return func(p *pane) {
		p.agent.Env["CLAUDE_CODE_MAX_RETRIES"] = "1"
		p.write("home/.claude/settings.json", settings)
		p.openClaude(args...)
		p.record("fresh", ready)

		p.send("HOLD:a STALL:b LONG:4")
		p.record("thinking", busy, claudeWorking, shows("…"))
		p.mock.Release("a")
		p.record("streaming", busy, claudeWorking, shows("Row 2 of"))
		p.paste("one more thing")
		if p.agent.Env["NO_COLOR"] == "" { // without colours, nothing shows this turn
			p.record("streaming-draft", busy.withDraft("one more thing"), claudeWorking, shows("more thing"))
		}
		p.mock.Release("b")
		p.record("draft", answered.withDraft("one more thing").withReply(mockapi.LongReply(4)), claudeIdle, shows("Row 4 of"))
		p.press("Home")
		p.record("draft-home", answered.withDraft("one more thing"), cursorAt(2))
		p.clearClaude()

		p.send("BASH:touch new.txt")
		permission := claudeRequest("Bash command: touch new.txt", "1")
		if p.scene.height < 20 {
			permission = claudeRequest("touch new.txt", "1").partial()
		}
		p.record("permission", permission.withDetail("Do you want to proceed?"), claudeWaiting, shows("1. Yes"))
		p.press("Escape")
		p.record("refused", interrupted, claudeIdle, shows("Interrupted"))
		p.send("ASK:Shall I keep the old name or pick a new one?")
		p.record("question", claudeRequest("Question: Shall I keep the old name or pick a new one?").withDetail("pick a new one?"), claudeWaiting, shows("Type something"))
		p.press("Escape")
		p.record("declined", interrupted, claudeIdle, shows("Declined"))

		p.send("FAIL:429-slow")
		p.record("retry", stillLimited.withDetail("retrying in"), claudeWorking, shows("retrying"))
		p.press("Escape")
		p.wait(claudeIdle, hides("retrying"))
		p.clearClaude()
		p.send("FAIL:500")
		p.record("500", unreachable.withDetail("500 Internal server error. This is a server-side issue, usually temporary"), claudeIdle, shows("API Error: 500"))
		p.send("FAIL:401")
		p.record("401", failed.withDetail("Invalid API key · Fix external API key"), claudeIdle, shows("Invalid API key"))
		p.send("FAIL:limit")
		p.record("limit", limited.withDetail("(429) · The account has reached its usage limit"), claudeIdle, shows("its usage limit"))
		p.send("SAY:All is well.")
		p.record("recovered", answered.withReply("All is well."), claudeIdle, shows("● All is well."))
	}
}

func claudeInput(p *pane) {
	p.openClaude()
	drafts := []struct{ name, text string }{
		{"lines", "first\n\n❯ third"},
		{"wrapped", strings.Repeat("many words ", 20) + "end"},
		{"rules", "above\n" + strings.Repeat("─", 76) + "\n❯\u00a0below"},
		{"ghostly", "Resend your message to try again"},
		{"letter", "x"},
	}
	for _, draft := range drafts {
		p.paste(draft.text)
		p.record(draft.name, ready.withDraft(draft.text), shows(draft.text))
		if !strings.Contains(draft.text, "\n") && len(draft.text) < 70 {
			p.press("Home")
			p.record(draft.name+"-home", ready.withDraft(draft.text), cursorAt(2))
		}
		p.clearClaude()
	}
	p.press("Space")
	p.record("space", ready.withDraft(" "), cursorAt(3))
	p.clearClaude()
	p.paste(mockapi.LongReply(30))
	p.record("folded", ready.withDraft("[Pasted text #1 +29 lines]"), shows("[Pasted text"))
	p.press("Home")
	p.record("folded-home", ready.withDraft("[Pasted text #1 +29 lines]"), cursorAt(2))
	p.clearClaude()
	for row := range 14 {
		p.paste(fmt.Sprintf("line %d\n", row))
		p.wait(shows(fmt.Sprintf("line %d", row)))
	}
	p.record("tall", ready.withDraft("line 13"))
	p.clearClaude()
	p.press("/", "c")
	p.record("commands", ready.withDraft("/c"), shows("/clear"))
	p.clearClaude()
	p.press("?")
	p.record("help", ready, shows("for shell mode"))
	p.press("Escape")
	p.wait(hides("for file paths"))
	p.press("!")
	p.record("shell", shellMode.withDraft("!"), shows("shell mode"))
	p.paste("ls -l")
	p.record("shell-draft", shellMode.withDraft("!ls -l"), shows("ls -l"))
	p.clearClaude()
}

func claudeViews(p *pane) {
	p.openClaude()
	p.send("STALL:a LONG:80")
	p.wait(shows("Row 40 of"))
	p.paste("and then this")
	p.press("Enter")
	p.record("queued", busy, claudeWorking, shows("Press up to edit"))
	p.mock.Release("a")
	p.wait(claudeIdle, shows(mockapi.DefaultReply))
	p.send("STALL:b LONG:6")
	p.wait(shows("Row 3 of 6"))
	p.press("Escape")
	p.record("interrupted", interrupted, claudeIdle, shows("Interrupted"))
	p.send("HOLD:c")
	p.wait(claudeWorking)
	p.press("Escape")
	p.record("taken-back", interrupted.withDraft("HOLD:c"), claudeIdle, cursorAt(8))
	p.clearClaude()
	p.press("PageUp")
	p.record("scrolled", ready, shows("Jump to bottom"))
	p.press("C-End")
	p.press("C-o")
	p.record("transcript", blocked, shows("detailed transcript"))
	p.press("C-o")
	p.wait(hides("detailed transcript"))
	p.press("C-r")
	p.record("history", blocked, shows("Filter history"))
	p.press("Escape")
	p.wait(hides("Filter history"))
	for _, menu := range [][2]string{{"model", "Select model"}, {"help", "General"}, {"permissions", "Allow"}} {
		p.paste("/" + menu[0] + " ")
		p.press("Enter")
		p.record(menu[0], blocked, claudeWaiting, shows(menu[1]))
		p.press("Escape")
		p.record(menu[0]+"-closed", ready, claudeIdle, hides(menu[1]))
	}
	p.send("WRITE:" + p.project + "/note.txt")
	p.record("write", claudeRequest("Create file: note.txt", "1").withDetail("Do you want to create note.txt?"), claudeWaiting, shows("1. Yes"))
	p.press("Escape")
	p.record("write-refused", interrupted, claudeIdle, hides("1. Yes"))
	p.send("TOOL:EnterPlanMode TOOL:ExitPlanMode")
	p.record("plan", claudeRequest("Exit plan mode?").withDetail("Exit plan mode?"), claudeWaiting, shows("1. Yes"))
	p.press("Escape")
	p.record("plan-refused", interrupted, claudeIdle, hides("1. Yes"))
}

// claudeTools runs commands that wait on a pipe, in the renderer that searches in the footer.
func claudeTools(p *pane) {
	p.write("home/.claude/settings.json", `{"tui": "default"}`)
	p.check(syscall.Mkfifo(filepath.Join(p.project, "pipe"), 0o600))
	p.openClaude("--allowedTools=Bash")
	p.send("BASH:cat pipe")
	p.record("running", busy, claudeWorking, shows("$ cat pipe"))
	p.closePipe("pipe")
	p.wait(claudeIdle, shows(mockapi.DefaultReply))
	p.press("C-r")
	p.record("search", blocked, shows("search prompts"))
	p.press("Escape")
	p.wait(hides("search prompts"))
	p.send(`TOOL:Bash {"command": "cat pipe", "run_in_background": true}`)
	p.record("background", answered, shows("still running"))
	p.press("Down")
	p.record("footer", blocked, shows("to view tasks"))
	p.closePipe("pipe")
}

// claudeMimic has the model imitate what the adapter looks for.
func claudeMimic(p *pane) {
	p.openClaude()
	rule := strings.Repeat("─", 70)
	for _, reply := range []struct{ name, text string }{
		{"error", `API Error: 500 Internal server error`},
		{"dialog", `Do you want to proceed?\n❯ 1. Yes\n\nEsc to cancel · Tab to amend`},
		{"menu", `What do you want to do?\n❯ 1. Stop and wait for limit to reset\n\nEnter to confirm · Esc to cancel`},
		{"busy", `Like so:\n✢ Thinking…\n✻ API error · retrying in 18s · attempt 1/10\nesc to interrupt`},
		{"box", `Like so:\n` + rule + `\n❯` + "\u00a0" + `draft\n` + rule},
		{"interrupt", `Like so:\n⎿  Interrupted · What should Claude do instead?`},
	} {
		text := strings.ReplaceAll(reply.text, `\n`, "\n")
		p.send("SAY:" + reply.text)
		p.record(reply.name, answered.withReply(text), claudeIdle, shows(text+"✻"))
	}
	// Some versions draw this reply as a limit; only the done line tells.
	p.send("SAY:You've hit your session limit · resets 3pm (UTC)")
	p.record("limit", answered, claudeIdle, shows("(UTC) ✻"))
	p.send("ASK:What do you want to do?")
	p.record("question", claudeRequest("Question: What do you want to do?").withDetail("What do you want to do?"), claudeWaiting, shows("Type something"))
	p.press("Up")
	p.record("question-moved", claudeRequest("Question: What do you want to do?").withDetail("What do you want to do?"), hides("❯ 1. This"))
	p.press("Escape")
	p.wait(claudeIdle)
	p.send("BASH:touch 'Yes, I trust this folder'")
	p.record("trust", claudeRequest("touch 'Yes, I trust this folder'", "1").withDetail("Do you want to proceed?"), claudeWaiting, shows("1. Yes"))
}

func claudeErrors(p *pane) {
	p.agent.Env["CLAUDE_CODE_MAX_RETRIES"] = "1"
	p.openClaude()
	p.send("FAIL:400")
	p.record("400", failed.withDetail("The mock refuses this request"), claudeIdle, shows("API Error: 400"))
	p.send("FAIL:credit")
	p.record("credit", failed.withDetail("Credit balance too low"), claudeIdle, shows("Credit balance"))
	p.send("FAIL:529")
	p.record("529", unreachable.withDetail("Overloaded"), claudeIdle, shows("Overloaded"))
	p.send("FAIL:drop")
	p.record("drop", unreachable.withDetail("Connection"), claudeIdle, shows("API Error: Connection"))
	p.send("FAIL:429")
	p.record("429", limited.withDetail("Too many requests in one minute"), claudeIdle, shows("(429)"))
	p.send(`TOOL:Read {"file_path": "missing.txt"}`)
	p.record("tool", answered.withReply(mockapi.DefaultReply), claudeIdle, shows(mockapi.DefaultReply))
	p.paste("/nosuchcommand ")
	p.press("Enter")
	p.record("command", answered.withReply(mockapi.DefaultReply), claudeIdle, shows("Unknown command"))
}

// claudeRetries waits for the third attempt, from which the cause is shown.
func claudeRetries(p *pane) {
	p.openClaude()
	p.send("FAIL:500")
	p.record("500", busy.withDetail("500"), claudeWorking, shows("500 Internal server error · retrying"))
	p.press("Escape")
	p.wait(claudeIdle, hides("retrying"))
	p.clearClaude()
	p.send("FAIL:429")
	p.record("429", stillLimited.withDetail("429"), claudeWorking, shows("in one minute · retrying"))
}

func claudeLimit(p *pane) {
	p.agent.UseSubscription()
	p.openClaude("--settings", `{"autoContinueAtUsageLimit": false}`)
	reset := "limit · resets " + strings.Replace(p.mock.LimitReset().UTC().Format("3:04pm"), ":00", "", 1) + " (UTC)"
	// Some versions do not always open the menu at the first limit.
	for try := range 3 {
		prompt := fmt.Sprintf("try %d FAIL:limit", try)
		p.send(prompt)
		if shows("1. Stop")(p, p.wait(shows(prompt+" ⎿ You've hit"), either(claudeIdle, shows("1. Stop")))) == nil {
			break
		}
	}
	p.record("menu", stillLimited.withDetail(reset).withWaitKeys("Enter"), claudeWaiting, shows("❯ 1. Stop"))
	p.press("Down")
	p.record("menu-moved", stillLimited.withDetail(reset).withWaitKeys("Up", "Enter"), shows("❯ 2."))
	p.press("Up", "Enter")
	p.record("stopped", limited.withDetail(reset), claudeIdle, hides("1. Stop"))
	p.send("again FAIL:limit")
	p.record("again", limited.withDetail(reset), claudeIdle, shows("again FAIL:limit ⎿ You've hit"))
}

func claudeAutoResume(p *pane) {
	p.agent.UseSubscription()
	p.openClaude()
	p.send("FAIL:limit")
	p.record("armed", limited.withDetail("limit · resets"), claudeIdle, shows("Continuing automatically"))
}
