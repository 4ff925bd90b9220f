package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// maxBatchSize is how many items share one message.
const maxBatchSize = 64

// Outbox puts items into the stream for the other side, in order and once each.
type Outbox[T any] struct {
	mu    sync.Mutex
	items []T
	// changed is closed when items next changes.
	changed chan struct{}
}

// NewOutbox starts an outbox, which works until ctx ends.
func NewOutbox[T any](ctx context.Context, l *Link) *Outbox[T] {
	o := &Outbox[T]{changed: make(chan struct{})}
	go o.run(ctx, l)
	return o
}

// Add never waits.
func (o *Outbox[T]) Add(item T) { o.change(func() { o.items = append(o.items, item) }) }

func (o *Outbox[T]) change(apply func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	apply()
	close(o.changed)
	o.changed = make(chan struct{})
}

// await returns the first items once there are some, or once there are none.
func (o *Outbox[T]) await(ctx context.Context, wantItems bool) []T {
	for {
		o.mu.Lock()
		batch := slices.Clone(o.items[:min(len(o.items), maxBatchSize)])
		changed := o.changed
		o.mu.Unlock()
		if len(batch) > 0 == wantItems {
			return batch
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// Flush returns once the stream has all that was added, or ctx has ended.
func (o *Outbox[T]) Flush(ctx context.Context) { o.await(ctx, false) }

func (o *Outbox[T]) run(ctx context.Context, l *Link) {
	sender := rand.Text()
	for number := 1; ctx.Err() == nil; number++ {
		batch := o.await(ctx, true)
		for ctx.Err() == nil && l.publish(ctx, fmt.Sprint(sender, ".", number), batch) != nil {
			Rest(ctx)
		}
		o.change(func() { o.items = slices.Delete(o.items, 0, len(batch)) })
	}
}

// publish may be repeated: the stream drops a second message with the same id.
func (l *Link) publish(ctx context.Context, id string, batch any) error {
	message, err := l.encode(ctx, l.names.streamSubject(l.side.other()), batch)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = l.conn.js.PublishMsg(ctx, message, jetstream.WithMsgID(id))
	return err
}

// Receive hands each batch from the other side to take, in order, until ctx ends.
// A batch comes again unless take accepts it; its id stays the same. One that cannot
// be read comes as nil.
func Receive[T any](ctx context.Context, l *Link, handle func(id string, batch []T) bool) {
	var consumer jetstream.Consumer
	lastHandled := map[string]int{}
	for ctx.Err() == nil {
		message, err := l.next(ctx, &consumer)
		if err != nil {
			if !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.DeadlineExceeded) {
				consumer = nil
				Rest(ctx)
			}
			continue
		}
		// An acknowledgement can be lost, and the stream knows an id for two minutes only.
		id := message.Headers().Get(jetstream.MsgIDHeader)
		sender, count, _ := strings.Cut(id, ".")
		if number, _ := strconv.Atoi(count); number > lastHandled[sender] && !isStreamCopy(message.Headers()) {
			var batch []T
			if err := l.decode(ctx, message.Headers(), message.Data(), &batch); errors.Is(err, ErrDown) && !errors.Is(err, jetstream.ErrObjectNotFound) {
				continue
			} else if err != nil {
				batch = nil
			}
			if !handle(id, batch) {
				_ = message.NakWithDelay(retryDelay) // or else it comes after a longer wait
				continue
			}
			lastHandled[sender] = number
		}
		_ = message.Ack() // or else it comes again
		l.deleteUpload(ctx, message.Headers().Get(objectHeader))
	}
}

// next asks for one message. A request dies with its connection, so a new one ends the wait.
func (l *Link) next(ctx context.Context, consumer *jetstream.Consumer) (message jetstream.Msg, err error) {
	ctx, cancel := context.WithTimeout(ctx, LeaseTimeout)
	defer cancel()
	go func(changed <-chan struct{}) {
		select {
		case <-changed:
			cancel()
		case <-ctx.Done():
		}
	}(l.conn.Changed())
	if *consumer == nil {
		if *consumer, err = l.conn.js.Consumer(ctx, l.names.id, string(l.side)); err != nil {
			return nil, err
		}
	}
	return (*consumer).Next(jetstream.FetchContext(ctx))
}
