package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"

	"crux/e2e/mockapi"
)

// A scene is one run of the agent. Its name has no hyphen, and starts its files' names.
type scene struct {
	name          string
	width, height int
	// notRoot runs the agent as nobody when the caller is root.
	notRoot bool
	steps   func(*pane)
}

var scenes = []scene{
	{name: "firstrun", width: 80, height: 24, notRoot: true, steps: firstRun},
	{name: "firstrunsmall", width: 40, height: 24, notRoot: true, steps: firstRun},
	{name: "plain", width: 80, height: 24, steps: tour(`{}`)},
	{name: "tiny", width: 30, height: 16, steps: tour(`{}`)},
	{name: "classic", width: 100, height: 30, steps: tour(`{"tui": "default"}`)},
	{name: "light", width: 160, height: 45, steps: tour(
		`{"theme": "light", "showTurnDuration": false, "statusLine": {"type": "command", "command": "echo 'main · esc to interrupt'"}}`,
		"--name", "lead")},
	{name: "nocolor", width: 60, height: 20, steps: func(p *pane) {
		p.agent.Env["NO_COLOR"] = "1"
		tour(`{}`)(p)
	}},
	{name: "input", width: 80, height: 24, steps: input},
	{name: "views", width: 80, height: 24, steps: views},
	{name: "tools", width: 80, height: 24, steps: tools},
	{name: "mimic", width: 80, height: 24, steps: mimic},
	{name: "errors", width: 70, height: 24, steps: apiErrors},
	{name: "retry", width: 100, height: 24, steps: retries},
	{name: "limit", width: 80, height: 24, steps: usageLimit},
	{name: "limitsmall", width: 36, height: 24, steps: usageLimit},
	{name: "autoresume", width: 80, height: 24, steps: autoResume},
}

// open starts the agent and waits for its prompt.
func (p *pane) open(args ...string) {
	p.start(args...)
	p.wait(idle, shows("❯"))
}

// clear empties the box. A second C-c soon after the first would exit.
func (p *pane) clear() {
	p.press("C-c")
	p.wait(cursorAt(2), hides("Ctrl-C again"), hides("Ctrl+C again"))
}

func firstRun(p *pane) {
	p.write("home/.claude.json", `{"hasCompletedOnboarding": true}`)
	p.start("--permission-mode", "bypassPermissions")
	p.shots = append(p.shots, shot{name: p.scene.name + "-blank", state: unknown.state, ansi: p.look().ansi, Width: p.scene.width})
	p.take("trust", blocked.saying("trust this folder; Down, then Enter"), shows("I trust this folder"))
	p.press("Down")
	p.wait(shows("❯ Yes"))
	p.press("Enter")
	p.take("key", blocked.saying("API key in its environment; Up, then Enter"), shows("use this API key"))
	p.press("Up")
	p.wait(shows("❯ Yes"))
	p.press("Enter")
	p.take("bypass", blocked.saying("never ask for permission; Down, then Enter"), shows("Yes, I accept"))
	p.press("Down")
	p.wait(shows("❯ Yes"))
	p.press("Enter")
	p.take("accepted", ready, idle, shows("bypass permissions on"))
}

// tour visits each main state once, to be repeated in other sizes and looks.
func tour(settings string, args ...string) func(*pane) {
	return func(p *pane) {
		p.agent.Env["CLAUDE_CODE_MAX_RETRIES"] = "1"
		p.write("home/.claude/settings.json", settings)
		p.open(args...)
		p.take("fresh", ready)

		p.send("HOLD:a STALL:b LONG:4")
		p.take("thinking", busy, working, shows("…"))
		p.mock.Release("a")
		p.take("streaming", busy, working, shows("Row 2 of"))
		p.paste("one more thing")
		if p.agent.Env["NO_COLOR"] == "" { // without colours, nothing shows this turn
			p.take("streaming-draft", busy.draft("one more thing"), working, shows("more thing"))
		}
		p.mock.Release("b")
		p.take("draft", answered.draft("one more thing").replying(mockapi.LongReply(4)), idle, shows("Row 4 of"))
		p.press("Home")
		p.take("draft-home", answered.draft("one more thing"), cursorAt(2))
		p.clear()

		p.send("BASH:touch new.txt")
		p.take("permission", blocked.saying("Do you want to proceed?"), waiting, shows("1. Yes"))
		p.press("Escape")
		p.take("refused", interrupted, idle, shows("Interrupted"))
		p.send("ASK:Shall I keep the old name or pick a new one?")
		p.take("question", blocked.saying("pick a new one?"), waiting, shows("Chat about"))
		p.press("Escape")
		p.take("declined", interrupted, idle, shows("Declined"))

		p.send("FAIL:429-slow")
		p.take("retry", waitsOut.saying("retrying in"), working, shows("retrying"))
		p.press("Escape")
		p.wait(idle, hides("retrying"))
		p.clear()
		p.send("FAIL:500")
		p.take("500", unreachable.saying("500 Internal server error. This is a server-side issue, usually temporary"), idle, shows("API Error: 500"))
		p.send("FAIL:401")
		p.take("401", failed.saying("Invalid API key · Fix external API key"), idle, shows("Invalid API key"))
		p.send("FAIL:limit")
		p.take("limit", limited.saying("(429) · The account has reached its usage limit"), idle, shows("its usage limit"))
		p.send("SAY:All is well.")
		p.take("recovered", answered.replying("All is well."), idle, shows("● All is well."))
	}
}

