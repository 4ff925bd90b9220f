package main

import (
	"os"
	"path/filepath"
	"strings"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
)

var openCodeKind = kind{
	name:  "opencode",
	setUp: realagent.OpenCode,
	scenes: []scene{
		{name: "plain", width: 80, height: 24, steps: openCodeTour("opencode")},
		{name: "small", width: 44, height: 20, steps: openCodeTour("system")},
		{name: "sidebar", width: 150, height: 32, steps: openCodeTour("lucent-orng")}, // a theme with no backgrounds
		{name: "views", width: 80, height: 24, steps: openCodeViews},
	},
}

// openCodeIdle holds once the progress bar has gone.
func openCodeIdle(p *pane, s shot) error {
	for _, met := range []condition{hides("■"), hides("⬝")} {
		if err := met(p, s); err != nil {
			return err
		}
	}
	return shows("First")(p, s)
}

func (p *pane) openOpenCode(theme string) {
	p.write("home/.config/opencode/tui.json", `{"theme": "`+theme+`"}`)
	p.agent.Env["OPENCODE_CONFIG_CONTENT"] = `{"permission": {"bash": "ask", "edit": "ask"}}`
	p.start()
	p.takeBlank()
	p.take("fresh", ready, openCodeIdle, shows("Ask anything"))
}

func (p *pane) interruptOpenCode() {
	p.press("Escape")
	p.wait(shows("again"))
	p.press("Escape")
}

// openCodeTour visits each main state once, to be repeated in other sizes and looks.
func openCodeTour(theme string) func(*pane) {
	return func(p *pane) {
		p.openOpenCode(theme)
		p.send("STALL:a LONG:2")
		p.take("streaming", busy, shows("Row 1 of"))
		p.paste("one more\nthing")
		p.take("streaming-draft", busy.draft("one more thing"), shows("thing"))
		p.mock.Release("a")
		p.take("draft", answered.draft("one more thing").replying(mockapi.LongReply(2)), openCodeIdle, shows("Row 2 of"))
		p.press("C-c")
		p.take("answered", answered, hides("one more"))

		escape := []string{"Escape"}
		p.send("BASH:touch new.txt")
		p.take("permission", blocked.asking("touch new.txt", []string{"Enter"}, escape), shows("Allow once"))
		p.press("Escape")
		p.take("refused", interrupted, openCodeIdle, hides("Allow once"))
		p.send("ASK:Shall I keep the old name or pick a new one?")
		p.take("question", blocked.asking("keep the old name or pick a new one?", nil, escape), shows("Type your own"))
		p.press("Escape")
		p.wait(openCodeIdle, hides("Type your own"))

		p.send("STALL:never LONG:3")
		p.wait(shows("Row 1 of 3"))
		p.interruptOpenCode()
		p.take("interrupted", interrupted, openCodeIdle, shows("interrupted"))
		p.send("FAIL:401")
		p.take("key", failed.saying("invalid x-api-key"), openCodeIdle, shows("x-api-key"))
		p.send("FAIL:limit")
		p.take("limit", limited.saying("usage limit"), openCodeIdle, shows("its usage"))
		p.send("FAIL:500")
		p.take("server", unreachable.saying("Internal server error"), openCodeIdle, shows("Internal server"))
		p.send("FAIL:429-slow")
		p.take("retry", waitsOut.saying("many requests"), shows("attempt"))
	}
}

func openCodeViews(p *pane) {
	p.write("shop/notes.txt", "some notes\n")
	p.openOpenCode("opencode")
	p.send(`SAY:△ Permission required\n\nCommands               esc\n\nRate limit reached [retrying in 4s attempt #2] esc interrupt`)
	p.take("mimic", answered, openCodeIdle, shows("▣"))
	p.press("C-p")
	p.take("palette", blocked.saying("Commands"), shows("Switch session"))
	p.press("Escape")
	p.wait(hides("Switch session"))
	p.press("C-x", "s")
	p.take("status", blocked.saying("Status"), shows("No MCP"))
	p.press("Escape")
	p.wait(hides("No MCP"))
	p.press("-l", "see @note")
	p.take("completion", want{state: ready.state, Idle: true}.draft("see @note"), shows("notes.txt"))
	p.press("C-c")
	p.wait(hides("@note"))
	p.press("!")
	p.take("shell", shellMode, shows("exit shell"))
	p.press("Escape")
	p.wait(openCodeIdle, hides("exit shell"))

	enter := []string{"Enter"}
	escape := []string{"Escape"}
	p.send("WRITE:" + filepath.Join(p.project, "notes.txt"))
	p.take("edit", blocked.asking("Edit notes.txt", enter, escape), shows("Allow once"))
	p.press("Right")
	p.take("edit-always", blocked.asking("Edit notes.txt", []string{"Left", "Enter"}, escape))
	p.press("Enter")
	p.take("always", blocked.saying("always allow"), shows("Confirm"))
	p.press("Escape")
	p.wait(shows("Allow once"))
	p.press("Left")
	p.take("edit-reject", blocked.asking("Edit notes.txt", []string{"Left", "Left", "Enter"}, escape))
	p.press("Left", "Left", "Enter")
	p.wait(openCodeIdle, shows(mockapi.DefaultReply), func(p *pane, _ shot) error {
		if data, _ := os.ReadFile(filepath.Join(p.project, "notes.txt")); string(data) != mockapi.Written {
			return os.ErrNotExist
		}
		return nil
	})

	p.send("WRITE:" + filepath.Join(p.dir, "outside.txt"))
	p.take("outside", blocked.asking("Access external directory", enter, escape), shows("Allow once"))
	p.press("Escape")
	p.wait(openCodeIdle, hides("Allow once"))
	p.send(`TOOL:bash {"command": "echo one\nrm two", "description": "two lines"}`)
	p.take("lines", blocked.asking("echo one ⏎ rm two", enter, escape), shows("Allow once"))
	p.press("Escape")
	p.wait(openCodeIdle, hides("Allow once"))
	p.send("BASH:echo" + strings.Repeat(" word", 200))
	p.take("cut", blocked.asking("echo word word", enter, escape).partly(), shows("Allow once"))
	p.press("Escape")
	p.wait(openCodeIdle, hides("Allow once"))

	p.send(`TOOL:task {"description": "look", "prompt": "BASH\u003atouch new.txt", "subagent_type": "general"}`)
	p.take("subagent", blocked.asking("touch new.txt", enter, escape), shows("Allow once"))
	p.press("Escape")
	p.take("subagent-refused", blocked.asking("refusal", nil, enter), shows("Reject permission"))
	p.press("Enter")
	p.wait(openCodeIdle, hides("Reject permission"))
	p.press("C-x", "Down")
	p.take("subagent-view", blocked.saying("Up goes back"), shows("Parent"))
	p.press("Up")
	p.wait(openCodeIdle, hides("Parent"))
	p.send("FAIL:drop")
	p.take("reconnecting", busy.saying("connect"), shows("attempt"))
}
