// Package transport joins a hub and its nodes over NATS. It is the only code that knows NATS.
//
// Each node has a stream for orders and news, a key-value bucket for its lease, and
// an object store for what is too large for one message. None of them is the record
// of a message's fate: that is the hub's store and the runners' journals, which
// the two sides compare whenever they meet again.
package transport

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"crux/internal"
)

const (
	// requestTimeout bounds one request to JetStream, and rest parts two tries.
	requestTimeout = 3 * time.Second
	retryDelay     = 200 * time.Millisecond
)

// ErrDown means that the link broke, and a call may or may not have run.
var ErrDown = errors.New("the link between hub and node broke")

// ErrNoListener comes with ErrDown if nobody listened, so that the call has not run.
var ErrNoListener = errors.New("is not running")

// Side is an end of a link.
type Side string

// The two ends.
const (
	Hub  Side = "hub"
	Node Side = "node"
)

func (s Side) other() Side {
	if s == Hub {
		return Node
	}
	return Hub
}

// Link is one end of one node's link. It is safe for concurrent use.
type Link struct {
	conn         *Conn
	names        names
	side         Side
	subscription *nats.Subscription

	mu       sync.Mutex
	handlers map[string]handler
	// waiting holds this side's calls by id, and serving the other's.
	waiting map[string]chan *nats.Msg
	serving map[string]context.CancelFunc
	// unbroken ends at the next Break.
	unbroken       context.Context
	cancelUnbroken context.CancelFunc
}

// Open returns one end of a node's link. It needs no answer from the server.
// What prepare registers is in place before the first call is heard.
func (c *Conn) Open(node string, side Side, setups ...func(*Link)) (l *Link, err error) {
	if c.server != nil {
		if own, err := c.server.connect(node); err == nil { // or else the server has stopped
			c = own
		}
	}
	l = &Link{
		conn: c, names: namesOf(c.team, node), side: side,
		handlers: map[string]handler{}, waiting: map[string]chan *nats.Msg{}, serving: map[string]context.CancelFunc{},
	}
	l.unbroken, l.cancelUnbroken = context.WithCancel(context.Background())
	for _, setup := range setups {
		setup(l)
	}
	l.subscription, err = c.nats.Subscribe(l.names.callPrefix(side)+".>", l.handleMessage)
	return l, err
}

// AbortCalls ends the calls in flight, whose answers may never come, with ErrDown.
func (l *Link) AbortCalls() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cancelUnbroken()
	l.unbroken, l.cancelUnbroken = context.WithCancel(context.Background())
}

// Close takes no more calls.
func (l *Link) Close() {
	_ = l.subscription.Unsubscribe() // the connection may be closed already
	l.AbortCalls()
	if l.conn.server != nil {
		l.conn.Close()
	}
}

// CreateStreams makes what the link needs in JetStream, where it is missing.
func (l *Link) CreateStreams(ctx context.Context) error {
	// A cluster that is choosing a leader leaves requests unanswered. The next try goes on from there.
	ctx, cancel := context.WithTimeout(ctx, LeaseTimeout)
	defer cancel()
	js, n := l.conn.js, l.names
	// A server inside the hub ends with it, so a disk would keep nothing of use, and could fill.
	storage := jetstream.FileStorage
	if l.conn.server != nil {
		storage = jetstream.MemoryStorage
	}
	err := errors.Join(
		l.ensureStream(ctx, n.id, func(replicas int) error {
			_, err := js.CreateStream(ctx, jetstream.StreamConfig{
				Name: n.id, Subjects: []string{n.streamSubject(Hub), n.streamSubject(Node)}, Retention: jetstream.WorkQueuePolicy, Storage: storage, Replicas: replicas,
			})
			return err
		}),
		l.ensureStream(ctx, "KV_"+n.id, func(replicas int) error {
			_, err := js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: n.id, TTL: LeaseTimeout, Storage: storage, Replicas: replicas})
			return err
		}),
		l.ensureStream(ctx, "OBJ_"+n.id, func(replicas int) error {
			_, err := js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: n.id, TTL: 24 * time.Hour, Replicas: replicas})
			return err
		}),
	)
	for _, side := range []Side{Hub, Node} {
		if err == nil {
			// With one message out at a time, a repeat never overtakes.
			_, err = js.CreateOrUpdateConsumer(ctx, n.id, jetstream.ConsumerConfig{
				Durable: string(side), FilterSubject: n.streamSubject(side), AckPolicy: jetstream.AckExplicitPolicy, AckWait: requestTimeout, MaxAckPending: 1,
			})
		}
	}
	return err
}

// ensureStream creates a stream that is missing, on three servers if there are as many.
func (l *Link) ensureStream(ctx context.Context, stream string, create func(replicas int) error) error {
	_, err := l.conn.js.Stream(ctx, stream)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	if l.conn.nats.ConnectedClusterName() != "" && len(l.conn.nats.Servers()) >= 3 {
		return create(3)
	}
	return create(1)
}

// DeleteStreams deletes all that Provide made.
func (l *Link) DeleteStreams(ctx context.Context) (failed error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for _, prefix := range []string{"", "KV_", "OBJ_"} {
		if err := l.conn.js.DeleteStream(ctx, prefix+l.names.id); !errors.Is(err, jetstream.ErrStreamNotFound) {
			failed = errors.Join(failed, err)
		}
	}
	return failed
}

// Rest waits between two tries, and reports whether to make another.
func Rest(ctx context.Context) bool { return internal.Sleep(ctx, retryDelay) }
