//go:build e2e

package browser

import (
	"bytes"
	"context"
	"errors"
	"image/png"
	"testing"
	"time"
)

func TestValuesAndExceptions(t *testing.T) {
	b := firstTab(t)
	b.want(`Promise.resolve({ a: [1.5, "é", true, null] })`, "map[a:[1.5 é true <nil>]]")
	for source, want := range map[string]string{"undefined": "<nil>", "0/0": "NaN", "-1/0": "-Inf", "12n": "12", `"a\ud83d"`: "a\uFFFD"} {
		b.want(source, want)
	}
	for source, want := range map[string]string{
		"nothing()": "ReferenceError: nothing is not defined", "Promise.reject('no')": `threw "no"`, "1 +": "SyntaxError", "window": "refused the call",
	} {
		wantError(t, b.run(source), want)
	}
	if got, err := b.Call(t.Context(), "(a, b, c) => [a, b, c].join('|') // comment", "'", nil, []any{1, 2}); got != "'||1,2" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDialogsAreDismissed(t *testing.T) {
	b := firstTab(t)
	b.want(`[alert("hello"), confirm("Delete?"), prompt("Name?")]`, "[<nil> false <nil>]")
	must(t, b.run(`area.onclick = () => sent = confirm("Sure?"); onbeforeunload = (event) => event.preventDefault()`))
	must(t, b.Click(t.Context(), "#area"))
	b.want("sent", "false")
	must(t, b.Navigate(t.Context(), pageURL+"?next"))
	b.want("location.search", "?next")
	if len(b.warnings) != 4 || b.warnings[1] != `Dismissed the page's confirm dialog: "Delete?"` {
		t.Errorf("the warnings are %q", b.warnings)
	}
}

func TestThePageOutlivesAReloadAnAbortAndATimeLimit(t *testing.T) {
	b := newTab(t)
	ctx := t.Context()
	wantError(t, b.run("new Promise((resolve) => { window.keep = resolve; location.reload() })"), "reloaded or navigated")
	must(t, b.run(`setTimeout(() => location = location.href.replace("127.0.0.1", "localhost") + "#area")`))
	if found, err := b.WaitFor(ctx, ":target", 5000, 10*time.Millisecond); !found {
		t.Errorf("the next page was not found: %v", err)
	}
	if found, err := b.WaitFor(ctx, "#none", 2, 0); found || err != nil {
		t.Errorf("got %v, %v", found, err)
	}
	stopped, stop := context.WithCancel(ctx)
	b.owner.Warn = func(string) { stop() }
	if _, err := b.Evaluate(stopped, "new Promise((resolve) => alert(window.keep = resolve))"); !errors.Is(err, context.Canceled) {
		t.Errorf("an abort gave %v", err)
	}
	wantError(t, b.Navigate(ctx, "no url"), "cannot load no url")
	b.want("document.title", "Fields & more")
	b.callTimeout = 50 * time.Millisecond
	wantError(t, b.run("new Promise((resolve) => window.keep = resolve)"), "did not finish the call within 50ms")
	if b.HasEnded() {
		t.Error("the page is gone")
	}
}

func TestALostTabSaysWhy(t *testing.T) {
	for want, lose := range map[error]func(*testPage){
		errTabClosed: func(b *testPage) { closeTab(b.address.Target) },
		errCrashed:   func(b *testPage) { _ = b.session.Call(b.ctx, "Page.crash", nil, nil) },
		errHung:      nil,
	} {
		t.Run(want.Error(), func(t *testing.T) {
			b := newTab(t)
			source := "new Promise((resolve) => alert(window.keep = resolve))"
			if lose == nil {
				b.hangTimeout = 200 * time.Millisecond
				source = "for (;;);"
			}
			b.owner.Warn = func(string) { lose(b) }
			during := b.run(source)
			after := b.run("1")
			if !errors.Is(during, want) || !errors.Is(after, want) || !b.HasEnded() {
				t.Errorf("got %v and then %v", during, after)
			}
		})
	}
}

func TestAttachPicksAPageAndLeavesItOpen(t *testing.T) {
	ctx := t.Context()
	port := shared.address.Port
	back := firstTab(t)
	front := newTab(t)
	must(t, back.run(`document.title = "Q&A"`))
	back.Close()
	front.Close()
	for _, try := range []struct {
		match string
		want  *testPage
	}{{"", front}, {"fields.html", front}, {"Q&A", back}} {
		p, err := Attach(ctx, TabSpec{Port: port, Match: try.match}, Owner{})
		must(t, err)
		if hidden, _ := p.Evaluate(ctx, "document.hidden"); p.address != try.want.address || p.ProcessID() != 0 || hidden != false {
			t.Errorf("%q picked %v, hidden: %v", try.match, p.address, hidden)
		}
		p.Close()
	}
	_, err := Attach(ctx, TabSpec{Port: port, Match: "elsewhere"}, Owner{})
	wantError(t, err, `has "elsewhere" in its URL or title`)
	for _, unwanted := range []target{
		{Type: "page", URL: blankURL}, {Type: "page", URL: "devtools://devtools/a"}, {Type: "page", URL: "chrome-extension://a/b"},
		{Type: "page", URL: "chrome://newtab/"}, {Type: "service_worker", URL: pageURL}, {Type: "iframe", URL: pageURL},
	} {
		if unwanted.matches("") {
			t.Errorf("%v is wanted", unwanted)
		}
	}
}

func TestScreenshotDuringACall(t *testing.T) {
	b := firstTab(t)
	must(t, b.run(`document.body.style.background = "red"`))
	openTab(t, blankURL) // puts the page in the background
	b.owner.Warn = func(string) {
		shot, err := Screenshot(t.Context(), b.owner.Home)
		must(t, err)
		picture, err := png.Decode(bytes.NewReader(shot))
		must(t, err)
		if red, green, _, _ := picture.At(1, 1).RGBA(); red != 0xffff || green != 0 {
			t.Errorf("the page shows %v", picture.At(1, 1))
		}
	}
	b.want("confirm()", "false")
	b.Close()
	if _, err := Screenshot(t.Context(), b.owner.Home); !errors.Is(err, errNoPage) {
		t.Errorf("after the close: %v", err)
	}
}
