//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

const waitingTeam = `
agents:
  asker: {plugin: fake}
  dev: {plugin: worker, worktree: true}
  ended: {plugin: fake, restart: never}
  idler: {plugin: worker, worktree: true}
merge: manual`

// makeEveryoneWait leaves asker at a request, ended exited and idler paused. The task t1 needs input, and
// t2 has idler's wait.
func (tm taskTeam) makeEveryoneWait() {
	tm.crux("pause", "idler")
	tm.crux("send", "asker", "ask")
	tm.crux("send", "ended", "exit 3")
	tm.crux("task", "add", tm.askingJob(), "--to", "dev")
	tm.crux("task", "add", tm.job("other", "put other.txt done"), "--to", "idler")
	for _, name := range []string{"asker", "ended"} {
		tm.awaitAgent(name, "to need a person", func(a api.Agent) bool { return a.WaitsFor.NeedsPerson() })
	}
	tm.eventually("t1 to need input", func() bool { return tm.task("t1").Status == types.TaskNeedsInput })
}

func TestCommandsShowAnInheritedWait(t *testing.T) {
	tm := startTasks(t, waitingTeam)
	tm.makeEveryoneWait()
	tm.shows(`t2 .* idler: paused`, "task", "list")
	tm.shows(`Open \(1\)\n +t2 .*\n +idler: paused.*\n +\$ crux resume idler`, "report")
}

func TestDashShowsWaitsWithKeys(t *testing.T) {
	tm := startTasks(t, waitingTeam)
	tm.makeEveryoneWait()
	term := tm.newDash(false)
	shows := func(name, reason, next string, keys ...string) {
		t.Helper()
		term.step(next, keys...)
		term.awaitScreen(reason)
		screen := term.screen()
		if *webShots != "" {
			must(t, os.WriteFile(filepath.Join(*webShots, "dash "+name+".txt"), []byte(screen), 0o600))
		}
		if strings.Contains(screen, "`crux") {
			t.Fatalf("a command is shown beside a key:\n%s", screen)
		}
	}
	shows("request", "Asks: Proceed?", "press a to approve", "g")
	shows("exit", "exited with status 3", "press R to restart", "j")
	shows("pause", "! paused", "press u to resume", "j")
	shows("question", "dev asks: Red or blue?", "press r to answer", "4")
	shows("inherited", "idler: paused", "select idler in view 1, and press u to resume", "l")
	term.step("idler takes messages again", "1", "u")
	shows("merge", "it is ready to merge", "press m to merge", "4")
}

func pageShowsWaitsWithButtons(_ *team, p *webPage) {
	tm := newTasks(p.TB, waitingTeam)
	tm.crux("up")
	tm.makeEveryoneWait()
	p.switchTo(tm.team)
	p.resize(1400, 900)
	p.prefer("light")
	hasNoCommand := func(name string) {
		p.Helper()
		p.snap("waits " + name)
		equal(p, p.eval(`[...document.querySelectorAll(".reason, .banner, .wait-controls")].filter(e => /crux /.test(e.textContent)).length`), "0")
	}

	p.load("team")
	p.see(agentCard("idler")+" .reason", "Needs you: paused")
	p.see(agentCard("idler")+" button.primary", "Resume")
	p.see(agentCard("ended")+" .reason", "exited with status 3")
	p.see(agentCard("ended")+" button.primary", "Restart")
	p.see(agentCard("asker")+" .reason button", "Deny")
	hasNoCommand("team")
	p.click(agentCard("asker")+" .reason button", "Approve")
	p.see("dialog pre", "Proceed? [y/n]")
	p.snap("waits approval")
	p.click("dialog button", "Approve")
	p.see(".latest .answer", `answer "y"`)

	p.visit("tasks")
	p.see(".task-card .reason", "dev asks: Red or blue?")
	p.see(".task-card .reason", "idler: paused")
	p.see(".task-card button", "Resume")
	hasNoCommand("board")
	p.click(".task-card .button", "Answer")
	p.see(".detail .banner", "dev asks: Red or blue?")
	p.see(".detail button", "Answer")
	hasNoCommand("question")
	p.visit("tasks?id=t2")
	p.see(".detail .banner", "idler: paused")
	hasNoCommand("inherited")
	p.click(".detail .banner button", "Resume")
	p.see(".detail .banner", "it is ready to merge")
	p.visit("tasks")
	p.click(".task-card button", "Merge")
	p.click("dialog button", "Merge")
	p.see(`[aria-label="Ended"] .task`, "t2")

	// The page has no button for text that a person left in a pane.
	tm.tmux("send-keys", "-t", tm.agent("asker").Pane, "unsent")
	p.visit("team")
	p.see(agentCard("asker")+" .reason code", "crux attach asker")
	p.snap("waits draft")
}
