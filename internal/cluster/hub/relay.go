package hub

import (
	"context"
	"sync"
)

// relay makes calls to the supervisor in order, apart from whoever asks for them.
// The supervisor calls runners from its loop, so no lock may be held while it is waited for.
type relay struct {
	mu    sync.Mutex
	calls []func()
	added chan struct{}
}

func newRelay() *relay { return &relay{added: make(chan struct{}, 1)} }

func (r *relay) add(call func()) {
	r.mu.Lock()
	r.calls = append(r.calls, call)
	r.mu.Unlock()
	select {
	case r.added <- struct{}{}:
	default:
	}
}

func (r *relay) run(ctx context.Context) {
	for {
		select {
		case <-r.added:
		case <-ctx.Done():
			return
		}
		r.mu.Lock()
		calls := r.calls
		r.calls = nil
		r.mu.Unlock()
		for _, call := range calls {
			call()
		}
	}
}
