package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"crux/pkg/types"
)

// Call declares a remote procedure call, with the types of its request and response.
type Call[In, Out any] struct {
	Name string
	// Timeout, if set, limits the wait for the response. The transfer of a large request does not count.
	Timeout time.Duration
}

type handler func(context.Context, *nats.Msg) (any, error)

// response is a call's result on the wire.
type response[Out any] struct {
	Out   Out    `json:"Out"`
	Error string `json:"Error,omitempty"`
	// Down is set if the call was aborted, and Invalid if its error is types.ErrInvalid.
	Down    bool `json:"Down,omitempty"`
	Invalid bool `json:"Invalid,omitempty"`
}

// Handle registers the call's handler. The handler's context ends with the caller's, or at AbortCalls.
func (c Call[In, Out]) Handle(l *Link, serve func(context.Context, In) (Out, error)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.handlers[c.Name] = func(ctx context.Context, request *nats.Msg) (any, error) {
		var in In
		if err := l.decode(ctx, request.Header, request.Data, &in); err != nil {
			return nil, err
		}
		return serve(ctx, in)
	}
}

// Do makes the call, with no retry. It ends at AbortCalls.
func (c Call[In, Out]) Do(ctx context.Context, l *Link, in In) (out Out, err error) {
	request, err := l.encode(ctx, in)
	if err != nil {
		return out, err
	}
	return c.send(ctx, l, request)
}

// send publishes an encoded request, and waits for the response.
func (c Call[In, Out]) send(ctx context.Context, l *Link, request *nats.Msg) (out Out, err error) {
	if err := ctx.Err(); err != nil {
		return out, err
	}
	var expired <-chan time.Time
	if c.Timeout > 0 {
		expired = time.After(c.Timeout)
	}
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
	request.Subject = remote + ".call." + c.Name + "." + id
	request.Reply = l.names.callPrefix(l.side) + ".answer." + id
	if err := l.conn.nats.PublishMsg(request); err != nil {
		return out, wrapDown(err)
	}
	select {
	case reply := <-answered:
		return decodeResponse[Out](ctx, l, reply)
	case <-unbroken.Done():
		err = ErrDown
	case <-expired:
		err = wrapDown(fmt.Errorf("the %s has not answered for %s", l.side.other(), c.Timeout))
	case <-ctx.Done():
		err = ctx.Err()
	}
	_ = l.conn.nats.Publish(remote+".cancel."+id, nil) // if this is lost, AbortCalls on the other side ends the handler
	return out, err
}

func decodeResponse[Out any](ctx context.Context, l *Link, reply *nats.Msg) (Out, error) {
	var result response[Out]
	if reply.Header.Get("Status") != "" { // the NATS server's "no responders"
		return result.Out, wrapDown(fmt.Errorf("the %s %w", l.side.other(), ErrNoListener))
	}
	err := l.decode(ctx, reply.Header, reply.Data, &result)
	switch {
	case result.Down:
		err = ErrDown
	case result.Invalid:
		err = types.Invalidf("%s", result.Error)
	case result.Error != "":
		err = errors.New(result.Error)
	}
	return result.Out, err
}

// isStreamCopy reports a message that the server has copied out of a stream. Such messages are ignored:
// in an account that nodes share, one node can have the server send them to another's subjects.
func isStreamCopy(header nats.Header) bool { return header.Get(jetstream.StreamHeader) != "" }

// handleMessage handles a message on this side's subjects: call.NAME.ID, cancel.ID or answer.ID.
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
		// A machine that is only joining has no handlers, and must ignore the calls for the node that has its name.
	case parts[0] == "call" && len(parts) == 3 && l.serving[id] == nil && len(l.handlers) > 0:
		ctx, cancel := context.WithCancel(l.unbroken)
		l.serving[id] = cancel
		go l.serve(ctx, l.handlers[parts[1]], id, message)
	}
}

// serve runs the handler of one call, which may be nil, and sends the response.
func (l *Link) serve(ctx context.Context, serve handler, id string, request *nats.Msg) {
	var out any
	err := fmt.Errorf("the %s does not know this call; give hub and node the same version of crux", l.side)
	if serve != nil {
		out, err = serve(ctx, request)
	}
	var reply *nats.Msg
	if err == nil {
		reply, err = l.encode(ctx, response[any]{Out: out})
	}
	if err != nil {
		isDown := ctx.Err() != nil || errors.Is(err, ErrDown)
		reply, err = l.encode(ctx, response[any]{Error: err.Error(), Down: isDown, Invalid: errors.Is(err, types.ErrInvalid)})
	}
	if err != nil {
		reply, _ = l.encode(ctx, response[any]{Down: true}) // this needs no transfer, so it cannot fail
	}
	// Do not use the request's Reply subject, or a node could make the hub publish anywhere.
	reply.Subject = l.names.callPrefix(l.side.other()) + ".answer." + id
	_ = l.conn.nats.PublishMsg(reply) // if this is lost, AbortCalls on the other side ends the call
	l.mu.Lock()
	defer l.mu.Unlock()
	l.serving[id]()
	delete(l.serving, id)
}
