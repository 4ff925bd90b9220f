//go:build e2e

package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

func TestADownloadThatStallsEndsAtABreak(t *testing.T) {
	h := newTestHub(t)
	atHub, one := h.pair("one")
	name := must(atHub.Upload(h.ctx, strings.NewReader("never comes")))
	// The object is listed, and its bytes do not arrive.
	objects := must(atHub.conn.js.Stream(h.ctx, "OBJ_"+one.names.id))
	for object := range chunkNames(name) {
		info := must(must(atHub.objects(h.ctx)).GetInfo(h.ctx, object))
		must(0, objects.DeleteMsg(h.ctx, must(objects.GetLastMsgForSubject(h.ctx, "$O."+one.names.id+".C."+info.NUID)).Sequence))
	}
	ended := make(chan error, 1)
	go func() { ended <- one.Download(context.Background(), name, io.Discard) }()
	for must(objects.Info(h.ctx)).State.Consumers == 0 && WaitToRetry(h.ctx) {
		continue
	}
	WaitToRetry(h.ctx)
	one.AbortCalls()
	select {
	case err := <-ended:
		if !errors.Is(err, context.Canceled) || !errors.Is(err, ErrDown) {
			t.Errorf("it ended with %v", err)
		}
	case <-h.ctx.Done():
		t.Error("it hangs")
	}
}

func TestAnySizePassesAServerWithASmallLimit(t *testing.T) {
	t.Parallel()
	own := must(server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: t.TempDir(), MaxPayload: 64 << 10}))
	own.Start()
	t.Cleanup(func() { own.Shutdown(); own.WaitForShutdown() })
	own.ReadyForConnections(time.Minute)
	conn := must(connect(Address{Team: "shop"}, "", []nats.Option{nats.InProcessServer(own)}))
	t.Cleanup(conn.Close)
	atHub, atNode, ctx := must(conn.Open("one", Hub)), must(conn.Open("one", Node)), t.Context()
	must(0, atHub.CreateStreams(ctx))
	echo := Call[string, string]{Name: "echo"}
	echo.Handle(atNode, func(_ context.Context, in string) (string, error) { return in, nil })
	if text := strings.Repeat("x", 100<<10); must(echo.Do(ctx, atHub, text)) != text {
		t.Error("a call came back changed")
	}
	for _, size := range []int{0, chunkSize, chunkSize + 1} {
		var got bytes.Buffer
		sent := bytes.Repeat([]byte("1234567"), chunkSize)[:size]
		must(0, atNode.Download(ctx, must(atHub.Upload(ctx, bytes.NewReader(sent))), &got))
		if !bytes.Equal(got.Bytes(), sent) {
			t.Errorf("%d bytes came as %d others", size, got.Len())
		}
	}
	if left := must(must(conn.js.Stream(ctx, "OBJ_"+atHub.names.id)).Info(ctx)).State.Bytes; left > 10<<10 {
		t.Errorf("%d bytes are left on the server", left)
	}
}
