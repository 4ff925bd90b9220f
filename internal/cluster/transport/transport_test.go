//go:build e2e

package transport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func always() bool { return true }

// note is an item that follows those with the same first letter.
type note string

func (n note) Follows(earlier note) bool { return n[0] == earlier[0] }

// testHub is a built-in server that admits any node with the secret "member" or "invited".
type testHub struct {
	*testing.T
	ctx     context.Context
	hub     *Conn
	address Address
}

func newTestHub(t *testing.T) testHub {
	t.Parallel()
	server, conn, err := Serve("shop", "127.0.0.1:-1", t.TempDir(), func(_, secret string) Access {
		return map[string]Access{"member": AccessMember, "invited": AccessJoin}[secret]
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	t.Cleanup(conn.Close)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return testHub{t, ctx, conn, Address{Team: "shop", URL: AdvertisedURLs(server.nats.Addr().String()), Pin: server.Pin}}
}

func (h testHub) open(node, secret string) *Link {
	conn := must(Connect(h.address, Login{Node: node, Secret: secret}))
	h.Cleanup(conn.Close)
	return must(conn.Open(node, Node, func(l *Link) {
		if secret == "member" {
			l.AcceptTransfers(h.TempDir(), always)
		}
	}))
}

func (h testHub) pair(node string) (atHub, atNode *Link) {
	atHub = must(h.hub.Open(node, Hub))
	atHub.AcceptTransfers(h.TempDir(), always)
	h.Cleanup(atHub.Close)
	if err := atHub.CreateStreams(h.ctx); err != nil {
		h.Fatal(err)
	}
	atNode = h.open(node, "member")
	must(0, atNode.conn.nats.Flush())
	return atHub, atNode
}

// receiveUntil returns what a side receives, up to an item.
func (h testHub) receiveUntil(l *Link, last string) (items []string) {
	ctx, cancel := context.WithCancel(h.ctx)
	defer cancel()
	Receive(ctx, l, func(_ string, batch []string) bool {
		items = append(items, batch...)
		if slices.Contains(batch, last) {
			cancel()
		}
		return true
	})
	return items
}

func TestOnlyTheHubAndItsNodesMeet(t *testing.T) {
	h := newTestHub(t)
	if _, err := Connect(h.address, Login{Node: "one", Secret: "wrong"}); !errors.Is(err, ErrRefused) {
		t.Errorf("with a wrong secret: %v", err)
	}
	h.address.Pin = Digest("the key of another hub")
	if _, err := Connect(h.address, Login{Node: "one", Secret: "member"}); !errors.Is(err, errWrongCertificate) {
		t.Errorf("at another server: %v", err)
	}
}

func TestAnInvitationAllowsOnlyTheGreeting(t *testing.T) {
	h := newTestHub(t)
	atHub, _ := h.pair("one")
	Hello.Handle(atHub, func(context.Context, HelloRequest) (string, error) { return "heard", nil })
	must(0, atHub.conn.nats.Flush())
	invited := h.open("one", "invited")
	if answer, err := Hello.Do(h.ctx, invited, HelloRequest{}); answer != "heard" {
		t.Fatalf("%q, %v", answer, err)
	}
	n, conn := invited.names, invited.conn.nats
	for _, subject := range []string{n.streamSubject(Hub), n.callPrefix(Hub) + ".call.api.1", "$KV." + n.id + ".lease", "$JS.API.CONSUMER.MSG.NEXT." + n.id + ".node"} {
		must(0, errors.Join(conn.Publish(subject, nil), conn.Flush()))
		if refusal := fmt.Sprint(conn.LastError()); !strings.Contains(refusal, subject) {
			t.Errorf("%s was not refused: %s", subject, refusal)
		}
	}
}

// NATS does not check where a client asks for an answer to be sent.
func TestAnAnswerCannotBeSentToAnotherNode(t *testing.T) {
	h := newTestHub(t)
	atHub, one := h.pair("one")
	_, two := h.pair("two")
	get := "$JS.API.CONSUMER.INFO." + two.names.id + ".node"
	must(0, two.conn.nats.PublishRequest(get, one.names.streamSubject(Node), nil))
	must(two.conn.nats.RequestWithContext(h.ctx, get, nil))
	NewOutbox[note](h.ctx, atHub).Add("genuine")
	if got := h.receiveUntil(one, "genuine"); len(got) != 1 {
		t.Errorf("one got %q", got)
	}
}

// In a user's own NATS account, the server does pass such an answer on.
func TestAStoredMessageIsNoOrderAndNoCall(t *testing.T) {
	h := newTestHub(t)
	atHub, one := h.pair("one")
	echo, calls := Call[string, string]{Name: "echo"}, make(chan string, 2)
	echo.Handle(one, func(_ context.Context, in string) (string, error) { calls <- in; return in, nil })
	must(0, one.conn.nats.Flush())
	for subject, body := range map[string]string{one.names.streamSubject(Node): `["stray"]`, one.names.callPrefix(Node) + ".call.echo.1": `"stray"`} {
		header := nats.Header{jetstream.StreamHeader: {"OBJ_other"}, jetstream.MsgIDHeader: {"two.1"}}
		must(0, atHub.conn.nats.PublishMsg(&nats.Msg{Subject: subject, Header: header, Data: []byte(body)}))
	}
	must(echo.Do(h.ctx, atHub, "genuine"))
	NewOutbox[note](h.ctx, atHub).Add("genuine")
	if got := h.receiveUntil(one, "genuine"); len(got) != 1 || len(calls) != 1 {
		t.Errorf("one got %q, and %d calls", got, len(calls))
	}
}

func TestARepeatAfterTheWindowIsDropped(t *testing.T) {
	h := newTestHub(t)
	atHub, one := h.pair("one")
	stream := must(atHub.conn.js.Stream(h.ctx, one.names.id))
	short := stream.CachedInfo().Config
	short.Duplicates = 100 * time.Millisecond
	must(atHub.conn.js.UpdateStream(h.ctx, short))
	for must(stream.Info(h.ctx)).State.Msgs < 2 && WaitToRetry(h.ctx) {
		must(0, atHub.publish(h.ctx, "hub.1", &nats.Msg{Data: []byte(`["restart"]`)}))
	}
	must(0, atHub.publish(h.ctx, "hub.2", &nats.Msg{Data: []byte(`["last"]`)}))
	if got := h.receiveUntil(one, "last"); !slices.Equal(got, []string{"restart", "last"}) {
		t.Errorf("got %q", got)
	}
}

func TestCallsOfAnySizeAndTheirEnd(t *testing.T) {
	h := newTestHub(t)
	atHub, one := h.pair("one")
	echo, hang := Call[string, string]{Name: "echo"}, Call[string, string]{Name: "hang"}
	began, ended := make(chan bool), make(chan bool)
	echo.Handle(one, func(_ context.Context, in string) (string, error) { return in, nil })
	hang.Handle(one, func(ctx context.Context, _ string) (string, error) {
		began <- true
		<-ctx.Done()
		ended <- true
		return "", ctx.Err()
	})
	must(0, one.conn.nats.Flush())
	if large := strings.Repeat("x", 3<<19); must(echo.Do(h.ctx, atHub, large)) != large {
		t.Error("a large call came back changed")
	}
	go func() { <-began; atHub.AbortCalls() }()
	if _, err := hang.Do(h.ctx, atHub, ""); !errors.Is(err, ErrDown) {
		t.Errorf("a broken call gave %v", err)
	}
	<-ended
}
