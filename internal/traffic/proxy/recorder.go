package proxy

import (
	"context"
	"fmt"
	"log"
	"net/url"
	"sync/atomic"
	"time"

	"crux/internal/traffic"
)

const (
	// maxBufferedBytes bounds the bodies in memory, whether they are in transit or wait to be stored.
	maxBufferedBytes = 64 << 20
	// maxQueued bounds the exchanges that wait to be stored.
	maxQueued = 256
	// closeTimeout is less than the grace period after which crux kills a process that it has asked to end.
	closeTimeout = 1500 * time.Millisecond
)

// recorder stores exchanges in a goroutine of its own, so that the agent never waits for the disk.
type recorder struct {
	plan    Plan
	secrets []string
	log     *log.Logger
	queue   chan traffic.Exchange
	// bufferedBytes is the size of the bodies in memory. pending counts the active recordings and the queued exchanges.
	bufferedBytes, pending atomic.Int64
	stop                   context.CancelFunc
	stopped                chan struct{}
}

func newRecorder(config processConfig, logger *log.Logger) *recorder {
	ctx, stop := context.WithCancel(context.Background())
	r := &recorder{
		plan: config.Plan, log: logger, stop: stop,
		queue: make(chan traffic.Exchange, maxQueued), stopped: make(chan struct{}),
	}
	// An agent that prints its environment sends the proxies' logins to its model.
	r.secrets = []string{config.Secret}
	for _, proxy := range []string{config.Upstream.HTTPSProxy, config.Upstream.HTTPProxy} {
		address, err := url.Parse(proxy)
		if err != nil {
			continue
		}
		if password, _ := address.User.Password(); len(password) >= minSecretLength {
			r.secrets = append(r.secrets, password)
		}
	}
	go r.run(ctx)
	return r
}

// reserve takes size bytes of the memory for bodies, and returns false if there is no room.
func (r *recorder) reserve(size int) bool {
	if r.bufferedBytes.Add(int64(size)) <= maxBufferedBytes {
		return true
	}
	r.bufferedBytes.Add(-int64(size))
	return false
}

func (r *recorder) enqueue(exchange traffic.Exchange) {
	r.pending.Add(1)
	select {
	case r.queue <- exchange:
	default:
		r.log.Print("an exchange is not recorded: too many wait to be stored")
		r.release(exchange)
	}
}

func (r *recorder) release(exchange traffic.Exchange) {
	r.bufferedBytes.Add(-int64(len(exchange.RequestBody) + len(exchange.ResponseBody)))
	r.pending.Add(-1)
}

func (r *recorder) run(ctx context.Context) {
	defer close(r.stopped)
	for {
		select {
		case <-ctx.Done():
			return
		case exchange := <-r.queue:
			if err := r.store(ctx, exchange); err != nil {
				r.log.Printf("an exchange is not recorded: %v", err)
			}
			r.release(exchange)
		}
	}
}

// store opens the file each time, so that it may be deleted or repaired while the agent runs.
func (r *recorder) store(ctx context.Context, exchange traffic.Exchange) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // a decoder's panic must not end the proxy, and so the agent
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	store, err := traffic.Open(r.plan.Store, r.plan.Limit)
	if err != nil {
		return err
	}
	defer store.Close()
	return store.Add(ctx, exchange)
}

// close gives the last exchanges a moment to be stored.
func (r *recorder) close() {
	for start := time.Now(); r.pending.Load() > 0 && time.Since(start) < closeTimeout; {
		time.Sleep(2 * time.Millisecond)
	}
	r.stop()
	<-r.stopped
}
