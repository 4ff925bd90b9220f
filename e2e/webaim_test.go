//go:build e2e

package e2e

import (
	"fmt"

	"github.com/chromedp/cdproto/animation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"crux/pkg/types"
)

// point is a place on the page.
type point struct{ x, y float64 }

// takeTime ends the waits of the buttons that have just changed, which are animations.
const takeTime = `Promise.all(document.getAnimations().map(wait => (wait.finish(), wait.finished)))`

// hurry stops the page's clock for those waits, so that each press comes at once after the
// change before it, however slow the test runs. The function that it returns starts it again.
func (p *webPage) hurry() func() {
	p.Helper()
	callPage(p, animation.SetPlaybackRate, animation.SetPlaybackRateParams{PlaybackRate: 0})
	return func() { callPage(p, animation.SetPlaybackRate, animation.SetPlaybackRateParams{PlaybackRate: 1}) }
}

// placeOf waits for an element, and gives its middle.
func (p *webPage) placeOf(selector, text string) (at point) {
	p.Helper()
	middle := `(box => box && [box.x + box.width / 2, box.y + box.height / 2])(` + shownOnPage(selector, text) + `?.getBoundingClientRect())`
	_, err := fmt.Sscanf(p.until(middle), "%g,%g", &at.x, &at.y)
	must(p, err)
	return at
}

// rest moves the mouse to a place, and leaves it there.
func (p *webPage) rest(at point) point {
	p.Helper()
	onPage(p, "move the mouse", chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at.x, at.y))
	return at
}

// clickAt clicks whatever is there.
func (p *webPage) clickAt(at point) func() {
	return func() { onPage(p, "click", chromedp.MouseClickXY(at.x, at.y)) }
}

func (p *webPage) enter() { p.press(kb.Enter) }

// posts gives the routes that the page posts to as it takes an input.
func (p *webPage) posts(act func()) string {
	p.Helper()
	p.eval(`void (window.posted = [], window.realFetch ??= fetch,
		window.fetch = (path, options) => (options?.method && posted.push(path), realFetch(path, options)))`)
	act()
	return p.eval(`new Promise(done => requestAnimationFrame(() => setTimeout(() => done(posted))))`)
}

func pageCancelsOnlyOnce(tm *team, p *webPage) {
	tm.crux("pause", "b")
	for _, mouse := range []bool{true, false} {
		id := tm.crux("send", "b", "say never")
		p.visit("messages?thread=" + id)
		at := p.rest(p.placeOf(".exchange[data-id="+id+"] button", "Cancel"))
		p.eval(takeTime)
		again := p.enter
		if mouse {
			p.click(".exchange button", "Cancel")
			again = p.clickAt(at)
		} else {
			p.operate("Cancel " + id)
		}
		p.see(".exchange button", "Retry")
		p.eval(takeTime)
		equal(p, p.posts(again), "")
		equal(p, tm.message(id).Status, types.StatusCancelled)
	}
	tm.crux("resume", "b")
	p.visit("team")
}

func pageKeepsCardsUnderThePointer(tm *team, p *webPage) {
	p.until(cardOrder + ` === "a,b"`)
	p.rest(p.placeOf(agentCard("a")+" button", "Restart"))
	tm.crux("send", "b", "ask")
	p.see(agentCard("b"), "Needs you")
	p.see(".approval", "b asks") // once the pointer has been still for a while
	equal(p, p.eval(cardOrder), "a,b")
	p.rest(point{})
	p.until(cardOrder + ` === "b,a"`)
	p.click(".approval button", "Deny")
	p.rest(point{})
	p.gone(".approval", "")
}

func pageAnswersOnlyTheRequestAimedAt(tm *team, p *webPage) {
	replace := func(from, to string) {
		tm.crux("deny", tm.awaitApproval(from).ID)
		p.gone(".approval", "")
		tm.crux("send", to, "ask")
		p.see(".approval", to+" asks")
	}
	tm.crux("send", "b", "ask")
	at := p.rest(p.placeOf(".approval button", "Approve"))

	// A resting pointer has not aimed at the next request, however long it rests.
	replace("b", "a")
	p.eval(takeTime)
	equal(p, p.posts(p.clickAt(at)), "")
	p.see(".toast", "Nothing was done")

	// Nor has one that was on its way, as a finger is.
	p.rest(point{})
	goOn := p.hurry()
	replace("a", "b")
	equal(p, p.posts(p.clickAt(p.rest(at))), "")
	goOn()
	p.eval(takeTime)
	equal(p, p.posts(p.clickAt(at)), "/api/approve")
	p.rest(point{})
	p.gone(".approval", "")
}

func pageTakesNoKeyForAButtonThatChanged(tm *team, p *webPage) {
	// The person's own press: only a hasty second one is refused.
	p.see(agentCard("a"), "ready")
	goOn := p.hurry()
	p.operate("Pause a")
	p.see(agentCard("a")+" button:not([aria-busy])", "Resume")
	equal(p, p.posts(p.enter), "")
	goOn()
	p.eval(takeTime)
	equal(p, p.posts(p.enter), "/api/resume")

	// Interrupt looks the same for the next turn.
	first := tm.startTurn("a", "hold first")
	next := tm.crux("send", "a", "hold next")
	p.see(agentCard("a"), "on "+first)
	p.eval(`document.querySelector('[aria-label="Interrupt a"]').focus()`)
	tm.openGate("first")
	tm.awaitStatus(next, types.StatusDelivered)
	p.see(agentCard("a"), "on "+next)
	p.eval(takeTime)
	equal(p, p.posts(p.enter), "")
	p.operate("Interrupt a")

	// A yes holds for what was asked.
	p.see(agentCard("a")+" .reason", "held after an interrupt")
	p.operate("Resume a")
	p.see("dialog", "cancels "+next)
	tm.crux("cancel", next)
	p.see(agentCard("a")+" button", "Pause")
	equal(p, p.posts(func() { p.click("dialog button", "Cancel "+next) }), "")
	p.see(".toast", "while you were asked")
	p.rest(point{})
}
