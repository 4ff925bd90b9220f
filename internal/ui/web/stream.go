package web

import (
	"context"
	"net/http"
	"sync"
	"time"

	"crux/internal"
)

// line is one object of a stream.
type line map[string]any

// stream writes lines to one client. It queues none: a slow client slows only
// its own senders, which then skip to what is newest.
type stream struct {
	// ctx ends when the client has left or stalled, or at end.
	ctx   context.Context
	end   context.CancelFunc
	mutex sync.Mutex
	w     http.ResponseWriter
}

// newStream returns a stream, which the handler must finish before it returns.
func newStream(w http.ResponseWriter, r *http.Request) *stream {
	ctx, end := context.WithCancel(r.Context())
	return &stream{ctx: ctx, end: end, w: w}
}

func (s *stream) send(item line) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	s.w.Header().Set("Content-Type", "application/x-ndjson")
	s.w.Header().Set("Connection", "close") // so that the deadline below meets no later request
	control := http.NewResponseController(s.w)
	// Whoever ends the stream must not wait long for a write that is stuck.
	defer context.AfterFunc(s.ctx, func() { _ = control.SetWriteDeadline(time.Now().Add(time.Second)) })()
	if encode(s.w, item) != nil || control.Flush() != nil {
		s.end()
	}
}

// finish returns once nothing can write any more.
func (s *stream) finish() {
	s.end()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// The last write's deadline may be long past, and the stream's end is yet to go out.
	_ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(patience))
}

// rest waits, and reports whether the stream goes on.
func (s *stream) rest(length time.Duration) bool { return internal.Sleep(s.ctx, length) }
