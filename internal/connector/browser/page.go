// Package browser drives one page of a browser, or of an application built on
// one, over the Chrome DevTools Protocol on loopback.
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

// Owner is whom a page works for.
type Owner struct {
	// Home is the agent's private folder. It holds the profile, and notes the page for Screenshot.
	Home string
	// Warn reports what was done unasked. It is called during a method of the Page.
	Warn func(text string)
}

// Page is a tab or a window. Gone and Close may be called from any goroutine,
// the other methods from one at a time.
type Page struct {
	*connection
	owner Owner
	// program is nil if the user started the browser. The tab is then found by wanted, and held by claim.
	program *program
	spec    Wanted
	claim   io.Closer
	site    Site
	// preloaded names the script that each new document runs.
	preloaded page.ScriptIdentifier
	closeOnce sync.Once
	// The limits are fields so that a test can lower them.
	callTimeout, hangTimeout time.Duration
}

func connect(ctx context.Context, found address, owner Owner) (*Page, error) {
	l, err := dial(ctx, found)
	if err != nil {
		return nil, err
	}
	p := &Page{connection: l, owner: owner, callTimeout: callTimeout, hangTimeout: hangTimeout}
	err = p.do(ctx, func(ctx context.Context) error {
		_, err1 := cdp.Call(ctx, p.session, inspector.Enable, cdp.Empty{})
		_, err2 := cdp.Call(ctx, p.session, page.Enable, page.EnableParams{})
		// A page that believes itself in front is not throttled, and takes keys.
		_, err3 := cdp.Call(ctx, p.session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		return errors.Join(err1, err2, err3)
	})
	if err == nil {
		err = found.save(owner.Home)
	}
	if err != nil {
		l.disconnect(errClosed)
		return nil, err
	}
	return p, nil
}

// ProcessID is that of the program that Launch started, or 0.
func (p *Page) ProcessID() int {
	if p.program == nil {
		return 0
	}
	return p.program.pid
}

// Gone reports that the page is of no more use: it has hung, crashed or been
// closed, or its browser has ended.
func (p *Page) Gone() bool { return p.ctx.Err() != nil }

// Close lets go of the page. Only a browser that Launch started ends with it.
func (p *Page) Close() {
	p.closeOnce.Do(func() {
		p.address.removeSaved(p.owner.Home)
		p.disconnect(errClosed)
		if p.program != nil {
			p.program.close()
		}
		if p.claim != nil {
			_ = p.claim.Close() // which unlocks it in any case
		}
	})
}

// Site is where a page belongs. Nothing that the page or a person does changes it.
type Site struct {
	// URL is the one that Navigate was last given, or else the one at which the tab became its owner's.
	URL string `json:"url"`
	// Landed is where the server's redirects led from there.
	Landed string `json:"landed"`
	// Note is what Page.Note was last given.
	Note string `json:"note,omitempty"`
}

// Site tells where the page belongs.
func (p *Page) Site() Site { return p.site }

// Navigate loads a URL, and returns once its document has been read.
func (p *Page) Navigate(ctx context.Context, url string) error {
	landed, err := p.load(ctx, url)
	p.site = Site{URL: url, Landed: landed}
	return err
}

func (p *Page) load(ctx context.Context, url string) (landed string, err error) {
	p.leaving.Store(true)
	defer p.leaving.Store(false)
	if err := p.do(ctx, func(ctx context.Context) error {
		result, err := cdp.Call(ctx, p.session, page.Navigate, page.NavigateParams{URL: url})
		if err == nil && result.ErrorText != "" {
			return errors.New(result.ErrorText)
		}
		return err
	}); err != nil {
		return "", fmt.Errorf("cannot load %s: %w", url, err)
	}
	href, err := p.callWithRetry(ctx, loadedScript)
	landed, _ = href.(string)
	return landed, err
}

// WaitFor looks for an element up to tries times, also across a reload.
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
