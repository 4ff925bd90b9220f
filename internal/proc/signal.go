package proc

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// ErrTerminated is the cause of a context that SIGTERM has ended. A machine that shuts down sends that signal too.
var ErrTerminated = errors.New("terminated")

// NotifyContext is like signal.NotifyContext, for SIGTERM and others. Only SIGTERM gives the cause ErrTerminated.
func NotifyContext(parent context.Context, others ...os.Signal) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, append(others, syscall.SIGTERM)...)
	go func() {
		select {
		case got := <-signals:
			if got == syscall.SIGTERM {
				cancel(ErrTerminated)
			}
			cancel(nil)
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}