func input(p *pane) {
	p.open()
	drafts := []struct{ name, text string }{
		{"lines", "first\n\n❯ third"},
		{"wrapped", strings.Repeat("many words ", 20) + "end"},
		{"rules", "above\n" + strings.Repeat("─", 76) + "\n❯\u00a0below"},
		{"ghostly", "Resend your message to try again"},
		{"letter", "x"},
	}
	for _, draft := range drafts {
		p.paste(draft.text)
		p.take(draft.name, ready.draft(draft.text), shows(draft.text))
		if !strings.Contains(draft.text, "\n") && len(draft.text) < 70 {
			p.press("Home")
			p.take(draft.name+"-home", ready.draft(draft.text), cursorAt(2))
		}
		p.clear()
	}
	p.press("Space")
	p.take("space", ready.draft(" "), cursorAt(3))
	p.clear()
	p.paste(mockapi.LongReply(30))
	p.take("folded", ready.draft("[Pasted text #1 +29 lines]"), shows("[Pasted text"))
	p.clear()
	for row := range 14 {
		p.paste(fmt.Sprintf("line %d\n", row))
		p.wait(shows(fmt.Sprintf("line %d", row)))
	}
	p.take("tall", ready.draft("line 13"))
	p.clear()
	p.press("/", "c")
	p.take("commands", ready.draft("/c"), shows("/clear"))
	p.clear()
	p.press("?")
	p.take("help", ready, shows("for shell mode"))
	p.press("Escape")
	p.wait(hides("for file paths"))
	p.press("!")
	p.take("shell", shellMode.draft("!"), shows("shell mode"))
	p.paste("ls -l")
	p.take("shell-draft", shellMode.draft("!ls -l"), shows("ls -l"))
	p.clear()
}

func views(p *pane) {
	p.open()
	p.send("STALL:a LONG:80")
	p.wait(shows("Row 40 of"))
	p.paste("and then this")
	p.press("Enter")
	p.take("queued", busy, working, shows("Press up to edit"))
	p.mock.Release("a")
	p.wait(idle, shows(mockapi.DefaultReply))
	p.send("STALL:b LONG:6")
	p.wait(shows("Row 3 of 6"))
	p.press("Escape")
	p.take("interrupted", interrupted, idle, shows("Interrupted"))
	p.send("HOLD:c")
	p.wait(working)
	p.press("Escape")
	p.take("taken-back", interrupted.draft("HOLD:c"), idle, cursorAt(8))
	p.clear()
	p.press("PageUp")
	p.take("scrolled", ready, shows("Jump to bottom"))
	p.press("C-End")
	p.press("C-o")
	p.take("transcript", blocked, shows("detailed transcript"))
	p.press("C-o")
	p.wait(hides("detailed transcript"))
	p.press("C-r")
	p.take("history", blocked, shows("Filter history"))
	p.press("Escape")
	p.wait(hides("Filter history"))
	for _, menu := range [][2]string{{"model", "Select model"}, {"help", "General"}, {"permissions", "Allow"}} {
		p.paste("/" + menu[0] + " ")
		p.press("Enter")
		p.take(menu[0], blocked, waiting, shows(menu[1]))
		p.press("Escape")
		p.take(menu[0]+"-closed", ready, idle, hides(menu[1]))
	}
	p.send("WRITE:" + p.project + "/note.txt")
	p.take("write", blocked.saying("Do you want to create note.txt?"), waiting, shows("1. Yes"))
	p.press("Escape")
	p.take("write-refused", interrupted, idle, hides("1. Yes"))
	p.send("TOOL:EnterPlanMode TOOL:ExitPlanMode")
	p.take("plan", blocked.saying("Exit plan mode?"), waiting, shows("1. Yes"))
	p.press("Escape")
	p.take("plan-refused", interrupted, idle, hides("1. Yes"))
}

