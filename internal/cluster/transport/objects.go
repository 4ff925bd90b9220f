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
	// chunkSize is the size of one object. With a larger one, NATS would send up to 32 MiB at
	// once, and on all but a fast network the lease would expire behind that.
	chunkSize = 512 << 10
	// chunkTimeout limits the transfer of one object. Without it, the client would wait
	// forever for a response from a server that has died.
	chunkTimeout = 2 * LeaseTimeout
)

// maxInlineSize is the largest body that is sent in a message, and not as an upload. A server
// accepts 1 MiB unless its operator has set less, and tells its limit only once connected.
func (l *Link) maxInlineSize() int {
	const defaultSize = 256 << 10
	if limit := int(l.conn.nats.MaxPayload()); limit > 0 {
		return min(defaultSize, limit/2)
	}
	return defaultSize
}

// transferContext returns a context that AbortCalls cancels too.
func (l *Link) transferContext(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	stop := context.AfterFunc(l.unbroken, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func (l *Link) objects(ctx context.Context) (jetstream.ObjectStore, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return l.conn.js.ObjectStore(ctx, l.names.id)
}

func wrapDown(err error) error { return fmt.Errorf("%w: %w", ErrDown, err) }

// chunkNames yields the names of an upload's objects. The upload's own name is ID.COUNT.
func chunkNames(name string) iter.Seq[string] {
	id, count, _ := strings.Cut(name, ".")
	n, _ := strconv.Atoi(count) // a malformed name has no objects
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
	if err != nil {
		return "", wrapDown(err)
	}
	id := rand.Text()
	for count := 0; ; count++ {
		var chunk bytes.Buffer
		size, err := io.Copy(&chunk, io.LimitReader(data, chunkSize))
		if err != nil || size == 0 {
			return fmt.Sprint(id, ".", count), err
		}
		options := &jetstream.ObjectMetaOptions{ChunkSize: uint32(l.maxInlineSize())}
		limited, cancel := context.WithTimeout(ctx, chunkTimeout)
		_, err = objects.Put(limited, jetstream.ObjectMeta{Name: fmt.Sprint(id, "-", count), Opts: options}, &chunk)
		cancel()
		if err != nil {
			return "", wrapDown(err)
		}
	}
}

// Download copies an upload of the other side to a writer, and then deletes it.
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
		// A cluster may answer from a replica that is a moment behind.
		start := time.Now()
		for errors.Is(err, jetstream.ErrObjectNotFound) && time.Since(start) < requestTimeout && WaitToRetry(ctx) {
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

// getObject reads on another goroutine, because the client's read obeys a deadline,
// but neither a cancelled context nor a Close.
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

// deleteUpload deletes an upload. If that fails, the object store deletes it after a day.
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

// encode returns a message with a value as its JSON body. A large value is uploaded, and named in a header.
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

// decode reads what encode has made. The caller deletes the upload, if there is one.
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
