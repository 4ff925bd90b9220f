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
	// maxHeld bounds the bodies in memory, passing or waiting to be stored.
	maxHeld = 64 << 20
	// maxWaiting bounds the exchanges that wait to be stored.
	maxWaiting = 256
	// closePatience is less than the time after which crux kills what it has asked to end.
	closePatience = 1500 * time.Millisecond
)

// recorder stores exchanges in a goroutine of its own, so that the agent never waits for the disk.
type recorder struct {
	plan    Plan
	secrets []string
	log     *log.Logger
	waiting chan traffic.Exchange
	// held counts bytes. open counts recordings and exchanges that are not in the store yet.
	held, open atomic.Int64
	stop       context.CancelFunc
	stopped    chan struct{}
}

func newRecorder(s setup, logger *log.Logger) *recorder {
	ctx, stop := context.WithCancel(context.Background())
	r := &recorder{plan: s.Plan, log: logger, waiting: make(chan traffic.Exchange, maxWaiting), stop: stop, stopped: make(chan struct{})}
	// An agent that prints its environment sends the proxies' logins to its model.
	r.secrets = []string{s.Secret}
	for _, proxy := range []string{s.Upstream.HTTPSProxy, s.Upstream.HTTPProxy} {
		if address, err := url.Parse(proxy); err == nil {
			if password, _ := address.User.Password(); len(password) >= shortestSecret {
				r.secrets = append(r.secrets, password)
			}
		}
	}
	go r.run(ctx)
	return r
}

func (r *recorder) reserve(size int) bool {
	if r.held.Add(int64(size)) <= maxHeld {
		return true
	}
	r.held.Add(-int64(size))
	return false
}

func (r *recorder) add(exchange traffic.Exchange) {
	r.open.Add(1)
	select {
	case r.waiting <- exchange:
	default:
		r.log.Print("an exchange is not recorded: too many wait to be stored")
		r.release(exchange)
	}
}

func (r *recorder) release(exchange traffic.Exchange) {
	r.held.Add(-int64(len(exchange.RequestBody) + len(exchange.ResponseBody)))
	r.open.Add(-1)
}

func (r *recorder) run(ctx context.Context) {
	defer close(r.stopped)
	for {
		select {
		case <-ctx.Done():
			return
		case exchange := <-r.waiting:
			if err := r.store(ctx, exchange); err != nil {
				r.log.Printf("an exchange is not recorded: %v", err)
			}
			r.release(exchange)
		}
	}
}

// store opens the file each time, so that it may be deleted or mended while the agent runs.
func (r *recorder) store(ctx context.Context, exchange traffic.Exchange) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // a body that trips a decoder must not end the agent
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
	for start := time.Now(); r.open.Load() > 0 && time.Since(start) < closePatience; {
		time.Sleep(2 * time.Millisecond)
	}
	r.stop()
	<-r.stopped
}