// tools runs commands that wait on a pipe, in the renderer that searches in the footer.
func tools(p *pane) {
	p.write("home/.claude/settings.json", `{"tui": "default"}`)
	p.check(syscall.Mkfifo(filepath.Join(p.project, "pipe"), 0o600))
	p.open("--allowedTools=Bash")
	p.send("BASH:cat pipe")
	p.take("running", busy, working, shows("$ cat pipe"))
	p.feed("pipe")
	p.wait(idle, shows(mockapi.DefaultReply))
	p.press("C-r")
	p.take("search", blocked, shows("search prompts"))
	p.press("Escape")
	p.wait(hides("search prompts"))
	p.send(`TOOL:Bash {"command": "cat pipe", "run_in_background": true}`)
	p.take("background", answered, shows("still running"))
	p.press("Down")
	p.take("footer", blocked, shows("to view tasks"))
	p.feed("pipe")
}

// mimic has the model imitate what the adapter looks for.
func mimic(p *pane) {
	p.open()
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
		p.take(reply.name, answered.replying(text), idle, shows("●"+text+"✻"))
	}
	// Claude Code itself draws this reply as a limit; only the done line tells.
	p.send("SAY:You've hit your session limit · resets 3pm (UTC)")
	p.take("limit", answered, idle, shows("⎿ You've hit your session limit · resets 3pm (UTC) ✻"))
	p.send("ASK:What do you want to do?")
	p.take("question", blocked.saying("What do you want to do?"), waiting, shows("Chat about"))
	p.press("Up")
	p.take("question-moved", blocked.saying("What do you want to do?"), hides("❯ 1. This"))
	p.press("Escape")
	p.wait(idle)
	p.send("BASH:touch 'Yes, I trust this folder'")
	p.take("trust", blocked.saying("Do you want to proceed?"), waiting, shows("1. Yes"))
}

func apiErrors(p *pane) {
	p.agent.Env["CLAUDE_CODE_MAX_RETRIES"] = "1"
	p.open()
	p.send("FAIL:400")
	p.take("400", failed.saying("The mock refuses this request"), idle, shows("API Error: 400"))
	p.send("FAIL:credit")
	p.take("credit", failed.saying("Credit balance too low"), idle, shows("Credit balance"))
	p.send("FAIL:529")
	p.take("529", unreachable.saying("Overloaded"), idle, shows("Overloaded"))
	p.send("FAIL:drop")
	p.take("drop", unreachable.saying("Connection"), idle, shows("API Error: Connection"))
	p.send("FAIL:429")
	p.take("429", limited.saying("Too many requests in one minute"), idle, shows("(429)"))
	p.send(`TOOL:Read {"file_path": "missing.txt"}`)
	p.take("tool", answered.replying(mockapi.DefaultReply), idle, shows(mockapi.DefaultReply))
	p.paste("/nosuchcommand ")
	p.press("Enter")
	p.take("command", answered.replying(mockapi.DefaultReply), idle, shows("Unknown command"))
}

// retries waits for the third attempt, from which the cause is shown.
func retries(p *pane) {
	p.open()
	p.send("FAIL:500")
	p.take("500", busy.saying("500"), working, shows("500 Internal server error · retrying"))
	p.press("Escape")
	p.wait(idle, hides("retrying"))
	p.clear()
	p.send("FAIL:429")
	p.take("429", waitsOut.saying("429"), working, shows("in one minute · retrying"))
}

func usageLimit(p *pane) {
	p.agent.Subscribe()
	p.open("--settings", `{"autoContinueAtUsageLimit": false}`)
	reset := "limit · resets " + strings.Replace(p.mock.LimitReset().UTC().Format("3:04pm"), ":00", "", 1) + " (UTC)"
	p.send("FAIL:limit")
	p.take("menu", waitsOut.saying(reset).picking("Enter"), waiting, shows("❯ 1. Stop"))
	p.press("Down", "Down")
	p.take("menu-moved", waitsOut.saying(reset).picking("Up", "Up", "Enter"), shows("❯ 3."))
	p.press("Up", "Up", "Enter")
	p.take("stopped", limited.saying(reset), idle, hides("1. Stop"))
	p.send("again FAIL:limit")
	p.take("again", limited.saying(reset), idle, shows("/upgrade"))
}

func autoResume(p *pane) {
	p.agent.Subscribe()
	p.open()
	p.send("FAIL:limit")
	p.take("armed", limited.saying("limit · resets"), idle, shows("Continuing automatically"))
}
