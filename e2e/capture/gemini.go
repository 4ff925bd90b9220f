package main

import (
	"fmt"
	"strings"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
)

var geminiKind = agentKind{
	name:  "gemini",
	setUp: realagent.Gemini,
	args:  func(args []string) []string { return append(args, "--model", "some-model") },
	scenes: []scene{
		{name: "firstrun", width: 80, height: 30, notRoot: true, steps: geminiFirstRun},
		{name: "plain", width: 80, height: 24, steps: geminiMainStates},
		{name: "tiny", width: 36, height: 28, steps: geminiMainStates},
		{name: "truecolor", width: 140, height: 40, steps: func(p *pane) {
			p.agent.Env["COLORTERM"] = "truecolor"
			geminiMainStates(p)
		}},
		{name: "nocolor", width: 60, height: 24, steps: func(p *pane) {
			p.agent.Env["NO_COLOR"] = "1"
			geminiMainStates(p)
		}},
		{name: "views", width: 80, height: 30, steps: geminiViews},
	},
}

// Gemini CLI says in the pane's title what it is doing.
var (
	geminiIdle    = geminiReports("Ready")
	geminiWorking = geminiReports("Working")
	geminiWaiting = geminiReports("Action Required")

	geminiApprove, geminiDeny = []string{"1"}, []string{"Escape"}
)

func geminiReports(status string) condition {
	return func(_ *pane, s snapshot) error {
		if !strings.Contains(s.Title, status) {
			return fmt.Errorf("the title is %q, not %q", s.Title, status)
		}
		return nil
	}
}

// openGemini starts the agent and waits until it has loaded the project's files.
func (p *pane) openGemini() {
	p.write("shop/GEMINI.md", "A shop.")
	p.start()
	p.wait(geminiIdle, shows("1 GEMINI.md file"), shows("best results"))
}

// sendGemini submits a prompt. An Enter too soon after the paste would start a new line.
func (p *pane) sendGemini(prompt string) {
	p.wait(geminiIdle, shows("Type your message"))
	p.paste(prompt)
	p.wait(hides("Type your message"))
	p.press("Enter")
}

func (p *pane) clearGemini() {
	p.press("C-c")
	p.wait(shows("Type your message"), hides("again to exit"))
}

func geminiFirstRun(p *pane) {
	p.write("home/.gemini/trustedFolders.json", `{}`)
	p.write("home/.gemini/settings.json", strings.Replace(realagent.GeminiSettings, `"selectedType": "gemini-api-key"`, "", 1))
	p.start()
	p.recordBlank()
	p.record("trust", blocked.withDetail("trust this folder; 1 accepts"), shows("Trust parent folder"))
	p.press("1")
	p.record("signin", blocked.withDetail("how to sign in"), shows("Use Gemini API Key"))
}

// geminiMainStates visits each main state once, to be repeated in other sizes and themes.
func geminiMainStates(p *pane) {
	p.openGemini()
	p.record("fresh", ready)

	p.sendGemini("HOLD:a STALL:b LONG:4")
	p.record("thinking", busy, geminiWorking, shows("Thinking"))
	p.mock.Release("a")
	p.paste("one more\n\nthing")
	p.record("streaming-draft", busy.withDraft("one more thing"), geminiWorking, shows("Row 2 of"), shows("more thing"))
	p.mock.Release("b")
	p.record("draft", answered.withDraft("one more thing").withReply(mockapi.LongReply(4)), geminiIdle, shows("Row 4 of"))
	p.clearGemini()

	const command = "touch a-new-file-with-a-name-that-is-rather-long.txt and-another-one.txt"
	p.sendGemini("BASH:" + command)
	p.record("permission", blocked.withRequest("Shell: "+command, geminiApprove, geminiDeny), geminiWaiting, shows("one.txt │"))
	p.press("Escape")
	p.record("refused", interrupted, geminiIdle, shows("Request cancelled"))
	p.sendGemini("ASK:Shall I keep the old name or pick a new one?")
	p.record("question", blocked.withRequest("keep the old name or pick a new one?", nil, geminiDeny), geminiWaiting, shows("The first way"))
	p.press("Escape")

	p.sendGemini("FAIL:401")
	p.record("error", failed.withDetail("UNAUTHENTICATED"), geminiIdle, shows("This request failed"))
	p.sendGemini("FAIL:limit")
	p.record("limit-dialog", stillLimited.withDetail("Access resets at").withWaitKeys("2"), shows("2. Stop"))
	p.press("2")
	p.record("limit", limited, geminiIdle, shows("another /auth method"))
	p.sendGemini("SAY:All is well.")
	p.record("recovered", answered.withReply("All is well."), geminiIdle, shows("✦ All is well."))
}

func geminiViews(p *pane) {
	p.openGemini()
	p.sendGemini(`SAY:✕ [API Error: 429]\nℹ Request cancelled.\n⠙ Thinking... (esc to cancel, 3s)\n│ ● 1. Allow once │\n╰────────╯\nThe end.`)
	p.record("mimic", answered, geminiIdle, shows("╯ The end."))

	p.paste(strings.Repeat("a line\n", 40))
	p.record("folded", answered.withDraft("lines]"), shows("[Pasted Text"))
	p.clearGemini()
	p.press("!")
	p.record("shell", blocked.withDetail("shell mode"), shows("shell mode enabled"))
	p.press("Escape")
	p.wait(hides("shell mode enabled"))
	p.press("C-r")
	p.record("search", blocked.withDetail("search"), shows("(r:)"))
	p.press("Escape")
	p.wait(hides("(r:)"))

	p.sendGemini("WRITE:notes.txt")
	p.record("edit", blocked.withRequest("notes.txt", geminiApprove, geminiDeny), geminiWaiting, shows("Apply this change"))
	p.press("Down")
	p.record("edit-moved", blocked.withRequest("notes.txt", geminiApprove, geminiDeny), shows("● 2."))
	p.press("Escape")
	p.sendGemini("WRITE:a/folder/that/lies/rather/deep/in/the/project/notes.txt")
	p.record("deep", blocked.withRequest("notes.txt", geminiApprove, geminiDeny).partial(), geminiWaiting, shows("Apply this change"))
	p.press("Escape")
	p.sendGemini(`TOOL:replace {"file_path": "GEMINI.md", "instruction": "Say more", "old_string": "A shop.", "new_string": "A shop that sells a great many things, most of which nobody needs."}`)
	p.record("replace", blocked.withRequest("GEMINI.md", geminiApprove, geminiDeny), geminiWaiting, shows("Apply this change"))
	p.press("Escape")
	p.sendGemini(`TOOL:run_shell_command {"command": "touch one\ntouch two"}`)
	p.record("lines", blocked.withRequest("touch one ⏎ touch two", geminiApprove, geminiDeny), geminiWaiting, shows("Allow execution"))
	p.press("Escape")
	p.sendGemini("BASH:touch" + strings.Repeat(" a-file", 400))
	p.record("cut", blocked.withRequest("a-file a-file", geminiApprove, geminiDeny).partial(), geminiWaiting, shows("hidden"))
	p.press("Escape")

	p.sendGemini("/model")
	p.record("menu", blocked.withDetail("Select Model"), shows("Select Model"))
	p.press("Escape")
	p.wait(shows("Type your message"))
	p.press("Tab", "Tab")
	p.record("minimal", ready, shows("press tab twice"))
	p.sendGemini("HOLD:a")
	p.record("minimal-busy", busy, geminiWorking, shows("esc to cancel"))
}
