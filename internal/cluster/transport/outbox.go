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

// maxBatchSize is how many items one message may hold.
const maxBatchSize = 64

// Outbox publishes items to the other side's stream, in order and exactly once.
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

// Add queues an item. It never blocks.
func (o *Outbox[T]) Add(item T) { o.change(func() { o.items = append(o.items, item) }) }

func (o *Outbox[T]) change(apply func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	apply()
	close(o.changed)
	o.changed = make(chan struct{})
}

// await returns the next batch once there is one. Without wantItems, it returns once the outbox is empty.
func (o *Outbox[T]) await(ctx context.Context, wantItems bool) []T {
	for {
		o.mu.Lock()
		batch := slices.Clone(o.items[:min(len(o.items), maxBatchSize)])
		changed := o.changed
		o.mu.Unlock()
		hasItems := len(batch) > 0
		if hasItems == wantItems {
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
			WaitToRetry(ctx)
		}
		o.change(func() { o.items = slices.Delete(o.items, 0, len(batch)) })
	}
}

// publish is safe to repeat, since the stream drops a second message with the same id.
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

// Receive passes each batch from the other side to handle, in order, until ctx ends. Unless handle
// returns true, the batch comes again with the same id. A batch that cannot be read comes as nil.
func Receive[T any](ctx context.Context, l *Link, handle func(id string, batch []T) bool) {
	var consumer jetstream.Consumer
	lastHandled := map[string]int{}
	for ctx.Err() == nil {
		message, err := l.next(ctx, &consumer)
		if err != nil {
			if !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.DeadlineExceeded) {
				consumer = nil
				WaitToRetry(ctx)
			}
			continue
		}
		// Skip repeats here too: an acknowledgement can be lost, and the stream remembers an id for only two minutes.
		id := message.Headers().Get(jetstream.MsgIDHeader)
		sender, count, _ := strings.Cut(id, ".")
		number, _ := strconv.Atoi(count)
		if number > lastHandled[sender] && !isStreamCopy(message.Headers()) {
			var batch []T
			err := l.decode(ctx, message.Headers(), message.Data(), &batch)
			if errors.Is(err, ErrDown) && !errors.Is(err, jetstream.ErrObjectNotFound) {
				continue // the download may work when the message comes again
			}
			if err != nil {
				batch = nil
			}
			if !handle(id, batch) {
				_ = message.NakWithDelay(retryDelay) // if this is lost, it comes again after a longer wait
				continue
			}
			lastHandled[sender] = number
		}
		_ = message.Ack() // if this is lost, it comes again
		l.deleteUpload(ctx, message.Headers().Get(objectHeader))
	}
}

// next fetches one message. A fetch does not survive its connection, so a change of that ends the wait.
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
