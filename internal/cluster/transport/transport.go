// Package transport connects a hub and its nodes over NATS. It is the only code that knows NATS.
// Start reading at protocol.go, which has the messages, and then at Link.
//
// Each node has a stream for orders and events, and a key-value bucket for its lease. Neither is
// the record of what became of a message. That is in the hub's store and the runners' journals,
// which the two sides compare whenever they reconnect.
//
// Every NATS message is small. What is larger crosses as a transfer, which transfer.go describes.
package transport

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"crux/internal"
)

const (
	// requestTimeout limits one request to JetStream.
	requestTimeout = 3 * time.Second
	retryDelay     = 200 * time.Millisecond
)

// ErrDown means that the link broke, and a call may or may not have run.
var ErrDown = errors.New("the link between hub and node broke")

func wrapDown(err error) error { return fmt.Errorf("%w: %w", ErrDown, err) }

// ErrNoListener is wrapped along with ErrDown if nobody was listening, so the call has certainly not run.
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
	uploads      *uploads

	mu sync.Mutex
	// cache is nil until AcceptTransfers.
	cache    *cache
	handlers map[string]handler
	// waiting holds this side's calls in progress, and serving the other side's, by id.
	waiting map[string]chan *nats.Msg
	serving map[string]context.CancelFunc
	// unbroken is cancelled and replaced by AbortCalls.
	unbroken       context.Context
	cancelUnbroken context.CancelFunc
}

// Open returns one end of a node's link, without waiting for the server. The setups run
// before the first call is received, so that they can register handlers.
func (c *Conn) Open(node string, side Side, setups ...func(*Link)) (l *Link, err error) {
	if c.server != nil {
		if own, err := c.server.connect(node); err == nil { // it fails only if the server has stopped
			c = own
		}
	}
	l = &Link{
		conn: c, names: namesOf(c.team, node), side: side, uploads: newUploads(),
		handlers: map[string]handler{}, waiting: map[string]chan *nats.Msg{}, serving: map[string]context.CancelFunc{},
	}
	l.unbroken, l.cancelUnbroken = context.WithCancel(context.Background())
	for _, setup := range setups {
		setup(l)
	}
	l.subscription, err = c.nats.Subscribe(l.names.callPrefix(side)+".>", l.handleMessage)
	return l, err
}

// AbortCalls fails the calls in progress with ErrDown, when their responses may never come.
func (l *Link) AbortCalls() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cancelUnbroken()
	l.unbroken, l.cancelUnbroken = context.WithCancel(context.Background())
}

// Close stops serving calls, and aborts those in progress.
func (l *Link) Close() {
	_ = l.subscription.Unsubscribe() // the connection may be closed already
	l.AbortCalls()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cache != nil {
		l.cache.close()
	}
	if l.conn.server != nil {
		l.conn.Close()
	}
}

// CreateStreams creates the link's stream, bucket and consumers in JetStream, unless they exist.
func (l *Link) CreateStreams(ctx context.Context) error {
	// A cluster that is electing a leader leaves requests unanswered. The next try continues from there.
	ctx, cancel := context.WithTimeout(ctx, LeaseTimeout)
	defer cancel()
	js := l.conn.js
	n := l.names
	// The built-in server ends with the hub, so files would keep nothing of use, and could fill the disk.
	storage := jetstream.FileStorage
	if l.conn.server != nil {
		storage = jetstream.MemoryStorage
	}
	err := errors.Join(
		l.ensureStream(ctx, n.id, func(replicas int) error {
			_, err := js.CreateStream(ctx, jetstream.StreamConfig{
				Name: n.id, Subjects: []string{n.streamSubject(Hub), n.streamSubject(Node)},
				Retention: jetstream.WorkQueuePolicy, Storage: storage, Replicas: replicas,
			})
			return err
		}),
		l.ensureStream(ctx, "KV_"+n.id, func(replicas int) error {
			_, err := js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
				Bucket: n.id, TTL: LeaseTimeout, Storage: storage, Replicas: replicas,
			})
			return err
		}),
	)
	if err != nil {
		return err
	}
	for _, side := range []Side{Hub, Node} {
		_, err := js.CreateOrUpdateConsumer(ctx, n.id, jetstream.ConsumerConfig{
			Durable: string(side), FilterSubject: n.streamSubject(side), AckPolicy: jetstream.AckExplicitPolicy, AckWait: requestTimeout,
			MaxAckPending: 1, // so that a redelivered message keeps its place in the order
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ensureStream creates a stream if it is missing, with three replicas if the cluster has that many servers.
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

// DeleteStreams deletes all that CreateStreams made.
func (l *Link) DeleteStreams(ctx context.Context) (failed error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for _, prefix := range []string{"", "KV_"} {
		if err := l.conn.js.DeleteStream(ctx, prefix+l.names.id); !errors.Is(err, jetstream.ErrStreamNotFound) {
			failed = errors.Join(failed, err)
		}
	}
	return failed
}

// WaitToRetry waits between two tries. It returns false if ctx has ended.
func WaitToRetry(ctx context.Context) bool { return internal.Sleep(ctx, retryDelay) }
