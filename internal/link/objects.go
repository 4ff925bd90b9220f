package link

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// inline is the largest body that a message holds itself. A server takes 1 MiB by default.
	inline       = 256 << 10
	objectHeader = "Crux-Object"
	// transfer bounds the way of one object.
	transfer = 30 * time.Minute
)

// within returns a context for a transfer, which a Break ends too.
func (l *Link) within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, transfer)
	l.mu.Lock()
	defer l.mu.Unlock()
	stop := context.AfterFunc(l.whole, cancel)
	return ctx, func() { stop(); cancel() }
}

func (l *Link) objects(ctx context.Context) (jetstream.ObjectStore, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return l.conn.js.ObjectStore(ctx, l.names.id)
}

func down(err error) error {
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDown, err)
	}
	return nil
}

// Upload stores data for the other side, and returns its name.
func (l *Link) Upload(ctx context.Context, data io.Reader) (name string, err error) {
	ctx, cancel := l.within(ctx)
	defer cancel()
	objects, err := l.objects(ctx)
	if name = rand.Text(); err == nil {
		_, err = objects.Put(ctx, jetstream.ObjectMeta{Name: name}, data)
	}
	return name, down(err)
}

// Download writes what the other side has uploaded, and removes it.
func (l *Link) Download(ctx context.Context, name string, to io.Writer) error {
	defer l.discard(ctx, name)
	return l.fetch(ctx, name, to)
}

func (l *Link) fetch(ctx context.Context, name string, to io.Writer) error {
	ctx, cancel := l.within(ctx)
	defer cancel()
	objects, err := l.objects(ctx)
	if err != nil {
		return down(err)
	}
	object, err := objects.Get(ctx, name)
	// A cluster may answer from a copy that is a moment behind.
	for start := time.Now(); errors.Is(err, jetstream.ErrObjectNotFound) && time.Since(start) < patience && Rest(ctx); {
		object, err = objects.Get(ctx, name)
	}
	if err != nil {
		return down(err)
	}
	defer object.Close()
	defer context.AfterFunc(ctx, func() { _ = object.Close() })() // a read does not see the context end
	_, err = io.Copy(to, object)
	return down(err)
}

// discard removes an object, or leaves that to its age.
func (l *Link) discard(ctx context.Context, name string) {
	if name == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if objects, err := l.objects(ctx); err == nil {
		_ = objects.Delete(ctx, name)
	}
}

// pack returns a message with a value as its body, or in an object that it names.
func (l *Link) pack(ctx context.Context, subject string, value any) (message *nats.Msg, err error) {
	message = nats.NewMsg(subject)
	if message.Data, err = json.Marshal(value); err != nil || len(message.Data) <= inline {
		return message, err
	}
	name, err := l.Upload(ctx, bytes.NewReader(message.Data))
	message.Header.Set(objectHeader, name)
	message.Data = nil
	return message, err
}

// unpack reads what pack has made. The caller discards its object.
func (l *Link) unpack(ctx context.Context, header nats.Header, body []byte, into any) error {
	if name := header.Get(objectHeader); name != "" {
		var whole bytes.Buffer
		if err := l.fetch(ctx, name, &whole); err != nil {
			return err
		}
		body = whole.Bytes()
	}
	return json.Unmarshal(body, into)
}
