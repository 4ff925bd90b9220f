package connector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crux/internal/connector/session"
)

// Timeouts for a script's functions.
const (
	fingerprintTimeout = 5 * time.Second
	// requiredFingerprintTimeout applies where the caller fails without the fingerprint. It is long so that a
	// team can start on a busy machine.
	requiredFingerprintTimeout = 30 * time.Second
	// callTimeout is the default for Call and Open, used if the caller's context has no deadline.
	callTimeout  = 2 * time.Minute
	closeTimeout = 5 * time.Second
)

// timeoutError is the cause of a context that ended because one of this package's timeouts expired.
type timeoutError time.Duration

func (e timeoutError) Error() string { return fmt.Sprint("timed out after ", time.Duration(e)) }

func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, timeoutError(timeout))
}

func withDefaultTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, hasDeadline := ctx.Deadline(); hasDeadline {
		return ctx, func() {}
	}
	return withTimeout(ctx, callTimeout)
}

// withOpenTimeout is like withDefaultTimeout, but its timer pauses while the script waits for a person, and
// then restarts from zero. The caller must give the returned client to the script.
func withOpenTimeout(
	ctx context.Context, timeout time.Duration, client session.Client,
) (context.Context, session.Client, context.CancelFunc) {
	if _, hasDeadline := ctx.Deadline(); hasDeadline {
		return ctx, client, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(timeoutError(timeout)) })
	if client != nil { // without a client, no person learns that the script is waiting
		client = timerPausingClient{client, timer, timeout}
	}
	return ctx, client, func() {
		timer.Stop()
		cancel(nil)
	}
}

// timerPausingClient stops a timer while the script waits for a person.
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

// stoppedError is a script's error that was caused by the end of the caller's context.
type stoppedError struct {
	message string
	cause   error
}

func (s stoppedError) Error() string { return s.message }

func (s stoppedError) Unwrap() error { return s.cause }

// newStoppedError returns the error for a script that was stopped because ctx ended. It wraps ctx.Err() only if
// the caller ended ctx. Exceeding one of this package's timeouts is the script's failure, and must not look
// like the caller's deadline.
func newStoppedError(ctx context.Context, message string) error {
	if errors.As(context.Cause(ctx), new(timeoutError)) {
		return errors.New(message)
	}
	return stoppedError{message, ctx.Err()}
}

func stopReason(ctx context.Context) string {
	cause := context.Cause(ctx)
	switch {
	case errors.Is(cause, context.DeadlineExceeded):
		return "timed out"
	case errors.Is(cause, context.Canceled):
		return "cancelled"
	default:
		return cause.Error()
	}
}
