package hub

import (
	"context"
	"sync"
)

// callQueue runs calls to the supervisor in order, on a goroutine of its own. The supervisor's
// loop calls runners, which take the peer's lock, so nothing may wait for the loop under that lock.
type callQueue struct {
	mu    sync.Mutex
	calls []func()
	added chan struct{}
}

func newCallQueue() *callQueue { return &callQueue{added: make(chan struct{}, 1)} }

func (q *callQueue) add(call func()) {
	q.mu.Lock()
	q.calls = append(q.calls, call)
	q.mu.Unlock()
	select {
	case q.added <- struct{}{}:
	default:
	}
}

func (q *callQueue) run(ctx context.Context) {
	for {
		select {
		case <-q.added:
		case <-ctx.Done():
			return
		}
		q.mu.Lock()
		calls := q.calls
		q.calls = nil
		q.mu.Unlock()
		for _, call := range calls {
			call()
		}
	}
}
