package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
	"crux/pkg/types"
	"crux/plugins/codex"
)

var codexKind = agentKind{
	name:  "codex",
	setUp: realagent.Codex,
	args:  func(args []string) []string { return append([]string{"--no-daemon"}, args...) },
	scenes: []scene{
		{name: "firstrun", width: 80, height: 24, steps: codexFirstRun},
		{name: "plain", width: 80, height: 24, steps: codexMainStates()},
		{name: "tiny", width: 36, height: 20, steps: codexMainStates(codexLaunchArgs()...)},
		{name: "still", width: 120, height: 30, steps: func(p *pane) {
			p.agent.Env["NO_COLOR"] = "1"
			codexMainStates(append(codexLaunchArgs(), "-c", "tui.animations=false")...)(p)
		}},
		{name: "views", width: 80, height: 24, steps: codexViews},
		{name: "requests", width: 70, height: 30, steps: codexRequests},
		{name: "work", width: 70, height: 20, steps: codexWork},
		{name: "mimic", width: 80, height: 24, steps: codexMimic},
		{name: "errors", width: 70, height: 24, steps: codexErrors},
	},
}

const codexPlaceholder = "Ask Codex to do"

var codexApprove, codexDeny = []string{"1"}, []string{"Escape"}

// codexLaunchArgs gives crux's own arguments, which change the title.
func codexLaunchArgs() []string {
	_, args, _ := codex.New().LaunchCmd(types.AgentConfig{Args: []string{"--no-daemon"}})
	return args[:len(args)-1]
}

// codexIdleTitle is Codex's own title without a spinner, or the one that crux asks for.
var codexIdleTitle = regexp.MustCompile(`^(?:[\w/].* \| )?shop$|Ready \| `)

// codexEnded holds when the transcript has so many ended turns, and the title has caught up.
func codexEnded(turns int) condition {
	return func(p *pane, s snapshot) error {
		var ended int
		paths, _ := filepath.Glob(filepath.Join(p.agent.Env["HOME"], ".codex/sessions/*/*/*/*.jsonl"))
		for _, path := range paths {
			data, _ := os.ReadFile(path)
			ended += strings.Count(string(data), `"type":"task_complete"`) + strings.Count(string(data), `"type":"turn_aborted"`)
		}
		if ended != turns || !codexIdleTitle.MatchString(s.Title) {
			return fmt.Errorf("%d of %d turns have ended, and the title is %q", ended, turns, s.Title)
		}
		return nil
	}
}

func (p *pane) openCodex(args ...string) {
	p.start(args...)
	p.wait(codexEnded(0), shows(codexPlaceholder))
}

func codexFirstRun(p *pane) {
	// Codex asks only about a folder that has something to trust.
	p.check(os.MkdirAll(filepath.Join(p.dir, "other", ".codex"), 0o700))
	p.write("other/.codex/config.toml", `developer_instructions = "Be brief."`)
	p.start("--cd", filepath.Join(p.dir, "other"))
	p.recordBlank()
	p.record("trust", blocked.withDetail("trust this folder"), shows("Trust and continue"))
	p.stop()
	p.start("-c", `hooks.Stop=[{hooks=[{type="command",command="true"}]}]`)
	p.record("hooks", blocked.withDetail("hooks"), shows("Trust all"))
	p.stop()
	p.start("-c", `model_provider="openai"`)
	p.record("signin", blocked.withDetail("sign in"), shows("Device Code"))
	p.stop()
	p.start("--model", "gpt-5.6-sol")
	p.record("migration", blocked.withDetail("newer model"), shows("existing model"))
}

// codexMainStates visits each main state once, to be repeated in other sizes and themes.
func codexMainStates(args ...string) func(*pane) {
	return func(p *pane) {
		p.openCodex(args...)
		p.record("fresh", ready)
		p.send("HOLD:a STALL:b LONG:4")
		p.record("thinking", busy, shows("Working"))
		p.mock.Release("a")
		p.record("streaming", busy, shows("Row 2 of"))
		p.paste("one more\n\n1. thing")
		p.record("streaming-draft", busy.withDraft("one more 1. thing"), shows("thing"))
		p.mock.Release("b")
		p.record("draft", answered.withDraft("one more 1. thing"), codexEnded(1))
		p.press("C-c")
		p.record("answered", answered.withReply(mockapi.LongReply(4)), shows(codexPlaceholder))
		p.send("BASH:touch ../made")
		p.record("command", blocked.withRequest("run touch ../made", codexApprove, codexDeny), shows("Yes, proceed"))
		p.press("Escape")
		p.record("denied", interrupted, codexEnded(2))
		p.send("FAIL:401")
		p.record("error", failed.withDetail("401"), codexEnded(3))
		p.send("FAIL:limit")
		p.record("limit", limited.withDetail("try again at"), codexEnded(4))
		p.send("SAY:better")
		p.record("recovered", answered.withReply("better"), codexEnded(5))
	}
}

