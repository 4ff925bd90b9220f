//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"crux/internal/connector/browser"
)

// webPage is the page of a team's `crux web` in a Chromium of its own. An error on
// its console, which a breach of the content security policy also is, fails the test.
type webPage struct {
	testing.TB
	tab context.Context
	// url holds the token.
	url string

	mu              sync.Mutex
	errors, allowed []string
}

// openWebPage starts `crux web` and a browser, and shows a view such as "team".
func (tm *team) openWebPage(view string) *webPage {
	tm.Helper()
	p := tm.newWebPage(daemonFor(tm))
	p.load(view)
	return p
}

// newWebPage leaves the browser blank. It can resolve no name, so it reaches only crux.
func (tm *team) newWebPage(program string) *webPage {
	tm.Helper()
	p := &webPage{TB: tm.TB, url: tm.startWebOf(program, "--port", "0").address}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser.Find()), chromedp.DisableGPU, chromedp.WSURLReadTimeout(hangTimeout),
		chromedp.Env("HOME="+tm.home, "XDG_CONFIG_HOME=", "XDG_CACHE_HOME="), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(allocator)
	p.tab = tab
	console, heard := chromedp.Console(tab), make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range console {
			if err == nil && (message.Type == chromedp.ConsoleError || message.IsException()) {
				p.mu.Lock()
				p.errors = append(p.errors, fmt.Sprintf("%s (%s:%d)", message.Text, message.URL, message.Line+1))
				p.mu.Unlock()
			}
		}
	}()
	tm.Cleanup(func() {
		if tm.Failed() {
			text, _ := chromedp.Run(tab, chromedp.Evaluate[string]("document.body.innerText"))
			tm.Logf("the page:\n%s", tail(text))
		}
		_ = chromedp.Cancel(tab) // closeBrowser kills one that does not leave
		closeTab()
		closeBrowser()
		<-heard
		for _, text := range p.errors {
			if !slices.ContainsFunc(p.allowed, func(part string) bool { return strings.Contains(text, part) }) {
				tm.Errorf("on the page's console: %s", text)
			}
		}
	})
	p.resize(1280, 800)
	return p
}

// allow expects console errors that hold a text. Chromium logs each refused request,
// as in "status of 422".
func (p *webPage) allow(part string) { p.allowed = append(p.allowed, part) }

// onPage runs an action of chromedp's, which must succeed.
func onPage[T any](p *webPage, what string, action chromedp.Action[T]) T {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.tab, hangTimeout)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		p.Fatalf("%s: %v", what, err)
	}
	return value
}

// load opens the page anew, as from the link that `crux web` prints.
func (p *webPage) load(view string) {
	p.Helper()
	onPage(p, "load", chromedp.Steps(chromedp.Navigate("about:blank"), chromedp.Navigate(p.url+"#/"+view)))
}

// visit goes to another view without loading the page again.
func (p *webPage) visit(view string) {
	p.Helper()
	p.eval(fmt.Sprintf(`location.hash === %[1]q || new Promise(done => {
		addEventListener("hashchange", () => done(), {once: true}); location.hash = %[1]q })`, "#/"+view))
}

// eval gives the value of a JavaScript expression as a string. It awaits a promise.
func (p *webPage) eval(expression string) string {
	p.Helper()
	return onPage(p, expression, chromedp.Evaluate[string]("Promise.resolve("+expression+").then(String)", chromedp.EvalAwaitPromise))
}

// until waits for a JavaScript expression to be truthy, and gives its value.
func (p *webPage) until(expression string) string {
	p.Helper()
	return p.eval(`(async () => { for (;; await new Promise(next => setTimeout(next, 10))) {
		const value = (` + expression + `); if (value) return value } })()`)
}

