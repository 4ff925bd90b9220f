package web

import (
	"context"
	"net/http"
	"sync"
	"time"

	"crux/internal"
)

// jsonObject is one line of a stream, or a small response.
type jsonObject map[string]any

// stream writes lines to one client. It has no queue: a slow client blocks only its own senders, which then skip
// to the newest state.
type stream struct {
	// ctx ends when the client has left or stalled, or when cancel is called.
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

func (s *stream) send(item jsonObject) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	s.w.Header().Set("Content-Type", "application/x-ndjson")
	s.w.Header().Set("Connection", "close") // so that the deadline below cannot affect a later request
	control := http.NewResponseController(s.w)
	// Whoever ends the stream must not wait long for a write that is stuck.
	defer context.AfterFunc(s.ctx, func() { _ = control.SetWriteDeadline(time.Now().Add(time.Second)) })()
	if encode(s.w, item) != nil || control.Flush() != nil {
		s.cancel()
	}
}

// finish ends the stream, and returns once nothing can write to it any more.
func (s *stream) finish() {
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	// The last write's deadline may be long past, and the stream's end is yet to go out.
	_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(clientTimeout))
}

// sleep waits for a time, and reports whether the stream is still open.
func (s *stream) sleep(length time.Duration) bool { return internal.Sleep(s.ctx, length) }
