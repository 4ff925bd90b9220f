//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"crux/internal/api"
	"crux/pkg/types"
)

var webShots = flag.String("webshots", "", "a folder for pictures of the page in TestWebPage and TestWebPanels")

// TestWebPage takes its steps in one browser, each from where the last has left it.
func TestWebPage(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, role: dev}, b: {plugin: fake, role: dev}}")
	p := tm.openWebPage("team")
	for _, step := range []struct {
		name string
		take func(*team, *webPage)
	}{
		{"send and read", pageSendsAndReads},
		{"markup stays text", pageShowsMarkupAsText},
		{"approve and deny", pageApproves},
		{"steer", pageSteers},
		{"cancel twice", pageCancelsOnlyOnce},
		{"resting pointer", pageKeepsCardsUnderThePointer},
		{"the next request", pageAnswersOnlyTheRequestAimedAt},
		{"changed under the focus", pageTakesNoKeyForAButtonThatChanged},
		{"lost answer", pageRepeatsWithoutDoubling},
		{"restart", pageReconnects},
		{"hidden tab", hiddenPageHoldsNoStream},
		{"search, cancel and retry", pageSearchesCancelsAndRetries},
		{"older threads", pagePages},
		{"phone", pageFitsAPhone},
		{"light and dark", pageFollowsTheScheme},
		{"tasks", pageRunsTasks},
		{"waits", pageShowsWaitsWithButtons},
	} {
		t.Log(step.name)
		step.take(tm, p)
		p.snap(step.name)
	}
}

// snap takes a picture, if -webshots asks for them.
func (p *webPage) snap(name string) {
	if *webShots != "" {
		p.screenshot(filepath.Join(*webShots, name+".png"))
	}
}

func agentCard(name string) string { return fmt.Sprintf(".agent[data-name=%q]", name) }

func (p *webPage) compose(to, text string) {
	p.Helper()
	p.fill(".composer [name=to]", to)
	p.fill(".composer textarea", text)
}

func pageSendsAndReads(tm *team, p *webPage) {
	p.see(".latest", "No messages yet")
	p.compose("a", "say hello from a")
	p.fill(".composer [name=priority]", "high")
	p.click(".composer button", "Send")
	equal(p, p.see(".latest .answer pre", "hello"), "hello from a")
	p.see(agentCard("a")+" .screen", "hello from a")
	equal(p, tm.messages()[0].Priority, types.PriorityHigh)

	p.compose("@dev", `run printf '\033[31m%s\033[0m\n' $((6*7))`)
	p.press(kb.Enter, chromedp.ModifierCtrl)
	p.see(".outcome", "Sent 2 copies")
	p.see(agentCard("b")+" .screen span", "42")
	equal(p, p.eval(shownOnPage(agentCard("b")+" .screen span", "42")+".style.color"), "rgb(240, 113, 120)")
	equal(p, p.eval(`document.querySelector(".composer textarea").value`), "")
}

func pageShowsMarkupAsText(tm *team, p *webPage) {
	const markup = `<script>window.ran=1</script><img src=x onerror="window.ran=1">`
	id := tm.crux("send", "a", "say "+markup)
	none := `window.ran ?? document.querySelectorAll("main script, main img").length`
	p.see(".latest .answer", markup)
	p.see(agentCard("a")+" .screen", markup)
	equal(p, p.eval(none), "0")
	p.visit("messages?thread=" + id)
	p.see(".thread", markup)
	p.see(".conversation .answer", markup)
	equal(p, p.eval(none), "0")
	p.visit("team")
}

const cardOrder = `[...document.querySelectorAll(".agent")].map(card => card.dataset.name).join()`

func pageApproves(tm *team, p *webPage) {
	p.see(agentCard("b"), "ready")
	p.eval(`document.querySelector('[aria-label="Pause b"]').focus()`)
	// While a pointer moves, the card is marked but keeps its place.
	p.eval(`window.moving = setInterval(window.move = () => document.querySelector(".cards").dispatchEvent(new Event("pointermove", {bubbles: true})), 20)`)
	p.eval("move()")
	tm.crux("send", "b", "ask")
	p.see(agentCard("b"), "Needs you")
	equal(p, p.eval(cardOrder), "a,b")
	equal(p, p.eval("document.title"), "(1) Team · shop")
	p.eval("clearInterval(moving)")
	p.until(cardOrder + ` === "b,a"`)
	equal(p, p.eval("document.activeElement.ariaLabel"), "Pause b")

	p.see(".approval pre", "Proceed? [y/n]")
	p.click(".approval button", "Approve")
	p.see(".latest .answer", `answer "y"`)
	p.until(`document.title === "Team · shop"`)
	tm.crux("send", "a", "ask")
	p.click(".approval:not(.answered) button", "Deny")
	p.see(".latest .answer", `answer "n"`)
	p.gone(".approval", "")
}

// operate presses a button, named by its label, with the keyboard.
func (p *webPage) operate(label string) {
	p.Helper()
	p.rest(point{})
	p.until(fmt.Sprintf(`(e => e && (e.blur(), e.focus(), %s, !e.ariaDisabled))(document.querySelector('[aria-label=%q]'))`, takeTime, label))
	p.press(kb.Enter)
}

