package main

import (
	"fmt"
	"os/exec"
	"strings"

	"crux/e2e/mockapi"
)

// commitProject makes the project a git repository with one commit.
func (p *pane) commitProject() {
	p.write("shop/README.md", "A shop.\n")
	for _, args := range []string{"init -q -b main", "add .", "-c user.name=Demo -c user.email=demo@example.com commit -q -m Start"} {
		git := exec.Command("git", strings.Fields(args)...)
		git.Dir = p.project
		git.Env = p.agent.Environ()
		p.check(git.Run())
	}
}

// claudePanel visits the main states beside the panel of changes, which a wide
// pane shows once a file in a repository has been written.
func claudePanel(p *pane) {
	p.agent.Env["CLAUDE_CODE_MAX_RETRIES"] = "1"
	p.commitProject()
	p.openClaude("--permission-mode", "acceptEdits")
	p.send(`TOOL:Write {"file_path": "` + p.project + `/menu.txt", "content": "Do you want to proceed?\n❯ 1. Yes\n日本語\n` + strings.Repeat(`a line\n`, 50) + `"}`)
	panel := shows("1 file changed")
	p.record("written", answered.withReply(mockapi.DefaultReply), claudeIdle, shows(mockapi.DefaultReply), panel)
	p.send("HOLD:a STALL:b LONG:4")
	p.record("thinking", busy, claudeWorking, panel)
	p.mock.Release("a")
	p.paste("one more\nthing")
	p.record("streaming-draft", busy.withDraft("one more thing"), claudeWorking, shows("Row 2 of"), shows("thing"), panel)
	p.mock.Release("b")
	p.record("draft", answered.withDraft("one more thing").withReply(mockapi.LongReply(4)), claudeIdle, shows("Row 4 of"), panel)
	p.clearClaude()
	long := "make test " + strings.Repeat("WORD=日本 ", 20) + "end"
	p.send("BASH:" + long)
	p.record("permission", claudeRequest("Bash command: "+long, "1"), claudeWaiting, shows("to amend"), panel)
	p.press("Escape")
	p.record("refused", interrupted, claudeIdle, shows("Interrupted"), panel)
	p.send("ASK:Which way?")
	p.record("question", claudeRequest("Question: Which way?"), claudeWaiting, shows("Type something"))
	p.press("Escape")
	p.wait(claudeIdle)
	p.send("FAIL:401")
	p.record("401", failed.withDetail("Invalid API key · Fix external API key"), claudeIdle, shows("Invalid API key"), panel)
}

// claudeAgents has a subagent work in the background, after its parent's turn has ended.
func claudeAgents(p *pane) {
	p.openClaude()
	p.send(`TOOL:Agent {"description": "Look around", "prompt": "HOLD\u003aa BASH\u003atouch new.txt", "subagent_type": "general-purpose", "run_in_background": true}`)
	waiting := shows("Waiting for 1 background agent")
	p.record("waiting", busy, waiting)
	p.paste("one more thing")
	p.record("waiting-draft", busy.withDraft("one more thing"), waiting, shows("more thing"))
	p.press("C-u")
	p.wait(hides("more thing"))
	p.press("Down")
	p.record("list", blocked, shows("❯ ● main"))
	p.press("Down")
	p.record("list-moved", blocked, shows("❯ ◯ general"))
	p.press("Enter")
	p.wait(shows("◯ main"))
	p.press("Escape")
	p.record("subagent-view", blocked, shows("◯ main"), hides("❯ ● general"))
	p.press("Down")
	p.wait(shows("❯ ◯ main"))
	p.press("Enter")
	p.wait(shows("● main"))
	p.send("SAY:Still here.")
	p.record("waiting-again", busy, shows("● Still here."), waiting)
	p.mock.Release("a")
	p.record("permission", claudeRequest("touch new.txt", "1"), shows("1. Yes"))
	p.press("1")
	p.record("reported", answered, claudeIdle, hides("1. Yes"), shows("finished"))
}

// claudeQuietAgent has a subagent work where no line under the turn may say so.
func claudeQuietAgent(p *pane) {
	p.write("home/.claude/settings.json", `{"tui": "default", "showTurnDuration": false}`)
	p.openClaude()
	p.send(`TOOL:Agent {"description": "Look around", "prompt": "HOLD\u003aa", "subagent_type": "general-purpose", "run_in_background": true}`)
	p.record("waiting", busy, shows(mockapi.DefaultReply), shows("◯ general"), hides("esc to interrupt"))
	p.paste("/nosuchcommand ")
	p.press("Enter")
	p.record("command", busy, shows("Unknown command"))
	p.press("C-x", "C-k")
	p.wait(shows("again"))
	p.press("C-x", "C-k")
	p.record("stopped", answered, claudeIdle, hides("again"))
}

// claudePanelDiff has the panel show changes, beside requests and drafts that fill the pane.
func claudePanelDiff(p *pane) {
	p.commitProject()
	p.openClaude("--permission-mode", "acceptEdits")
	p.write("shop/README.md", "│ ❯ 1. Yes │\n"+strings.Repeat("a line\n", 40))
	p.send("WRITE:" + p.project + "/zoo.txt")
	panel := shows("files changed")
	p.record("written", answered.withReply(mockapi.DefaultReply), claudeIdle, shows(mockapi.DefaultReply), panel)
	for row := range 14 {
		p.paste(fmt.Sprintf("line %d\n", row))
		p.wait(shows(fmt.Sprintf("line %d", row)))
	}
	p.record("tall-draft", answered.withDraft("line 13"), panel)
	p.clearClaude()
	p.send("BASH:make test")
	p.record("permission", claudeRequest("Bash command: make test", "1"), claudeWaiting, shows("to amend"), panel)
	p.press("Escape")
	p.wait(claudeIdle, hides("to amend"))
	p.paste(`TOOL:Bash {"command": "` + strings.Repeat(`make a\n`, 40) + `make b"}`)
	p.press("Enter")
	p.record("tall", claudeRequest("make a ⏎ make b", "1").partial(), claudeWaiting, shows("to amend"), panel)
}
