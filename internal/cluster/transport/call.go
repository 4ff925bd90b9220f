package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"crux/pkg/types"
)

// Call is a request to the other side, with its input and output.
type Call[In, Out any] struct{ Name string }

type handler func(context.Context, *nats.Msg) (any, error)

// response has Down set if the call was cut short, and Invalid for router.ErrInvalid.
type response[Out any] struct {
	Out           Out
	Error         string `json:",omitempty"`
	Down, Invalid bool   `json:",omitempty"`
}

// Handle serves the call. The handler's context ends with the caller's, or at a Break.
func (c Call[In, Out]) Handle(l *Link, serve func(context.Context, In) (Out, error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.handlers[c.Name] = func(ctx context.Context, request *nats.Msg) (any, error) {
		var in In
		err := l.decode(ctx, request.Header, request.Data, &in)
		l.deleteUpload(ctx, request.Header.Get(objectHeader))
		if err != nil {
			return nil, err
		}
		return serve(ctx, in)
	}
}

// Do makes the call once. It may take as long as the link holds.
func (c Call[In, Out]) Do(ctx context.Context, l *Link, in In) (out Out, err error) {
	id := rand.Text()
	remote := l.names.callPrefix(l.side.other())
	answered := make(chan *nats.Msg, 1)
	l.mu.Lock()
	unbroken := l.unbroken
	l.waiting[id] = answered
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.waiting, id)
	}()
	request, err := l.encode(ctx, remote+".call."+c.Name+"."+id, in)
	if err != nil {
		return out, err
	}
	request.Reply = l.names.callPrefix(l.side) + ".answer." + id
	if err := l.conn.nats.PublishMsg(request); err != nil {
		return out, wrapDown(err)
	}
	select {
	case reply := <-answered:
		return decodeResponse[Out](ctx, l, reply)
	case <-unbroken.Done():
		err = ErrDown
	case <-ctx.Done():
		err = ctx.Err()
	}
	_ = l.conn.nats.Publish(remote+".cancel."+id, nil) // or else a Break there ends it
	return out, err
}

func decodeResponse[Out any](ctx context.Context, l *Link, reply *nats.Msg) (Out, error) {
	var a response[Out]
	if reply.Header.Get("Status") != "" {
		return a.Out, wrapDown(fmt.Errorf("the %s %w", l.side.other(), ErrNoListener))
	}
	err := l.decode(ctx, reply.Header, reply.Data, &a)
	l.deleteUpload(ctx, reply.Header.Get(objectHeader))
	switch {
	case a.Down:
		err = ErrDown
	case a.Invalid:
		err = types.Invalidf("%s", a.Error)
	case a.Error != "":
		err = errors.New(a.Error)
	}
	return a.Out, err
}

// isStreamCopy reports a message that the server has read out of a stream. In an account that
// nodes share, one of them can have that sent to another's subjects.
func isStreamCopy(header nats.Header) bool { return header.Get(jetstream.StreamHeader) != "" }

// handleMessage takes a message under this side's subjects: call.NAME.ID, cancel.ID or answer.ID.
func (l *Link) handleMessage(message *nats.Msg) {
	parts := strings.Split(strings.TrimPrefix(message.Subject, l.names.callPrefix(l.side)+"."), ".")
	id := parts[len(parts)-1]
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case isStreamCopy(message.Header):
	case parts[0] == "answer" && l.waiting[id] != nil:
		l.waiting[id] <- message
		delete(l.waiting, id)
	case parts[0] == "cancel" && l.serving[id] != nil:
		l.serving[id]()
	// A machine that only asks to join hears the calls for the one that has its name.
	case parts[0] == "call" && len(parts) == 3 && l.serving[id] == nil && len(l.handlers) > 0:
		ctx, cancel := context.WithCancel(l.unbroken)
		l.serving[id] = cancel
		go l.serve(ctx, l.handlers[parts[1]], id, message)
	}
}

func (l *Link) serve(ctx context.Context, serve handler, id string, request *nats.Msg) {
	var a response[any]
	err := fmt.Errorf("the %s does not know this call; give hub and node the same version of crux", l.side)
	if serve != nil {
		a.Out, err = serve(ctx, request)
	}
	if err != nil {
		a = response[any]{Error: err.Error(), Down: ctx.Err() != nil || errors.Is(err, ErrDown), Invalid: errors.Is(err, types.ErrInvalid)}
	}
	// Not the request's own Reply, or a node could have the hub publish anywhere.
	subject := l.names.callPrefix(l.side.other()) + ".answer." + id
	reply, err := l.encode(ctx, subject, a)
	if err != nil {
		reply, _ = l.encode(ctx, subject, response[any]{Down: true}) // it is small
	}
	_ = l.conn.nats.PublishMsg(reply) // or else a Break there ends the call
	l.mu.Lock()
	defer l.mu.Unlock()
	l.serving[id]()
	delete(l.serving, id)
}
