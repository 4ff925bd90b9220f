package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"crux/internal"
)

// How long a call may take, and how long a tab may answer nothing.
const (
	callTimeout = time.Minute
	hangTimeout = 10 * time.Second
)

var errNavigated = errors.New("the page reloaded or navigated during the call")

// do runs the commands of one call. It clears dialogs out of their way, and
// returns when they do or when it is plain that they will not.
func (p *Page) do(ctx context.Context, work func(context.Context) error) error {
	if p.Gone() {
		return context.Cause(p.ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.callTimeout, fmt.Errorf("the page did not finish the call within %s", p.callTimeout))
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	done := make(chan error, 1)
	go func() { done <- p.translateError(ctx, work(ctx)) }()
	timeout := p.hangTimeout // the watch may outlive the call
	defer time.AfterFunc(timeout/10, func() { p.watchForHang(ctx, timeout) }).Stop()
	for {
		select {
		case dialog := <-p.dialog:
			p.dismissDialog(ctx, dialog)
		case err := <-done:
			switch {
			case err != nil && p.Gone():
				return context.Cause(p.ctx)
			case err != nil && ctx.Err() != nil:
				return context.Cause(ctx)
			}
			return err
		}
	}
}

// translateError puts a protocol error into words.
func (p *Page) translateError(ctx context.Context, err error) error {
	protocolErr, ok := errors.AsType[*cdproto.Error](err)
	if !ok {
		return err
	}
	for _, sign := range []string{"navigated or closed", "context was destroyed", "Cannot find context", "Cannot find default execution context", "Not attached to an active page"} {
		if strings.Contains(protocolErr.Message, sign) {
			p.ping(ctx, p.hangTimeout) // Chromium says the same of a tab that is closing, and the link then ends
			return errNavigated
		}
	}
	return fmt.Errorf("the browser refused the call: %s", protocolErr.Message)
}

// watchForHang tells a slow call, such as a promise that takes its time, from a
// tab that has hung. It runs until ctx ends.
func (p *Page) watchForHang(ctx context.Context, timeout time.Duration) {
	for ; ctx.Err() == nil; internal.Sleep(ctx, timeout/10) {
		if !p.ping(ctx, timeout) && ctx.Err() == nil && !p.loading.Load() {
			p.disconnect(errHung)
		}
	}
}

func (p *Page) ping(ctx context.Context, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, _ = cdp.Call(ctx, p.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"}) // a refusal is an answer too
	return ctx.Err() == nil
}

// dismissDialog agrees to nothing but leaving a page that Navigate was told to leave.
// Between calls a dialog is left to the person at the window.
func (p *Page) dismissDialog(ctx context.Context, dialog page.EventJavascriptDialogOpening) {
	leave := dialog.Type == page.DialogTypeBeforeunload && p.leaving.Load()
	_, err := cdp.Call(ctx, p.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: leave})
	if err == nil && !leave {
		p.owner.Warn(fmt.Sprintf("Dismissed the page's %s dialog: %.300q", dialog.Type, dialog.Message))
	}
}
