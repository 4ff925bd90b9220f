package transport

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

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
			if err := l.decode(ctx, message.Headers(), message.Data(), &batch); err != nil {
				batch = nil
			}
			if !handle(id, batch) {
				_ = message.NakWithDelay(retryDelay) // if this is lost, it comes again after a longer wait
				continue
			}
			lastHandled[sender] = number
		}
		_ = message.Ack() // if this is lost, it comes again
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
