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

const (
	// callTimeout is how long one call of a Page's method may take.
	callTimeout = time.Minute
	// hangTimeout is how long a tab may answer nothing at all before it counts as hung.
	hangTimeout = 10 * time.Second
)

var errNavigated = errors.New("the page reloaded or navigated during the call")

// navigationMessages are parts of the errors that Chromium gives for a call that a navigation has cut off.
var navigationMessages = []string{
	"navigated or closed", "context was destroyed", "Cannot find context",
	"Cannot find default execution context", "Not attached to an active page",
}

// do runs the commands of one call, and dismisses any dialog that blocks them. It cancels
// them if they time out, or if the tab hangs or closes.
func (p *Page) do(ctx context.Context, work func(context.Context) error) error {
	if p.HasEnded() {
		return context.Cause(p.ctx)
	}
	errTimeout := fmt.Errorf("the page did not finish the call within %s", p.callTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, p.callTimeout, errTimeout)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	done := make(chan error, 1)
	go func() { done <- p.translateError(ctx, work(ctx)) }()
	timeout := p.hangTimeout // read now, since watchForHang may outlive the call
	defer time.AfterFunc(timeout/10, func() { p.watchForHang(ctx, timeout) }).Stop()
	for {
		select {
		case dialog := <-p.dialog:
			p.dismissDialog(ctx, dialog)
		case err := <-done:
			switch {
			case err != nil && p.HasEnded():
				return context.Cause(p.ctx)
			case err != nil && ctx.Err() != nil:
				return context.Cause(ctx)
			}
			return err
		}
	}
}

// translateError turns a protocol error into errNavigated, or into a message for the user.
func (p *Page) translateError(ctx context.Context, err error) error {
	protocolErr, ok := errors.AsType[*cdproto.Error](err)
	if !ok {
		return err
	}
	for _, message := range navigationMessages {
		if strings.Contains(protocolErr.Message, message) {
			// Chromium gives the same error for a tab that is closing. In that case the
			// connection ends during the ping, and do reports that instead.
			p.ping(ctx, p.hangTimeout)
			return errNavigated
		}
	}
	return fmt.Errorf("the browser refused the call: %s", protocolErr.Message)
}

// watchForHang pings the page until ctx ends, and disconnects if it does not answer.
// That tells a tab that has hung from a slow call, such as a promise that takes its time.
func (p *Page) watchForHang(ctx context.Context, timeout time.Duration) {
	for ctx.Err() == nil {
		answered := p.ping(ctx, timeout)
		if !answered && ctx.Err() == nil && !p.loading.Load() {
			p.disconnect(errHung)
		}
		internal.Sleep(ctx, timeout/10)
	}
}

func (p *Page) ping(ctx context.Context, timeout time.Duration) (answered bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, _ = cdp.Call(ctx, p.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"}) // an error is an answer too
	return ctx.Err() == nil
}

// dismissDialog declines every dialog, except one that asks whether to leave a page that crux is
// leaving. Between calls, a dialog is left to the person at the window.
func (p *Page) dismissDialog(ctx context.Context, dialog page.EventJavascriptDialogOpening) {
	leave := dialog.Type == page.DialogTypeBeforeunload && p.leaving.Load()
	_, err := cdp.Call(ctx, p.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: leave})
	if err == nil && !leave {
		p.owner.Warn(fmt.Sprintf("Dismissed the page's %s dialog: %.300q", dialog.Type, dialog.Message))
	}
}
