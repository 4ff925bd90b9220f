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

var codexKind = kind{
	name:  "codex",
	setUp: realagent.Codex,
	args:  func(args []string) []string { return append([]string{"--no-daemon"}, args...) },
	scenes: []scene{
		{name: "firstrun", width: 80, height: 24, steps: codexFirstRun},
		{name: "plain", width: 80, height: 24, steps: codexTour()},
		{name: "tiny", width: 36, height: 20, steps: codexTour(codexAsLaunched()...)},
		{name: "still", width: 120, height: 30, steps: func(p *pane) {
			p.agent.Env["NO_COLOR"] = "1"
			codexTour(append(codexAsLaunched(), "-c", "tui.animations=false")...)(p)
		}},
		{name: "views", width: 80, height: 24, steps: codexViews},
		{name: "requests", width: 70, height: 30, steps: codexRequests},
		{name: "work", width: 70, height: 20, steps: codexWork},
		{name: "mimic", width: 80, height: 24, steps: codexMimic},
		{name: "errors", width: 70, height: 24, steps: codexErrors},
	},
}

const codexPlaceholder = "Ask Codex to do"

var codexOnce, codexRefuse = []string{"1"}, []string{"Escape"}

// codexAsLaunched gives crux's own arguments, which change the title.
func codexAsLaunched() []string {
	_, args, _ := codex.New().LaunchCmd(types.AgentConfig{Args: []string{"--no-daemon"}})
	return args[:len(args)-1]
}

// codexIdleTitle is Codex's own title without a spinner, or the one that crux asks for.
var codexIdleTitle = regexp.MustCompile(`^(?:[\w/].* \| )?shop$|Ready \| `)

// codexEnded holds when the transcript has so many ended turns, and the title has caught up.
func codexEnded(turns int) condition {
	return func(p *pane, s shot) error {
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
	p.takeBlank()
	p.take("trust", blocked.saying("trust this folder"), shows("Trust and continue"))
	p.stop()
	p.start("-c", `hooks.Stop=[{hooks=[{type="command",command="true"}]}]`)
	p.take("hooks", blocked.saying("hooks"), shows("Trust all"))
	p.stop()
	p.start("-c", `model_provider="openai"`)
	p.take("signin", blocked.saying("sign in"), shows("Device Code"))
	p.stop()
	p.start("--model", "gpt-5.6-sol")
	p.take("migration", blocked.saying("newer model"), shows("existing model"))
}

// codexTour visits each main state once, to be repeated in other sizes and looks.
func codexTour(args ...string) func(*pane) {
	return func(p *pane) {
		p.openCodex(args...)
		p.take("fresh", ready)
		p.send("HOLD:a STALL:b LONG:4")
		p.take("thinking", busy, shows("Working"))
		p.mock.Release("a")
		p.take("streaming", busy, shows("Row 2 of"))
		p.paste("one more\n\n1. thing")
		p.take("streaming-draft", busy.draft("one more 1. thing"), shows("thing"))
		p.mock.Release("b")
		p.take("draft", answered.draft("one more 1. thing"), codexEnded(1))
		p.press("C-c")
		p.take("answered", answered.replying(mockapi.LongReply(4)), shows(codexPlaceholder))
		p.send("BASH:touch ../made")
		p.take("command", blocked.asking("run touch ../made", codexOnce, codexRefuse), shows("Yes, proceed"))
		p.press("Escape")
		p.take("denied", interrupted, codexEnded(2))
		p.send("FAIL:401")
		p.take("error", failed.saying("401"), codexEnded(3))
		p.send("FAIL:limit")
		p.take("limit", limited.saying("try again at"), codexEnded(4))
		p.send("SAY:better")
		p.take("recovered", answered.replying("better"), codexEnded(5))
	}
}

func codexViews(p *pane) {
	p.openCodex()
	p.send("LONG:60")
	p.take("long", answered, codexEnded(1))
	p.press("PageUp")
	p.take("scrolled", ready, shows("Back to bottom"))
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
		p.take(view.name, view.want, shows(view.text))
	}
	p.press("Escape")
	p.wait(shows(codexPlaceholder))
	p.paste(strings.Repeat("long ", 400))
	p.take("folded", answered.draft("[Pasted Content 2000 chars]"), shows("Pasted"))
	p.press("C-c")
	p.paste("/model")
	p.take("menu", ready.draft("/model"), shows("choose what model"))
	p.press("Enter")
	p.take("picker", blocked.saying("Select Model"), shows("Select Model"))
}

func codexRequests(p *pane) {
	p.openCodex("--sandbox", "read-only", "--enable", "default_mode_request_user_input")
	p.send("WRITE:notes.txt")
	edit := blocked.asking("shop/notes.txt", codexOnce, codexRefuse)
	p.take("edit", edit, shows("Yes, proceed"))
	p.press("Down")
	p.take("edit-moved", edit, shows("› 2."))
	p.press(codexOnce...)
	p.take("edited", answered, codexEnded(1))

	escalated := func(command string) {
		p.send(fmt.Sprintf(`TOOL:exec_command {"cmd": %q, "sandbox_permissions": "require_escalated", "justification": "Why not?"}`, command))
	}
	wide := "echo" + strings.Repeat(" word", 20)
	escalated(wide + "\ntouch made")
	p.take("lines", blocked.asking("run "+wide+" ⏎ touch made", codexOnce, codexRefuse), shows("Yes, proceed"))
	p.press(codexRefuse...)
	p.wait(codexEnded(2))
	escalated(strings.Repeat("echo\n", 40) + "touch made")
	p.take("cut", blocked.asking("run echo ⏎ echo", codexOnce, codexRefuse).partly(), shows("view all"))
	p.press(codexRefuse...)
	p.wait(codexEnded(3))

	p.send("ASK:Which way?")
	question := blocked.asking("Which way?", nil, codexRefuse)
	p.take("question", question, shows("The other way"))
	p.press("Down")
	p.take("question-moved", question, shows("› 2."))
	p.press(codexRefuse...)
	p.take("unanswered", interrupted, codexEnded(4))
}

// codexWork has a turn use tools before it replies, and fills the input beyond its height.
func codexWork(p *pane) {
	p.openCodex()
	p.send("STALL:a LONG:4 BASH:ls")
	p.take("streaming", busy, shows("Row 2 of"))
	p.paste("and then this")
	p.press("Tab")
	p.take("queued", busy, shows("Queued"))
	p.mock.Release("a")
	p.take("answered", answered.replying(mockapi.DefaultReply), codexEnded(2))
	for row := range 24 {
		p.paste(fmt.Sprintf("line %d\n", row))
	}
	p.paste("the end")
	p.take("tall", answered.draft("line 23 the end"), shows("the end"))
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
		p.take(fmt.Sprint("reply", i+1), answered, codexEnded(i+1))
	}
	p.paste("1. Yes, proceed (y)")
	p.take("choice", answered.draft("1. Yes, proceed (y)"), hides(codexPlaceholder))
	p.press("C-c")
	p.paste(codexPlaceholder + " anything")
	p.take("placeholder", answered.draft(codexPlaceholder+" anything"), cursorAt(26))
}

func codexErrors(p *pane) {
	p.openCodex()
	for i, failure := range []struct {
		kind string
		want
	}{{"400", failed}, {"credit", limited}, {"429", limited}, {"500", unreachable}, {"529", unreachable}, {"drop", unreachable}} {
		p.send("FAIL:" + failure.kind)
		p.take(failure.kind, failure.want, codexEnded(i+1))
	}
}
