// Package internal holds the few helpers that belong to no other package.
package internal

import (
	"context"
	"time"
)

// Sleep waits, and reports whether ctx is still alive.
func Sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
