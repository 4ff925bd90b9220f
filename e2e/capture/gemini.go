package main

import (
	"fmt"
	"strings"

	"crux/e2e/mockapi"
	"crux/e2e/realagent"
)

var geminiKind = kind{
	name:  "gemini",
	setUp: realagent.Gemini,
	args:  func(args []string) []string { return append(args, "--model", "some-model") },
	scenes: []scene{
		{name: "firstrun", width: 80, height: 30, notRoot: true, steps: geminiFirstRun},
		{name: "plain", width: 80, height: 24, steps: geminiTour},
		{name: "tiny", width: 36, height: 28, steps: geminiTour},
		{name: "truecolor", width: 140, height: 40, steps: func(p *pane) {
			p.agent.Env["COLORTERM"] = "truecolor"
			geminiTour(p)
		}},
		{name: "nocolor", width: 60, height: 24, steps: func(p *pane) {
			p.agent.Env["NO_COLOR"] = "1"
			geminiTour(p)
		}},
		{name: "views", width: 80, height: 30, steps: geminiViews},
	},
}

// Gemini CLI says in the pane's title what it is doing.
var (
	geminiIdle    = geminiReports("Ready")
	geminiWorking = geminiReports("Working")
	geminiWaiting = geminiReports("Action Required")

	geminiOnce, geminiRefuse = []string{"1"}, []string{"Escape"}
)

func geminiReports(status string) condition {
	return func(_ *pane, s shot) error {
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
	p.takeBlank()
	p.take("trust", blocked.saying("trust this folder; 1 accepts"), shows("Trust parent folder"))
	p.press("1")
	p.take("signin", blocked.saying("how to sign in"), shows("Use Gemini API Key"))
}

// geminiTour visits each main state once, to be repeated in other sizes and looks.
func geminiTour(p *pane) {
	p.openGemini()
	p.take("fresh", ready)

	p.sendGemini("HOLD:a STALL:b LONG:4")
	p.take("thinking", busy, geminiWorking, shows("Thinking"))
	p.mock.Release("a")
	p.paste("one more\n\nthing")
	p.take("streaming-draft", busy.draft("one more thing"), geminiWorking, shows("Row 2 of"), shows("more thing"))
	p.mock.Release("b")
	p.take("draft", answered.draft("one more thing").replying(mockapi.LongReply(4)), geminiIdle, shows("Row 4 of"))
	p.clearGemini()

	const command = "touch a-new-file-with-a-name-that-is-rather-long.txt and-another-one.txt"
	p.sendGemini("BASH:" + command)
	p.take("permission", blocked.asking("Shell: "+command, geminiOnce, geminiRefuse), geminiWaiting, shows("one.txt │"))
	p.press("Escape")
	p.take("refused", interrupted, geminiIdle, shows("Request cancelled"))
	p.sendGemini("ASK:Shall I keep the old name or pick a new one?")
	p.take("question", blocked.asking("keep the old name or pick a new one?", nil, geminiRefuse), geminiWaiting, shows("The first way"))
	p.press("Escape")

	p.sendGemini("FAIL:401")
	p.take("error", failed.saying("UNAUTHENTICATED"), geminiIdle, shows("This request failed"))
	p.sendGemini("FAIL:limit")
	p.take("limit-dialog", waitsOut.saying("Access resets at").picking("2"), shows("2. Stop"))
	p.press("2")
	p.take("limit", limited, geminiIdle, shows("another /auth method"))
	p.sendGemini("SAY:All is well.")
	p.take("recovered", answered.replying("All is well."), geminiIdle, shows("✦ All is well."))
}

func geminiViews(p *pane) {
	p.openGemini()
	p.sendGemini(`SAY:✕ [API Error: 429]\nℹ Request cancelled.\n⠙ Thinking... (esc to cancel, 3s)\n│ ● 1. Allow once │\n╰────────╯\nThe end.`)
	p.take("mimic", answered, geminiIdle, shows("╯ The end."))

	p.paste(strings.Repeat("a line\n", 40))
	p.take("folded", answered.draft("lines]"), shows("[Pasted Text"))
	p.clearGemini()
	p.press("!")
	p.take("shell", blocked.saying("shell mode"), shows("shell mode enabled"))
	p.press("Escape")
	p.wait(hides("shell mode enabled"))
	p.press("C-r")
	p.take("search", blocked.saying("search"), shows("(r:)"))
	p.press("Escape")
	p.wait(hides("(r:)"))

	p.sendGemini("WRITE:notes.txt")
	p.take("edit", blocked.asking("notes.txt", geminiOnce, geminiRefuse), geminiWaiting, shows("Apply this change"))
	p.press("Down")
	p.take("edit-moved", blocked.asking("notes.txt", geminiOnce, geminiRefuse), shows("● 2."))
	p.press("Escape")
	p.sendGemini("WRITE:a/folder/that/lies/rather/deep/in/the/project/notes.txt")
	p.take("deep", blocked.asking("notes.txt", geminiOnce, geminiRefuse).partly(), geminiWaiting, shows("Apply this change"))
	p.press("Escape")
	p.sendGemini(`TOOL:replace {"file_path": "GEMINI.md", "instruction": "Say more", "old_string": "A shop.", "new_string": "A shop that sells a great many things, most of which nobody needs."}`)
	p.take("replace", blocked.asking("GEMINI.md", geminiOnce, geminiRefuse), geminiWaiting, shows("Apply this change"))
	p.press("Escape")
	p.sendGemini(`TOOL:run_shell_command {"command": "touch one\ntouch two"}`)
	p.take("lines", blocked.asking("touch one ⏎ touch two", geminiOnce, geminiRefuse), geminiWaiting, shows("Allow execution"))
	p.press("Escape")
	p.sendGemini("BASH:touch" + strings.Repeat(" a-file", 400))
	p.take("cut", blocked.asking("a-file a-file", geminiOnce, geminiRefuse).partly(), geminiWaiting, shows("hidden"))
	p.press("Escape")

	p.sendGemini("/model")
	p.take("menu", blocked.saying("Select Model"), shows("Select Model"))
	p.press("Escape")
	p.wait(shows("Type your message"))
	p.press("Tab", "Tab")
	p.take("minimal", ready, shows("press tab twice"))
	p.sendGemini("HOLD:a")
	p.take("minimal-busy", busy, geminiWorking, shows("esc to cancel"))
}
