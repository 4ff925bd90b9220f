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
	callLimit = time.Minute
	hangLimit = 10 * time.Second
)

var errNavigated = errors.New("the page reloaded or navigated during the call")

// do runs the commands of one call. It clears dialogs out of their way, and
// returns when they do or when it is plain that they will not.
func (p *Page) do(ctx context.Context, work func(context.Context) error) error {
	if p.Gone() {
		return context.Cause(p.life)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.callLimit, fmt.Errorf("the page did not finish the call within %s", p.callLimit))
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	done := make(chan error, 1)
	go func() { done <- p.explain(ctx, work(ctx)) }()
	limit := p.hangLimit // the watch may outlive the call
	defer time.AfterFunc(limit/10, func() { p.watchPulse(ctx, limit) }).Stop()
	for {
		select {
		case dialog := <-p.dialog:
			p.dismiss(ctx, dialog)
		case err := <-done:
			switch {
			case err != nil && p.Gone():
				return context.Cause(p.life)
			case err != nil && ctx.Err() != nil:
				return context.Cause(ctx)
			}
			return err
		}
	}
}

// explain puts a protocol error into words.
func (p *Page) explain(ctx context.Context, err error) error {
	refusal, ok := errors.AsType[*cdproto.Error](err)
	if !ok {
		return err
	}
	for _, sign := range []string{"navigated or closed", "context was destroyed", "Cannot find context", "Cannot find default execution context", "Not attached to an active page"} {
		if strings.Contains(refusal.Message, sign) {
			p.answers(ctx, p.hangLimit) // Chromium says the same of a tab that is closing, and the link then ends
			return errNavigated
		}
	}
	return fmt.Errorf("the browser refused the call: %s", refusal.Message)
}

// watchPulse tells a slow call, such as a promise that takes its time, from a
// tab that has hung. It runs until ctx ends.
func (p *Page) watchPulse(ctx context.Context, limit time.Duration) {
	for ; ctx.Err() == nil; internal.Sleep(ctx, limit/10) {
		if !p.answers(ctx, limit) && ctx.Err() == nil && !p.loading.Load() {
			p.end(errHung)
		}
	}
}

func (p *Page) answers(ctx context.Context, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_, _ = cdp.Call(ctx, p.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"}) // a refusal is an answer too
	return ctx.Err() == nil
}

// dismiss agrees to nothing but leaving a page that Navigate was told to leave.
// Between calls a dialog is left to the person at the window.
func (p *Page) dismiss(ctx context.Context, dialog page.EventJavascriptDialogOpening) {
	leave := dialog.Type == page.DialogTypeBeforeunload && p.leaving.Load()
	_, err := cdp.Call(ctx, p.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: leave})
	if err == nil && !leave {
		p.owner.Warn(fmt.Sprintf("Dismissed the page's %s dialog: %.300q", dialog.Type, dialog.Message))
	}
}