// shownOnPage is an expression for the first visible element that matches a selector and holds a text.
func shownOnPage(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.textContent.includes(%q))`, selector, text)
}

// see waits for such an element, and gives all its text.
func (p *webPage) see(selector, text string) string {
	p.Helper()
	return p.until(`(e => e && [e.textContent])(` + shownOnPage(selector, text) + `)`)
}

// gone waits until there is none.
func (p *webPage) gone(selector, text string) { p.Helper(); p.until("!" + shownOnPage(selector, text)) }

// aimOnPage gives the middle of an element that is enabled and uncovered, as to a person who takes
// their time. The page may change before the mouse gets there, so until a click has hit it,
// nothing else hears the mouse.
const aimOnPage = `(find => {
	` + takeTime + `;
	const usable = () => (e => e && !e.disabled && e.ariaDisabled !== "true" ? e : null)(find()), e = usable();
	if (!e) return;
	e.scrollIntoView({block: "nearest", inline: "nearest"});
	const box = e.getBoundingClientRect(), at = [box.x + box.width / 2, box.y + box.height / 2];
	if (!e.contains(document.elementFromPoint(...at))) return;
	window.aiming?.abort();
	const {signal} = window.aiming = new AbortController();
	for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) addEventListener(type, event => {
		if (!usable()?.contains(event.target)) event.preventDefault(), event.stopImmediatePropagation();
		else if (type === "click") aiming.abort();
	}, {capture: true, signal});
	return at;
})(() => %s)`

// click waits for such an element, and clicks it with the mouse, once.
func (p *webPage) click(selector, text string) {
	p.Helper()
	for deadline := time.Now().Add(hangTimeout); time.Now().Before(deadline); {
		p.rest(point{}) // a button that comes under a resting pointer waits for it to move
		var x, y float64
		_, err := fmt.Sscanf(p.until(fmt.Sprintf(aimOnPage, shownOnPage(selector, text))), "%g,%g", &x, &y)
		must(p, err)
		onPage(p, "click "+selector, chromedp.MouseClickXY(x, y))
		if p.eval("window.aiming?.signal.aborted") != "false" {
			return
		}
	}
	p.Fatalf("no click has hit %s with %q", selector, text)
}

// fill replaces the text of a field as a paste does, or picks a select's option by its value.
func (p *webPage) fill(selector, value string) {
	p.Helper()
	kind := p.until(fmt.Sprintf(`((e, value) => {
		if (!e || e.disabled || e.readOnly || e.options && ![...e.options].some(option => option.value === value)) return;
		e.focus();
		if (!e.options) return e.select(), "field";
		e.value = value;
		for (const type of ["input", "change"]) e.dispatchEvent(new Event(type, {bubbles: true}));
		return "select";
	})(%s, %q)`, shownOnPage(selector, ""), value))
	if kind == "field" {
		callPage(p, input.InsertText, input.InsertTextParams{Text: value})
	}
}

// press types keys, such as kb.Enter, into what has the focus.
func (p *webPage) press(keys string, modifiers ...chromedp.Modifier) {
	p.Helper()
	onPage(p, "press "+keys, chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// upload gives a file input a file.
func (p *webPage) upload(selector, path string) {
	p.Helper()
	onPage(p, "upload "+path, chromedp.SetUploadFiles(chromedp.CSS(selector), []string{path}))
}

func (p *webPage) resize(width, height int64) {
	p.Helper()
	onPage(p, "resize", chromedp.EmulateViewport(width, height))
}

// prefer sets the system's colour scheme to "light" or "dark".
func (p *webPage) prefer(scheme string) {
	p.Helper()
	callPage(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
}

// screenshot writes what is in view to a PNG file.
func (p *webPage) screenshot(path string) {
	p.Helper()
	must(p, os.WriteFile(path, onPage(p, "screenshot", chromedp.CaptureScreenshot()), 0o600))
}

// callPage makes a call of the DevTools protocol, which must succeed.
func callPage[P, R any](p *webPage, command cdp.Command[P, R], params P) {
	p.Helper()
	_, err := chromedp.Call(p.tab, command, params)
	must(p, err)
}
