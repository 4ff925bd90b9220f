package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/connector/session"
	"crux/internal/redact"
	"crux/pkg/types"
)

// The JSON-RPC error codes that crux acts on.
const (
	codeAuthRequired   = -32000
	codeMethodNotFound = -32601
)

// setupTimeout limits every request but a prompt.
const setupTimeout = 2 * time.Minute

// requestWriter wraps the child's stdin. It records the id of each request, which the SDK does not expose.
type requestWriter struct {
	io.Writer
	latestID atomic.Pointer[json.RawMessage]
}

// Write expects one whole message.
func (o *requestWriter) Write(text []byte) (int, error) {
	var m message
	if json.Unmarshal(text, &m) == nil && m.Method != "" && m.ID != nil {
		o.latestID.Store(&m.ID)
	}
	return o.Writer.Write(text)
}

// isLatest reports whether an id is that of the latest request.
func (o *requestWriter) isLatest(id json.RawMessage) bool {
	latest := o.latestID.Load()
	return latest != nil && bytes.Equal(*latest, id)
}

// handleRequest answers the child's requests. crux offers no access to files or terminals,
// since every agent has its own.
func (a *Agent) handleRequest(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	outcome := sdk.NewRequestPermissionOutcomeCancelled()
	if turn := a.turn.Load(); turn != nil {
		var request permissionRequest
		if err := json.Unmarshal(params, &request); err != nil {
			return nil, sdk.NewInvalidParams(err.Error())
		}
		outcome = turn.handlePermission(ctx, request)
	}
	return sdk.RequestPermissionResponse{Outcome: outcome}, nil
}

// call is request with setupTimeout.
func (a *Agent) call(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	return a.request(ctx, method, params, result)
}

// request sends a request, and waits until it is answered, the child exits or ctx ends.
// Only one request may be in flight.
func (a *Agent) request(ctx context.Context, method string, params, result any) error {
	var answer json.RawMessage
	done := make(chan error, 1)
	a.answered.Store(false)
	go func() { // the write blocks if the child does not read
		var err error
		answer, err = sdk.SendRequest[json.RawMessage](a.conn, ctx, method, params)
		done <- err
	}()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	case <-a.gone:
		err = a.exitErr
		if a.answered.Load() {
			select {
			case err = <-done:
			case <-time.After(time.Second): // the SDK could not read the answer
			}
		}
	}
	var rpcErr *sdk.RequestError
	switch {
	case err == nil:
		if result != nil && len(answer) > 0 {
			if err := json.Unmarshal(answer, result); err != nil {
				return a.faultf("gave an answer to %s that is not ACP: %v", method, err)
			}
		}
		return nil
	case ctx.Err() == nil && a.answered.Load() && errors.As(err, &rpcErr):
		return &agentError{rpcErr.Code, redact.Text(a.name+": "+formatRequestError(rpcErr), a.child.cmd.Env)}
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not answer %s: %w%s", a.name, method, ctx.Err(), a.child.logExcerpt())
	}
	select { // a write fails a moment before the child's exit is known
	case <-a.gone:
		err = a.exitErr
	case <-time.After(cancelTimeout):
		err = errors.New("stopped reading")
		a.Close()
	}
	return a.faultf("%v before it answered %s%s", err, method, a.child.logExcerpt())
}

// faultf returns a session.NoRetryError, so that nothing in the text is mistaken for a rate limit or a network error.
func (a *Agent) faultf(format string, args ...any) error {
	return session.NoRetryError(a.name + " " + fmt.Sprintf(format, args...))
}

// agentError is an error response from the agent.
type agentError struct {
	code int
	text string
}

func (e *agentError) Error() string { return e.text }

func hasCode(err error, code int) bool {
	agentErr, ok := errors.AsType[*agentError](err)
	return ok && agentErr.code == code
}

// formatRequestError includes every field, since agents put the cause in any of them.
func formatRequestError(err *sdk.RequestError) string {
	text := fmt.Sprintf("%s (error %d)", err.Message, err.Code)
	if data := string(err.Data); data != "" && data != "null" {
		text += " " + data
	}
	return types.Truncate(text, tailBytes)
}
