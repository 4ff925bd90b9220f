//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"crux/pkg/types"
)

// boardTeam leaves each merge to a person.
const boardTeam = "agents: {dev: {plugin: worker, worktree: true}}\nmerge: manual\n" +
	"gates: [{name: colours, run: 'cat *.txt; seq 40; test ! -e broken.bad'}]"

const boardMarkup = "<img src=x onerror=window.ran=1>"

// askingJob asks a question, and finishes once it has an answer.
func (tm taskTeam) askingJob() string {
	return tm.job("paint", "put shared.txt '"+boardMarkup+"'; echo 'Red or blue?'", "put colour.txt blue; mkdir -p node_modules; touch node_modules/x; echo Painted.")
}

func TestDashTaskBoard(t *testing.T) {
	tm := startTasks(t, boardTeam)
	tm.env["NO_COLOR"] = "1"
	term := tm.newDash(false)
	term.step("No tasks yet", "4")
	term.step("1 needs you", "n", tm.askingJob(), "Enter")
	term.awaitScreen("asks: Red or blue?")
	term.step("+"+boardMarkup, "v")
	term.step("┃ Red or blue?", "Left")
	term.step("t1 ! passed", "r", "Blue, please", "Enter")
	contains(t, tm.prompts("paint")[1], "Blue, please")
	term.step("+blue", "Right")
	term.step("colours passed in", "Right")
	term.awaitScreen(boardMarkup)
	term.step("Left out node_modules/", "Right")
	term.step("Merge t1", "m")
	term.step("t1 ✓ merged", "y")
	equal(t, tm.git("show", "main:colour.txt"), "blue")
	term.step("by user for dev", "S")
	term.step("+1 -0      colour.txt (added)", "G")

	tm.killSupervisor()
	term.awaitScreen("offline")
	tm.crux("up")
	term.awaitGone("offline")
	tm.addTask("slow", "hold slow")
	term.step("Ended 1", "Escape")
	term.awaitScreen("● slow")
	term.step("Cancel slow", "Left", "c")
	term.step("Ended 2", "y")
	equal(t, tm.task("slow").Status, types.TaskCancelled)
	term.step("Revert t1", "Down", "U")
	term.step("revert-t1 takes t1 out", "y")
}

// switchTo points the browser at the page of another team.
func (p *webPage) switchTo(tm *team) *webClient {
	w := tm.startWebClient()
	tm.Cleanup(func() { // a page that loses its server logs errors
		if !tm.Failed() {
			onPage(p, "leave", chromedp.Navigate("about:blank"))
		}
	})
	p.url = w.address
	return w
}

// pageRunsTasks takes the browser to a team of its own, in a repository.
func pageRunsTasks(_ *team, p *webPage) {
	tm := newTasks(p.TB, boardTeam)
	tm.crux("up")
	w := p.switchTo(tm.team)
	p.load("tasks")
	p.see(".notice", "No tasks yet")
	p.fill(".new-task textarea", tm.askingJob()+" "+boardMarkup)
	p.press(kb.Enter, chromedp.ModifierCtrl)
	p.see(`[aria-label="Needs you"] .task`, "Red or blue?")
	p.see("#needed", "1 needs you")
	p.click(".task", boardMarkup)
	p.see(".diff .removed", "-original")
	p.see(".diff .added", boardMarkup)
	p.see(".log .answer", "Red or blue?")
	equal(p, p.eval(`window.ran ?? document.querySelectorAll("main img").length`), "0")
	p.fill(".detail textarea", "Blue, please")
	p.click(".detail button", "Answer")
	p.see(".detail .badge", "passed")
	p.see(".diff .added", "+blue")
	p.see(".detail dd", "node_modules/ (")
	p.click(".gates summary", "colours")
	p.see(".gates pre", boardMarkup)
	contains(p, tm.prompts("paint")[1], "Blue, please")
	p.click(".detail button", "Merge")
	p.click("dialog button", "Merge")
	p.see(".detail .badge", "merged")
	equal(p, tm.git("show", "main:colour.txt"), "blue")
	p.see(".story .kind-change", "colour.txt (added)")
	p.see(".story .kind-reply", "Red or blue?")
	const overflow = `[...document.querySelectorAll("html, main, nav")].some(e => e.scrollWidth > e.clientWidth)`
	equal(p, p.eval(overflow), "false")

	p.click("a", "Board")
	p.see(`[aria-label="Ended"] .task:focus`, "t1")
	p.gone("#needed", "")
	tm.addTask("slow", "hold slow")
	p.click(`[aria-label="Working"] .task`, "slow")
	p.click(".detail button", "Cancel task")
	p.click("dialog button", "Stop the task")
	p.see(".detail .badge", "cancelled")
	equal(p, strings.Count(w.ok("GET /api/tasks", nil), `"branch"`), 2)
	w.gives(409, "POST /api/tasks/cancel", webBody{"id": "t1"})
	w.gives(400, "POST /api/tasks/add", webBody{"tasks": []webBody{{"text": "anything", "to": "nobody"}}})

	tm.addTask("broken", "touch broken.bad")
	p.click("a", "Board")
	p.see(`[aria-label="Needs you"] .task`, "failed")
	p.see("#needed", "1 needs you")

	p.click(`[aria-label="Ended"] .task`, "t1")
	p.click(".detail button", "Revert")
	p.click("dialog button", "Revert")
	p.see(".detail h1", "revert-t1")
	p.see(".detail dt", "Reverts")
	const links = `import("/lib/format.js").then(({pullLink}) => ["https://forge.test/1", "ftp://forge.test/1"].map(url => pullLink(url).tagName).join())`
	equal(p, p.eval(links), "A,SPAN")
}
