// Package pause sleeps in a way that a context can end.
package pause

import (
	"context"
	"time"
)

// For waits, and reports whether ctx is still alive.
func For(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