func codexViews(p *pane) {
	p.openCodex()
	p.send("LONG:60")
	p.record("long", answered, codexEnded(1))
	p.press("PageUp")
	p.record("scrolled", ready, shows("Back to bottom"))
	open := "Back to bottom"
	for _, view := range []struct {
		name, key, text string
		want
	}{
		{"search", "C-r", "reverse-i-search", blocked},
		{"agents", "Left", "command center", blocked},
		{"warnings", "F2", "dismiss", blocked},
		{"shell", "!", "Shell mode", want{state: types.StateReady, Ending: types.EndAnswered, Draft: "!"}},
	} {
		p.press("Escape")
		p.wait(hides(open))
		p.press(view.key)
		open = view.text
		p.record(view.name, view.want, shows(view.text))
	}
	p.press("Escape")
	p.wait(shows(codexPlaceholder))
	p.paste(strings.Repeat("long ", 400))
	p.record("folded", answered.withDraft("[Pasted Content 2000 chars]"), shows("Pasted"))
	p.press("C-c")
	p.paste("/model")
	p.record("menu", ready.withDraft("/model"), shows("choose what model"))
	p.press("Enter")
	p.record("picker", blocked.withDetail("Select Model"), shows("Select Model"))
}

func codexRequests(p *pane) {
	p.openCodex("--sandbox", "read-only", "--enable", "default_mode_request_user_input")
	p.send("WRITE:notes.txt")
	edit := blocked.withRequest("shop/notes.txt", codexApprove, codexDeny)
	p.record("edit", edit, shows("Yes, proceed"))
	p.press("Down")
	p.record("edit-moved", edit, shows("› 2."))
	p.press(codexApprove...)
	p.record("edited", answered, codexEnded(1))

	escalated := func(command string) {
		p.send(fmt.Sprintf(`TOOL:exec_command {"cmd": %q, "sandbox_permissions": "require_escalated", "justification": "Why not?"}`, command))
	}
	wide := "echo" + strings.Repeat(" word", 20)
	escalated(wide + "\ntouch made")
	p.record("lines", blocked.withRequest("run "+wide+" ⏎ touch made", codexApprove, codexDeny), shows("Yes, proceed"))
	p.press(codexDeny...)
	p.wait(codexEnded(2))
	escalated(strings.Repeat("echo\n", 40) + "touch made")
	p.record("cut", blocked.withRequest("run echo ⏎ echo", codexApprove, codexDeny).partial(), shows("view all"))
	p.press(codexDeny...)
	p.wait(codexEnded(3))

	p.send("ASK:Which way?")
	question := blocked.withRequest("Which way?", nil, codexDeny)
	p.record("question", question, shows("The other way"))
	p.press("Down")
	p.record("question-moved", question, shows("› 2."))
	p.press(codexDeny...)
	p.record("unanswered", interrupted, codexEnded(4))
}

// codexWork has a turn use tools before it replies, and fills the input beyond its height.
func codexWork(p *pane) {
	p.openCodex()
	p.send("STALL:a LONG:4 BASH:ls")
	p.record("streaming", busy, shows("Row 2 of"))
	p.paste("and then this")
	p.press("Tab")
	p.record("queued", busy, shows("Queued"))
	p.mock.Release("a")
	p.record("answered", answered.withReply(mockapi.DefaultReply), codexEnded(2))
	for row := range 24 {
		p.paste(fmt.Sprintf("line %d\n", row))
	}
	p.paste("the end")
	p.record("tall", answered.withDraft("line 23 the end"), shows("the end"))
}

// codexMimic has replies quote what the adapter looks for.
func codexMimic(p *pane) {
	p.openCodex()
	for i, reply := range []string{
		"Working (3s • esc to interrupt)",
		`Seen:\n\n■ You’ve hit your usage limit.`,
		`Would you like to run the following command?\n\n$ ls\n\n› 1. Yes, proceed (y)\n\nPress enter to confirm or esc to cancel`,
	} {
		p.send("SAY:" + reply)
		p.record(fmt.Sprint("reply", i+1), answered, codexEnded(i+1))
	}
	p.paste("1. Yes, proceed (y)")
	p.record("choice", answered.withDraft("1. Yes, proceed (y)"), hides(codexPlaceholder))
	p.press("C-c")
	p.paste(codexPlaceholder + " anything")
	p.record("placeholder", answered.withDraft(codexPlaceholder+" anything"), cursorAt(26))
}

func codexErrors(p *pane) {
	p.openCodex()
	for i, failure := range []struct {
		agentKind string
		want
	}{{"400", failed}, {"credit", limited}, {"429", limited}, {"500", unreachable}, {"529", unreachable}, {"drop", unreachable}} {
		p.send("FAIL:" + failure.agentKind)
		p.record(failure.agentKind, failure.want, codexEnded(i+1))
	}
}
