package connector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crux/internal/connector/session"
)

// withOpenTimeout is withDefaultTimeout with a clock that stops while the script waits
// for a person, and then starts anew. The script must get the client that is returned.
func withOpenTimeout(ctx context.Context, timeout time.Duration, client session.Client) (context.Context, session.Client, context.CancelFunc) {
	if _, hasDeadline := ctx.Deadline(); hasDeadline {
		return ctx, client, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(timeoutError(timeout)) })
	if client != nil { // else nobody is told to come
		client = timerPausingClient{client, timer, timeout}
	}
	return ctx, client, func() {
		timer.Stop()
		cancel(nil)
	}
}

type timerPausingClient struct {
	session.Client
	timer   *time.Timer
	timeout time.Duration
}

func (t timerPausingClient) Show(update session.Update) {
	switch {
	case update.Kind != session.Waiting:
	case update.Text != "":
		t.timer.Stop()
	default:
		t.timer.Reset(t.timeout)
	}
	t.Client.Show(update)
}

// The time limits. Those of a call and of opening hold where the caller sets none.
const (
	fingerprintTimeout = 5 * time.Second
	// requiredFingerprintTimeout is for a fingerprint without which the caller fails, as a team's start would on a busy machine.
	requiredFingerprintTimeout = 30 * time.Second
	callTimeout                = 2 * time.Minute
	closeTimeout               = 5 * time.Second
)

// timeoutError is the end of one of this package's own limits.
type timeoutError time.Duration

func (o timeoutError) Error() string { return fmt.Sprint("timed out after ", time.Duration(o)) }

func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, timeoutError(timeout))
}

func withDefaultTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, hasDeadline := ctx.Deadline(); hasDeadline {
		return ctx, func() {}
	}
	return withTimeout(ctx, callTimeout)
}

// stoppedError is a script's error that ctx's end caused.
type stoppedError struct {
	message string
	cause   error
}

func (s stoppedError) Error() string { return s.message }

func (s stoppedError) Unwrap() error { return s.cause }

// newStoppedError wraps ctx's error only if the caller ended it. Running over a limit
// of ours is the script's fault, and must not pass for the caller's deadline.
func newStoppedError(ctx context.Context, message string) error {
	if errors.As(context.Cause(ctx), new(timeoutError)) {
		return errors.New(message)
	}
	return stoppedError{message, ctx.Err()}
}

func stopReason(ctx context.Context) string {
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, context.DeadlineExceeded):
		return "timed out"
	case errors.Is(cause, context.Canceled):
		return "cancelled"
	default:
		return cause.Error()
	}
}
