package hub

import (
	"context"
	"sync"
)

// callQueue makes calls to the supervisor in order, apart from whoever asks for them.
// The supervisor calls runners from its loop, so no lock may be held while it is waited for.
type callQueue struct {
	mu    sync.Mutex
	calls []func()
	added chan struct{}
}

func newCallQueue() *callQueue { return &callQueue{added: make(chan struct{}, 1)} }

func (r *callQueue) add(call func()) {
	r.mu.Lock()
	r.calls = append(r.calls, call)
	r.mu.Unlock()
	select {
	case r.added <- struct{}{}:
	default:
	}
}

func (r *callQueue) run(ctx context.Context) {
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
