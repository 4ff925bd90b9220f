// Package browser drives one page of a browser, or of an application built on one such as an
// Electron app, through the Chrome DevTools Protocol on the loopback address.
//
// Launch starts a program (launch.go), and Attach connects to a tab of the user's browser
// (attach.go). Both return a Page. Its methods send their commands through Page.do (call.go).
package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"

	"crux/internal"
)

// Owner is the agent that uses a page.
type Owner struct {
	// Home is the agent's private folder. It holds the browser's profile, and records which page the agent uses.
	Home string
	// Warn reports something that crux did on its own, such as dismissing a dialog. It is only called during a method of the Page.
	Warn func(text string)
}

// Page is a tab or a window. HasEnded and Close may be called from any goroutine,
// and the other methods one at a time.
type Page struct {
	*connection
	owner Owner
	// program is nil if the user started the browser. In that case spec says how
	// to find the tab, and claim keeps other agents from using it.
	program *program
	spec    TabSpec
	claim   io.Closer
	site    Site
	// preloaded identifies the script that was last given to Preload.
	preloaded page.ScriptIdentifier
	closeOnce sync.Once
	// The timeouts are fields so that a test can lower them.
	callTimeout, hangTimeout time.Duration
}

// connect opens a connection to a page, and records the page for Screenshot.
func connect(ctx context.Context, found address, owner Owner) (*Page, error) {
	c, err := dial(ctx, found)
	if err != nil {
		return nil, err
	}
	p := &Page{connection: c, owner: owner, callTimeout: callTimeout, hangTimeout: hangTimeout}
	err = p.do(ctx, func(ctx context.Context) error {
		_, err1 := cdp.Call(ctx, p.session, inspector.Enable, cdp.Empty{})
		_, err2 := cdp.Call(ctx, p.session, page.Enable, page.EnableParams{})
		// With emulated focus, a page in the background is not throttled, and receives keys.
		focus := emulation.SetFocusEmulationEnabledParams{Enabled: true}
		_, err3 := cdp.Call(ctx, p.session, emulation.SetFocusEmulationEnabled, focus)
		return errors.Join(err1, err2, err3)
	})
	if err == nil {
		err = found.save(owner.Home)
	}
	if err != nil {
		c.disconnect(errClosed)
		return nil, err
	}
	return p, nil
}

// ProcessID returns the pid of the program that Launch started, or 0 after Attach.
func (p *Page) ProcessID() int {
	if p.program == nil {
		return 0
	}
	return p.program.pid
}

// HasEnded reports whether the page is unusable: it has hung, crashed or been closed, or its browser has exited.
func (p *Page) HasEnded() bool { return p.ctx.Err() != nil }

// Close disconnects from the page. It also ends the browser if Launch started that.
func (p *Page) Close() {
	p.closeOnce.Do(func() {
		p.address.removeSaved(p.owner.Home)
		p.disconnect(errClosed)
		if p.program != nil {
			p.program.close()
		}
		if p.claim != nil {
			_ = p.claim.Close() // the lock is released even if this fails
		}
	})
}

// Site is where a page is meant to be. It does not change when the page or a person navigates elsewhere.
type Site struct {
	// URL is the last one given to Navigate, or else the tab's URL when the agent claimed it.
	URL string `json:"url"`
	// Landed is where the server's redirects led from there.
	Landed string `json:"landed"`
	// Note is the last text given to Page.SetNote.
	Note string `json:"note,omitempty"`
}

// Site returns where the page is meant to be.
func (p *Page) Site() Site { return p.site }

// Navigate loads a URL, and returns once its document has been parsed.
func (p *Page) Navigate(ctx context.Context, url string) error {
	landed, err := p.load(ctx, url)
	p.site = Site{URL: url, Landed: landed}
	return err
}

func (p *Page) load(ctx context.Context, url string) (landed string, err error) {
	p.leaving.Store(true)
	defer p.leaving.Store(false)
	err = p.do(ctx, func(ctx context.Context) error {
		result, err := cdp.Call(ctx, p.session, page.Navigate, page.NavigateParams{URL: url})
		if err == nil && result.ErrorText != "" {
			return errors.New(result.ErrorText)
		}
		return err
	})
	if err != nil {
		return "", fmt.Errorf("cannot load %s: %w", url, err)
	}
	href, err := p.callWithRetry(ctx, loadedScript)
	landed, _ = href.(string)
	return landed, err
}

// WaitFor looks for an element up to tries times, and keeps looking across a reload.
func (p *Page) WaitFor(ctx context.Context, selector string, tries int, delay time.Duration) (bool, error) {
	for ; ; tries-- {
		count, err := p.Count(ctx, selector)
		if errors.Is(err, errNavigated) {
			err = nil
		}
		if count > 0 || err != nil || tries <= 1 {
			return count > 0, err
		}
		if !internal.Sleep(ctx, delay) {
			return false, context.Cause(ctx)
		}
	}
}
