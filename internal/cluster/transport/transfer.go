package transport

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// A transfer copies a file to the other side's cache, chunk by chunk. It carries all that is too large
// for one message. The file is named by its digest, and the receiver says how much of it is there
// already, so a transfer that is repeated sends only the rest.
//
// Only a chunk has a timeout. One chunk at a time is on its way, and is sized to the link's
// speed, so whatever else crosses the link is never behind more than a moment's worth of bytes.

// putChunk's request is a chunk's bytes, with a chunkHeader. The response is how many bytes of the file have arrived.
var putChunk = Call[[]byte, int64]{Name: "chunk", Timeout: 2 * LeaseTimeout}

const chunkHeader = "Crux-Chunk"

// chunk is a part of a file. One with no data only asks how much has arrived.
type chunk struct {
	file   string
	offset int64
	data   []byte
}

// uploads coordinates the transfers from one side of a link.
type uploads struct {
	// turn is held while a chunk is on its way. Transfers get it in the order in which they ask.
	turn chan struct{}

	mu sync.Mutex
	// active holds a channel for each file that is being sent, which is closed when that ends.
	active map[string]chan struct{}
	pace   pace
}

func newUploads() *uploads {
	return &uploads{turn: make(chan struct{}, 1), active: map[string]chan struct{}{}}
}

// begin waits for any other transfer of the same file, which would send the same chunks.
func (u *uploads) begin(ctx context.Context, file string) (end func(), err error) {
	u.mu.Lock()
	for u.active[file] != nil {
		other := u.active[file]
		u.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		u.mu.Lock()
	}
	defer u.mu.Unlock()
	if len(u.active) == 0 {
		u.pace = newPace() // the link may have become slower since the last transfer
	}
	u.active[file] = make(chan struct{})
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		close(u.active[file])
		delete(u.active, file)
	}, nil
}

// AcceptTransfers lets the other side send files for as long as isAllowed, and keeps them in dir.
// Call it before anything is received.
func (l *Link) AcceptTransfers(dir string, isAllowed func() bool) {
	files := openCache(dir)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cache = files
	l.handlers[putChunk.Name] = func(_ context.Context, request *nats.Msg) (any, error) {
		if !isAllowed() {
			return nil, fmt.Errorf("the %s takes no files from this %s", l.side, l.side.other())
		}
		c := chunk{data: request.Data}
		if _, err := fmt.Sscan(request.Header.Get(chunkHeader), &c.file, &c.offset); err != nil {
			return nil, fmt.Errorf("read a chunk's header: %w", err)
		}
		return files.put(c)
	}
}

// Upload transfers a file, and returns the name by which the other side can read it.
func (l *Link) Upload(ctx context.Context, file io.ReadSeeker) (name string, err error) {
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return "", err
	}
	name = hex.EncodeToString(hash.Sum(nil))
	end, err := l.uploads.begin(ctx, name)
	if err != nil {
		return "", err
	}
	defer end()
	arrived, err := l.sendChunk(ctx, chunk{file: name})
	for err == nil && arrived < size {
		arrived, err = l.sendNextChunk(ctx, name, file, arrived)
	}
	return name, err
}

// sendNextChunk waits for its turn, and then sends as much of a file as the link's pace allows.
func (l *Link) sendNextChunk(ctx context.Context, name string, file io.ReadSeeker, offset int64) (arrived int64, err error) {
	u := l.uploads
	select {
	case u.turn <- struct{}{}:
		defer func() { <-u.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	u.mu.Lock()
	size := l.fitPayload(u.pace.chunkSize)
	u.mu.Unlock()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(size)))
	if err != nil {
		return 0, err
	}
	arrived, err = l.sendChunk(ctx, chunk{file: name, offset: offset, data: data})
	if err == nil && arrived == offset {
		err = wrapDown(errors.New("a transfer makes no progress"))
	}
	return arrived, err
}

func (l *Link) sendChunk(ctx context.Context, c chunk) (arrived int64, err error) {
	request := &nats.Msg{Header: nats.Header{chunkHeader: {fmt.Sprint(c.file, " ", c.offset)}}, Data: c.data}
	start := time.Now()
	arrived, err = putChunk.send(ctx, l, request)
	u := l.uploads
	u.mu.Lock()
	defer u.mu.Unlock()
	if err != nil {
		u.pace = newPace()
		return 0, err
	}
	u.pace.observe(len(c.data), time.Since(start))
	return arrived, nil
}

// Download copies a file that the other side has uploaded to a writer.
func (l *Link) Download(_ context.Context, name string, to io.Writer) error {
	l.mu.Lock()
	files := l.cache
	l.mu.Unlock()
	if files == nil {
		return fmt.Errorf("the %s takes no files", l.side)
	}
	return files.read(name, to)
}

// fitPayload lowers a size to what the server accepts in a message. That
// is 1 MiB unless its operator has set less, and is known only once connected.
func (l *Link) fitPayload(size int) int {
	if limit := int(l.conn.nats.MaxPayload()); limit > 0 {
		return min(size, limit/2)
	}
	return size
}
