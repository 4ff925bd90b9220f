package transport

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	objectHeader = "Crux-Object"
	// chunkSize is the size of one object. NATS would have up to 32 MiB of a larger one on
	// its way at once, behind which the lease would lapse on all but a fast network.
	chunkSize = 512 << 10
	// chunkTimeout bounds the way of one object. The client waits for as long as its
	// context lasts for an answer that a server took with it when it died.
	chunkTimeout = 2 * LeaseTimeout
)

// maxInlineSize is the largest body that a message holds itself. A server takes 1 MiB unless
// its operator has set less, and names no limit before it is reached.
func (l *Link) maxInlineSize() int {
	const defaultSize = 256 << 10
	if limit := int(l.conn.nats.MaxPayload()); limit > 0 {
		return min(defaultSize, limit/2)
	}
	return defaultSize
}

// transferContext returns a context for a transfer, which a Break ends too.
func (l *Link) transferContext(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	stop := context.AfterFunc(l.unbroken, cancel)
	return ctx, func() { stop(); cancel() }
}

func (l *Link) objects(ctx context.Context) (jetstream.ObjectStore, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return l.conn.js.ObjectStore(ctx, l.names.id)
}

func wrapDown(err error) error {
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDown, err)
	}
	return nil
}

// chunkNames yields the objects that an upload's name, ID.COUNT, stands for.
func chunkNames(name string) iter.Seq[string] {
	id, count, _ := strings.Cut(name, ".")
	n, _ := strconv.Atoi(count) // or else there are none
	return func(yield func(string) bool) {
		for i := range n {
			if !yield(fmt.Sprint(id, "-", i)) {
				return
			}
		}
	}
}

// Upload stores data for the other side, and returns its name.
func (l *Link) Upload(ctx context.Context, data io.Reader) (name string, err error) {
	ctx, cancel := l.transferContext(ctx)
	defer cancel()
	objects, err := l.objects(ctx)
	for id, count := rand.Text(), 0; err == nil; count++ {
		var part bytes.Buffer
		if size, err := io.Copy(&part, io.LimitReader(data, chunkSize)); err != nil || size == 0 {
			return fmt.Sprint(id, ".", count), err
		}
		meta := jetstream.ObjectMeta{Name: fmt.Sprint(id, "-", count), Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(l.maxInlineSize())}}
		limited, cancel := context.WithTimeout(ctx, chunkTimeout)
		_, err = objects.Put(limited, meta, &part)
		cancel()
	}
	return "", wrapDown(err)
}

// Download writes what the other side has uploaded, and removes it.
func (l *Link) Download(ctx context.Context, name string, to io.Writer) error {
	defer l.deleteUpload(ctx, name)
	return l.readUpload(ctx, name, to)
}

func (l *Link) readUpload(ctx context.Context, name string, to io.Writer) error {
	ctx, cancel := l.transferContext(ctx)
	defer cancel()
	objects, err := l.objects(ctx)
	if err != nil {
		return wrapDown(err)
	}
	for object := range chunkNames(name) {
		data, err := getObject(ctx, objects, object)
		// A cluster may answer from a copy that is a moment behind.
		for start := time.Now(); errors.Is(err, jetstream.ErrObjectNotFound) && time.Since(start) < requestTimeout && Rest(ctx); {
			data, err = getObject(ctx, objects, object)
		}
		if err != nil {
			return wrapDown(err)
		}
		if _, err := to.Write(data); err != nil {
			return err
		}
	}
	return nil
}

// getObject reads apart from its caller: the client's read heeds a deadline, but neither a
// cancelled context nor a Close.
func getObject(ctx context.Context, objects jetstream.ObjectStore, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, chunkTimeout)
	defer cancel()
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = objects.GetBytes(ctx, name)
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// deleteUpload removes an upload, or leaves that to its age.
func (l *Link) deleteUpload(ctx context.Context, name string) {
	if name == "" {
		return
	}
	objects, err := l.objects(ctx)
	for object := range chunkNames(name) {
		if err != nil {
			return
		}
		limited, cancel := context.WithTimeout(ctx, requestTimeout)
		err = objects.Delete(limited, object)
		cancel()
	}
}

// encode returns a message with a value as its body, or in an upload that it names.
func (l *Link) encode(ctx context.Context, subject string, value any) (*nats.Msg, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	message := nats.NewMsg(subject)
	err := encoder.Encode(value)
	if err != nil || body.Len() <= l.maxInlineSize() {
		message.Data = body.Bytes()
		return message, err
	}
	name, err := l.Upload(ctx, &body)
	message.Header.Set(objectHeader, name)
	return message, err
}

// decode reads what pack has made. The caller discards its upload.
func (l *Link) decode(ctx context.Context, header nats.Header, body []byte, into any) error {
	if name := header.Get(objectHeader); name != "" {
		var buffer bytes.Buffer
		if err := l.readUpload(ctx, name, &buffer); err != nil {
			return err
		}
		body = buffer.Bytes()
	}
	return json.Unmarshal(body, into)
}
