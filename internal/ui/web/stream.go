package web

import (
	"context"
	"net/http"
	"sync"
	"time"

	"crux/internal"
)

// jsonLine is one object of a stream.
type jsonLine map[string]any

// stream writes lines to one client. It queues none: a slow client slows only
// its own senders, which then skip to what is newest.
type stream struct {
	// ctx ends when the client has left or stalled, or at end.
	ctx    context.Context
	cancel context.CancelFunc
	mu     sync.Mutex
	w      http.ResponseWriter
}

// newStream returns a stream, which the handler must finish before it returns.
func newStream(w http.ResponseWriter, r *http.Request) *stream {
	ctx, end := context.WithCancel(r.Context())
	return &stream{ctx: ctx, cancel: end, w: w}
}

func (s *stream) send(item jsonLine) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	s.w.Header().Set("Content-Type", "application/x-ndjson")
	s.w.Header().Set("Connection", "close") // so that the deadline below meets no later request
	control := http.NewResponseController(s.w)
	// Whoever ends the stream must not wait long for a write that is stuck.
	defer context.AfterFunc(s.ctx, func() { _ = control.SetWriteDeadline(time.Now().Add(time.Second)) })()
	if encode(s.w, item) != nil || control.Flush() != nil {
		s.cancel()
	}
}

// finish returns once nothing can write any more.
func (s *stream) finish() {
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	// The last write's deadline may be long past, and the stream's end is yet to go out.
	_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(clientTimeout))
}

// sleep waits, and reports whether the stream goes on.
func (s *stream) sleep(length time.Duration) bool { return internal.Sleep(s.ctx, length) }
