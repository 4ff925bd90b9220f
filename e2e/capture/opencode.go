package main

import (
	"os"
	"path/filepath"
	"strings"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
)

var openCodeKind = agentKind{
	name:  "opencode",
	setUp: realagent.OpenCode,
	scenes: []scene{
		{name: "plain", width: 80, height: 24, steps: openCodeMainStates("opencode")},
		{name: "small", width: 44, height: 20, steps: openCodeMainStates("system")},
		{name: "sidebar", width: 150, height: 32, steps: openCodeMainStates("lucent-orng")}, // a theme with no backgrounds
		{name: "views", width: 80, height: 24, steps: openCodeViews},
	},
}

// openCodeIdle holds once the progress bar has gone.
func openCodeIdle(p *pane, s snapshot) error {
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
	p.recordBlank()
	p.record("fresh", ready, openCodeIdle, shows("Ask anything"))
}

func (p *pane) interruptOpenCode() {
	p.press("Escape")
	p.wait(shows("again"))
	p.press("Escape")
}

// openCodeMainStates visits each main state once, to be repeated in other sizes and themes.
func openCodeMainStates(theme string) func(*pane) {
	return func(p *pane) {
		p.openOpenCode(theme)
		p.send("STALL:a LONG:2")
		p.record("streaming", busy, shows("Row 1 of"))
		p.paste("one more\nthing")
		p.record("streaming-draft", busy.withDraft("one more thing"), shows("thing"))
		p.mock.Release("a")
		p.record("draft", answered.withDraft("one more thing").withReply(mockapi.LongReply(2)), openCodeIdle, shows("Row 2 of"))
		p.press("C-c")
		p.record("answered", answered, hides("one more"))

		escape := []string{"Escape"}
		p.send("BASH:touch new.txt")
		p.record("permission", blocked.withRequest("touch new.txt", []string{"Enter"}, escape), shows("Allow once"))
		p.press("Escape")
		p.record("refused", interrupted, openCodeIdle, hides("Allow once"))
		p.send("ASK:Shall I keep the old name or pick a new one?")
		p.record("question", blocked.withRequest("keep the old name or pick a new one?", nil, escape), shows("Type your own"))
		p.press("Escape")
		p.wait(openCodeIdle, hides("Type your own"))

		p.send("STALL:never LONG:3")
		p.wait(shows("Row 1 of 3"))
		p.interruptOpenCode()
		p.record("interrupted", interrupted, openCodeIdle, shows("interrupted"))
		p.send("FAIL:401")
		p.record("key", failed.withDetail("invalid x-api-key"), openCodeIdle, shows("x-api-key"))
		p.send("FAIL:limit")
		p.record("limit", limited.withDetail("usage limit"), openCodeIdle, shows("its usage"))
		p.send("FAIL:500")
		p.record("server", unreachable.withDetail("Internal server error"), openCodeIdle, shows("Internal server"))
		p.send("FAIL:429-slow")
		p.record("retry", stillLimited.withDetail("many requests"), shows("attempt"))
	}
}

func openCodeViews(p *pane) {
	p.write("shop/notes.txt", "some notes\n")
	p.openOpenCode("opencode")
	p.send(`SAY:△ Permission required\n\nCommands               esc\n\nRate limit reached [retrying in 4s attempt #2] esc interrupt`)
	p.record("mimic", answered, openCodeIdle, shows("▣"))
	p.press("C-p")
	p.record("palette", blocked.withDetail("Commands"), shows("Switch session"))
	p.press("Escape")
	p.wait(hides("Switch session"))
	p.press("C-x", "s")
	p.record("status", blocked.withDetail("Status"), shows("No MCP"))
	p.press("Escape")
	p.wait(hides("No MCP"))
	p.press("-l", "see @note")
	p.record("completion", want{state: ready.state, Idle: true}.withDraft("see @note"), shows("notes.txt"))
	p.press("C-c")
	p.wait(hides("@note"))
	p.press("!")
	p.record("shell", shellMode, shows("exit shell"))
	p.press("Escape")
	p.wait(openCodeIdle, hides("exit shell"))

	enter := []string{"Enter"}
	escape := []string{"Escape"}
	p.send("WRITE:" + filepath.Join(p.project, "notes.txt"))
	p.record("edit", blocked.withRequest("Edit notes.txt", enter, escape), shows("Allow once"))
	p.press("Right")
	p.record("edit-always", blocked.withRequest("Edit notes.txt", []string{"Left", "Enter"}, escape))
	p.press("Enter")
	p.record("always", blocked.withDetail("always allow"), shows("Confirm"))
	p.press("Escape")
	p.wait(shows("Allow once"))
	p.press("Left")
	p.record("edit-reject", blocked.withRequest("Edit notes.txt", []string{"Left", "Left", "Enter"}, escape))
	p.press("Left", "Left", "Enter")
	p.wait(openCodeIdle, shows(mockapi.DefaultReply), func(p *pane, _ snapshot) error {
		data, _ := os.ReadFile(filepath.Join(p.project, "notes.txt"))
		if string(data) != mockapi.Written {
			return os.ErrNotExist
		}
		return nil
	})

	p.send("WRITE:" + filepath.Join(p.dir, "outside.txt"))
	p.record("outside", blocked.withRequest("Access external directory", enter, escape), shows("Allow once"))
	p.press("Escape")
	p.wait(openCodeIdle, hides("Allow once"))
	p.send(`TOOL:bash {"command": "echo one\nrm two", "description": "two lines"}`)
	p.record("lines", blocked.withRequest("echo one ⏎ rm two", enter, escape), shows("Allow once"))
	p.press("Escape")
	p.wait(openCodeIdle, hides("Allow once"))
	p.send("BASH:echo" + strings.Repeat(" word", 200))
	p.record("cut", blocked.withRequest("echo word word", enter, escape).partial(), shows("Allow once"))
	p.press("Escape")
	p.wait(openCodeIdle, hides("Allow once"))

	p.send(`TOOL:task {"description": "look", "prompt": "BASH\u003atouch new.txt", "subagent_type": "general"}`)
	p.record("subagent", blocked.withRequest("touch new.txt", enter, escape), shows("Allow once"))
	p.press("Escape")
	p.record("subagent-refused", blocked.withRequest("refusal", nil, enter), shows("Reject permission"))
	p.press("Enter")
	p.wait(openCodeIdle, hides("Reject permission"))
	p.press("C-x", "Down")
	p.record("subagent-view", blocked.withDetail("Up goes back"), shows("Parent"))
	p.press("Up")
	p.wait(openCodeIdle, hides("Parent"))
	p.send("FAIL:drop")
	p.record("reconnecting", busy.withDetail("connect"), shows("attempt"))
}
