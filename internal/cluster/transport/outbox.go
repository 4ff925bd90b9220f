package transport

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Item is what an Outbox sends.
type Item[T any] interface {
	// Follows reports that the item must not pass one that was added before it.
	Follows(earlier T) bool
}

// Outbox publishes items to the other side's stream, exactly once. A large item is published once its transfer has
// ended, so the stream holds only small messages. Meanwhile, it holds up only the items that follow it.
// All others keep their order.
type Outbox[T Item[T]] struct {
	ctx  context.Context
	link *Link

	mu      sync.Mutex
	entries []*entry[T]
	// changed is closed when entries next changes.
	changed chan struct{}
}

// entry is an item that the stream does not have yet.
type entry[T any] struct {
	item T
	// body is the JSON of a small item. A large one has a message instead, once it has been transferred.
	body         []byte
	message      *nats.Msg
	stopTransfer context.CancelFunc
	// isTaken is set once the entry is being published, and so may have arrived.
	isTaken bool
}

func (e *entry[T]) isReady() bool { return e.body != nil || e.message != nil }

// NewOutbox starts an outbox, which works until ctx ends.
func NewOutbox[T Item[T]](ctx context.Context, l *Link) *Outbox[T] {
	o := &Outbox[T]{ctx: ctx, link: l, changed: make(chan struct{})}
	go o.run()
	return o
}

// Add queues an item. It never blocks.
func (o *Outbox[T]) Add(item T) {
	body, err := marshal(item)
	if err != nil {
		log.Printf("cannot send to the %s: %v", o.link.side.other(), err)
		return
	}
	e := &entry[T]{item: item, stopTransfer: func() {}}
	if len(body) <= o.maxBatchSize() {
		e.body = body
	} else {
		var ctx context.Context
		ctx, e.stopTransfer = context.WithCancel(o.ctx)
		go o.transfer(ctx, e, jsonList(body))
	}
	o.change(func() { o.entries = append(o.entries, e) })
}

// Withdraw removes and returns the matching items that have not been published. The other side will never get them.
func (o *Outbox[T]) Withdraw(matches func(T) bool) (withdrawn []T) {
	o.change(func() {
		o.entries = slices.DeleteFunc(o.entries, func(e *entry[T]) bool {
			if e.isTaken || !matches(e.item) {
				return false
			}
			e.stopTransfer()
			withdrawn = append(withdrawn, e.item)
			return true
		})
	})
	return withdrawn
}

// Flush returns once the stream has all that was added, or ctx has ended.
func (o *Outbox[T]) Flush(ctx context.Context) {
	o.await(ctx, func() bool { return len(o.entries) == 0 })
}

func (o *Outbox[T]) maxBatchSize() int { return o.link.fitPayload(maxInlineSize) }

func jsonList(bodies ...[]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(bodies, []byte(",")), []byte("]"))
}

func (o *Outbox[T]) change(apply func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	apply()
	close(o.changed)
	o.changed = make(chan struct{})
}

// await returns true once holds does, which runs under mu at each change. It returns false if ctx ends first.
func (o *Outbox[T]) await(ctx context.Context, holds func() bool) bool {
	for ctx.Err() == nil {
		o.mu.Lock()
		isDone := holds()
		changed := o.changed
		o.mu.Unlock()
		if isDone {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

// transfer gets a large entry ready. Each try goes on where the last one stopped.
func (o *Outbox[T]) transfer(ctx context.Context, e *entry[T], body []byte) {
	defer e.stopTransfer()
	hasLogged := false
	for {
		message, err := o.link.pack(ctx, body)
		if err == nil {
			o.change(func() { e.message = message })
			return
		}
		if !WaitToRetry(ctx) {
			return
		}
		if !hasLogged && !errors.Is(err, ErrDown) {
			hasLogged = true
			log.Printf("the %s cannot take a transfer (%v); trying again", o.link.side.other(), err)
		}
	}
}

func (o *Outbox[T]) run() {
	sender := rand.Text()
	var message *nats.Msg
	take := func() bool {
		message = o.takeBatch()
		return message != nil
	}
	for number := 1; o.await(o.ctx, take); number++ {
		for o.link.publish(o.ctx, fmt.Sprint(sender, ".", number), message) != nil {
			if !WaitToRetry(o.ctx) {
				return
			}
		}
		o.change(func() { o.entries = slices.DeleteFunc(o.entries, func(e *entry[T]) bool { return e.isTaken }) })
	}
}

// takeBatch returns the next message to publish, or nil. It has one large item,
// or as many small ones as fit. The caller holds mu.
func (o *Outbox[T]) takeBatch() *nats.Msg {
	var held []T
	var bodies [][]byte
	room := o.maxBatchSize()
	for _, e := range o.entries {
		if !e.isReady() || slices.ContainsFunc(held, e.item.Follows) {
			held = append(held, e.item)
			continue
		}
		if len(bodies) > 0 && (e.message != nil || len(e.body) > room) {
			break
		}
		e.isTaken = true
		if e.message != nil {
			return e.message
		}
		bodies = append(bodies, e.body)
		room -= len(e.body)
	}
	if len(bodies) == 0 {
		return nil
	}
	return &nats.Msg{Data: jsonList(bodies...)}
}

// publish is safe to repeat, since the stream drops a second message with the same id.
func (l *Link) publish(ctx context.Context, id string, message *nats.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	message.Subject = l.names.streamSubject(l.side.other())
	_, err := l.conn.js.PublishMsg(ctx, message, jetstream.WithMsgID(id))
	return err
}