func pageSteers(tm *team, p *webPage) {
	p.operate("Pause a")
	p.see(agentCard("a")+" .reason", "paused")
	id := tm.crux("send", "a", "hold steer")
	p.see(agentCard("a"), "1 queued")
	p.operate("Resume a")
	tm.awaitStatus(id, types.StatusDelivered)
	p.operate("Interrupt a")
	p.see(agentCard("a")+" .reason", "held after an interrupt")
	p.operate("Resume a")
	p.click("dialog button", "Cancel "+id)
	tm.awaitStatus(id, types.StatusCancelled)

	before := tm.agent("a").PID
	p.operate("Restart a")
	p.click("dialog button", "Restart")
	p.see(".toast", "Restarted a")
	tm.awaitAgent("a", "to be a new process", func(a api.Agent) bool { return a.State == types.StateReady && a.PID != before })
}

func pageRepeatsWithoutDoubling(tm *team, p *webPage) {
	// The next send arrives, and its answer does not.
	p.eval(`(real => window.fetch = async (path, options) => {
		const response = await real(path, options);
		if (path === "/api/send") throw new TypeError("lost");
		return response;
	})(fetch)`)
	p.compose("b", "say only once")
	p.press(kb.Enter, chromedp.ModifierCtrl)
	p.see(".outcome", "Your draft is kept")
	p.load("team")
	equal(p, p.until(shownOnPage(".composer textarea", "")+"?.value"), "say only once")
	p.fill(".composer textarea", "say only once\n")
	p.click(".composer button", "Send")
	p.see(".outcome", "Sent m")
	tm.crux("wait", "--idle")
	equal(p, strings.Count(strings.Join(tm.readLog("b"), "\n"), "say only once"), 1)
}

func pageReconnects(tm *team, p *webPage) {
	p.allow("status of 503")
	p.compose("a", "say back again")
	tm.crux("down")
	p.see("#offline", "Offline")
	p.gone(".agent", "")
	p.press(kb.Enter, chromedp.ModifierCtrl)
	p.see(".outcome", "Your draft is kept")
	tm.crux("up")
	p.gone("#offline", "Offline")
	p.press(kb.Enter, chromedp.ModifierCtrl)
	p.see(".latest .answer", "back again")
	p.see(agentCard("a")+" .screen", "back again")
}

// A browser has six connections for all its tabs.
func hiddenPageHoldsNoStream(tm *team, p *webPage) {
	const turn = `Object.defineProperty(document, "hidden", {value: %t, configurable: true}) && document.dispatchEvent(new Event("visibilitychange"))`
	p.eval(`void (window.calls = [], window.fetch = (real => (...args) => (calls.push(args), real(...args)))(fetch))`)
	p.eval(fmt.Sprintf(turn, true))
	p.until(`calls.some(([path]) => path === "/api/status")`)
	p.eval(fmt.Sprintf(turn, false))
	p.until(`calls.some(([path]) => path === "/api/live")`)
	p.eval(fmt.Sprintf(turn, true))
	p.until(`calls.every(([path, {signal}]) => !/live|screens/.test(path) || signal.aborted)`)
	tm.ask("a", "say while hidden")
	p.eval(fmt.Sprintf(turn, false))
	p.see(".latest .answer", "while hidden")
	p.see(agentCard("a")+" .screen", "while hidden")
}

func pageSearchesCancelsAndRetries(tm *team, p *webPage) {
	p.visit("messages")
	p.fill("[name=search]", "walrus")
	p.see(".threads", "No message matches")
	tm.crux("pause", "b")
	id := tm.crux("send", "b", "say the walrus")
	p.click(".thread", "the walrus")
	equal(p, p.eval(`document.querySelectorAll(".thread").length`), "1")
	p.click(".exchange button", "Cancel")
	p.see(".thread", "cancelled")
	equal(p, tm.message(id).Status, types.StatusCancelled)
	tm.crux("resume", "b")
	p.click(".exchange button", "Retry")
	equal(p, p.see(".conversation .answer pre", "walrus"), "the walrus")
	equal(p, p.eval("document.activeElement.ariaLabel"), "Message "+id)
}

func pagePages(tm *team, p *webPage) {
	tm.crux("pause", "b")
	p.eval(`(async () => { for (let n = 0; n < 100; n++) await fetch("/api/send", {
		method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify({to: "b", text: "filler " + n})}) })()`)
	p.visit("messages")
	p.see(".thread", "filler 99")
	equal(p, p.eval(`document.querySelectorAll(".thread").length`), "100")
	p.click(".pager button", "Older threads")
	p.see(".thread", "hello from a")
	p.gone(".pager", "")
}

func pageFitsAPhone(_ *team, p *webPage) {
	const overflow = `[document.documentElement, document.querySelector("main")].some(e => e.scrollWidth > e.clientWidth)`
	p.resize(375, 560)
	p.click(".thread", "the walrus")
	p.see(".conversation .answer", "the walrus")
	equal(p, p.eval(overflow), "false")
	p.click("button", "Threads")
	p.see(".thread:focus", "the walrus")
	p.click("nav a", "Team")
	p.see(agentCard("b"), "100 queued")
	equal(p, p.eval(overflow), "false")

	// A screen is streamed once its card is in view.
	p.see(agentCard("b")+" .screen", "the walrus")
	below := fmt.Sprintf("document.querySelector(%q)", agentCard("a")+" .screen")
	equal(p, p.eval(below+".textContent"), "")
	p.eval(below + ".scrollIntoView()")
	p.see(agentCard("a")+" .screen", "back again")
}

func pageFollowsTheScheme(_ *team, p *webPage) {
	const background = "getComputedStyle(document.body).backgroundColor"
	p.prefer("light")
	light := p.eval(background)
	p.prefer("dark")
	p.until(fmt.Sprintf("%s !== %q", background, light))
}
