// Package browser drives one page of a browser, or of an application built on
// one, over the Chrome DevTools Protocol on loopback.
package browser

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"

	"crux/internal/pause"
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
	*link
	owner Owner
	// program is nil if the user started the browser.
	program *program
	closing sync.Once
	// The limits are fields so that a test can lower them.
	callLimit, hangLimit time.Duration
}

// Attach joins a page of a browser that the user started with a debug port.
// match is a part of its URL or title; without one, the visible page is taken.
func Attach(ctx context.Context, port int, match string, owner Owner) (*Page, error) {
	if port < 1 || port > maxPort {
		return nil, fmt.Errorf("%d is not a port; give the number in the browser's %s", port, portFlag)
	}
	found, err := pick(ctx, port, match)
	if err != nil {
		return nil, err
	}
	return join(ctx, found, owner)
}

func join(ctx context.Context, found address, owner Owner) (*Page, error) {
	l, err := dial(ctx, found)
	if err != nil {
		return nil, err
	}
	p := &Page{link: l, owner: owner, callLimit: callLimit, hangLimit: hangLimit}
	err = p.do(ctx, func(ctx context.Context) error {
		_, err1 := cdp.Call(ctx, p.session, inspector.Enable, cdp.Empty{})
		_, err2 := cdp.Call(ctx, p.session, page.Enable, page.EnableParams{})
		// A page that believes itself in front is not throttled, and takes keys.
		_, err3 := cdp.Call(ctx, p.session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		return errors.Join(err1, err2, err3)
	})
	if err == nil {
		err = found.note(owner.Home)
	}
	if err != nil {
		l.end(errClosed)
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
func (p *Page) Gone() bool { return p.life.Err() != nil }

// Close lets go of the page. Only a browser that Launch started ends with it.
func (p *Page) Close() {
	p.closing.Do(func() {
		p.address.forget(p.owner.Home)
		p.end(errClosed)
		if p.program != nil {
			p.program.close()
		}
	})
}

// Navigate loads a URL, and returns once its document has been read.
func (p *Page) Navigate(ctx context.Context, url string) error {
	p.leaving.Store(true)
	defer p.leaving.Store(false)
	if err := p.do(ctx, func(ctx context.Context) error {
		result, err := cdp.Call(ctx, p.session, page.Navigate, page.NavigateParams{URL: url})
		if err == nil && result.ErrorText != "" {
			return errors.New(result.ErrorText)
		}
		return err
	}); err != nil {
		return fmt.Errorf("cannot load %s: %w", url, err)
	}
	_, err := p.read(ctx, loadedScript)
	return err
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
		if !pause.For(ctx, delay) {
			return false, context.Cause(ctx)
		}
	}
}
