//go:build e2e

package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// countChunks counts the bytes that reach a side. before runs at each chunk with the count so far, and may fail it.
func countChunks(l *Link, before func(count int64) error) *atomic.Int64 {
	var count atomic.Int64
	l.mu.Lock()
	defer l.mu.Unlock()
	put := l.handlers[putChunk.Name]
	l.handlers[putChunk.Name] = func(ctx context.Context, request *nats.Msg) (any, error) {
		if err := before(count.Load()); err != nil {
			return nil, err
		}
		count.Add(int64(len(request.Data)))
		return put(ctx, request)
	}
	return &count
}

func TestSmallItemsPassALargeOneUnlessTheyFollowIt(t *testing.T) {
	h := newTestHub(t)
	atHub, one := h.pair("one")
	release := make(chan struct{})
	countChunks(one, func(int64) error {
		<-release
		return nil
	})
	large := strings.Repeat("a", 100<<10)
	withdrawn := note(strings.Repeat("c", 100<<10))
	outbox := NewOutbox[note](h.ctx, atHub)
	for _, item := range []note{"a1", note(large), "a2", withdrawn, "c1", "b1", "b2"} {
		outbox.Add(item)
	}
	if got := h.receiveUntil(one, "b2"); !slices.Equal(got, []string{"a1", "b1", "b2"}) {
		t.Fatalf("during the transfers, got %.9q", got)
	}
	outbox.Withdraw(func(item note) bool { return item == withdrawn })
	if got := h.receiveUntil(one, "c1"); len(got) != 1 {
		t.Fatalf("after the withdrawal, got %.9q", got)
	}
	close(release)
	if got := h.receiveUntil(one, "a2"); !slices.Equal(got, []string{large, "a2"}) {
		t.Fatalf("after the transfer, got %.9q", got)
	}
}

func TestATextCrossesOnce(t *testing.T) {
	h := newTestHub(t)
	atHub, one := h.pair("one")
	text := strings.Repeat("1234567", 100_000)
	var isBroken atomic.Bool
	isBroken.Store(true)
	count := countChunks(one, func(count int64) error {
		if isBroken.Load() && count > 300_000 {
			return ErrDown
		}
		return nil
	})
	length := Call[[]string, int]{Name: "length"}
	length.Handle(one, func(_ context.Context, in []string) (int, error) { return len(in[1]), nil })
	if _, err := length.Do(h.ctx, atHub, []string{"first", text}); !errors.Is(err, ErrDown) {
		t.Fatalf("a broken transfer gave %v", err)
	}
	isBroken.Store(false)
	var calls sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		calls.Go(func() {
			if got, err := length.Do(h.ctx, atHub, []string{name, text}); got != len(text) {
				t.Errorf("%d bytes came, %v", got, err)
			}
		})
	}
	calls.Wait()
	must(length.Do(h.ctx, atHub, []string{"later", text}))
	if extra := count.Load() - int64(len(text)); extra > 100 {
		t.Errorf("%d bytes more than the text have crossed", extra)
	}
}

func TestADamagedFileIsSentAgain(t *testing.T) {
	h := newTestHub(t)
	atHub, one := h.pair("one")
	name := must(atHub.Upload(h.ctx, strings.NewReader("whole")))
	must(0, os.WriteFile(filepath.Join(one.cache.dir, name), []byte("wh\x00"), 0o600))
	must(atHub.Upload(h.ctx, strings.NewReader("whole")))
	if err := one.Download(h.ctx, name, io.Discard); !errors.Is(err, ErrDown) {
		t.Fatalf("reading it gave %v", err)
	}
	must(0, one.Download(h.ctx, must(atHub.Upload(h.ctx, strings.NewReader("whole"))), io.Discard))
}

func TestAFileNeedsLeaveAndADigestForAName(t *testing.T) {
	h := newTestHub(t)
	atHub, one := h.pair("one")
	if _, err := one.sendChunk(h.ctx, chunk{file: "../nodes.json"}); err == nil {
		t.Error("a path was taken for a name")
	}
	atHub.AcceptTransfers(t.TempDir(), func() bool { return false })
	if _, err := one.Upload(h.ctx, strings.NewReader("unwanted")); err == nil {
		t.Error("a file was taken without leave")
	}
}

func TestAnySizePassesAServerWithASmallLimit(t *testing.T) {
	t.Parallel()
	own := must(server.NewServer(&server.Options{DontListen: true, NoSigs: true, MaxPayload: 16 << 10}))
	own.Start()
	t.Cleanup(own.Shutdown)
	own.ReadyForConnections(time.Minute)
	conn := must(connect(Address{Team: "shop"}, "", []nats.Option{nats.InProcessServer(own)}))
	t.Cleanup(conn.Close)
	atHub := must(conn.Open("one", Hub))
	atNode := must(conn.Open("one", Node))
	dir := t.TempDir()
	atHub.AcceptTransfers(t.TempDir(), always)
	atNode.AcceptTransfers(dir, always)
	ctx := t.Context()
	echo := Call[string, string]{Name: "echo"}
	echo.Handle(atNode, func(_ context.Context, in string) (string, error) { return in, nil })
	for _, size := range []int{0, 2 * minChunkSize, maxInlineSize - 10, maxChunkSize + 1} {
		sent := strings.Repeat(`12"45\7`, size)[:size]
		if must(echo.Do(ctx, atHub, sent)) != sent {
			t.Errorf("a call of %d bytes came back changed", size)
		}
		var got bytes.Buffer
		must(0, atNode.Download(ctx, must(atHub.Upload(ctx, strings.NewReader(sent))), &got))
		if got.String() != sent {
			t.Errorf("%d bytes came as %d others", size, got.Len())
		}
	}
	atNode.Close()
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("%d files are left", len(left))
	}
}
