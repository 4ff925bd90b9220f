package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/clip"
	"crux/internal/redact"
)

const (
	maxUpdate = 64 << 20
	// maxMessage is just under the longest line that the SDK takes.
	maxMessage = 10<<20 - 2
	// setupTime bounds every request but a prompt.
	setupTime = 2 * time.Minute
)

// listen reads the child until it is of no more use, and then ends it.
func (a *Agent) listen() {
	a.cause = a.relay()
	a.child.end()
	<-a.child.exited
	_ = a.child.stdout.Close()
	close(a.gone)
}

// relay handles updates itself and passes the rest to the SDK, which would hang
// up with over 1,024 of them waiting. Here a slow client only slows the child.
func (a *Agent) relay() error {
	output := bufio.NewReaderSize(a.child, 64<<10)
	for {
		line, err := readLine(output, maxUpdate)
		if errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("sent a line of over %d MiB", maxUpdate>>20)
		} else if len(line) == 0 {
			return a.child.fate()
		}
		line = bytes.TrimSpace(line)
		var message struct {
			ID, Params json.RawMessage
			Method     string
			Version    string `json:"jsonrpc"`
		}
		switch err := json.Unmarshal(line, &message); {
		case err != nil || message.Version == "":
			_, _ = fmt.Fprintf(&a.child.noise, "%s\n", line)
		case message.Method == sdk.ClientMethodSessionUpdate:
			if turn := a.turn.Load(); turn != nil {
				turn.update(message.Params)
			} else {
				a.strays.Add(1)
			}
		case message.ID == nil && message.Method != sdk.ProtocolMethodCancelRequest: // no other notification matters
		case len(line) > maxMessage:
			return fmt.Errorf("sent a message of %d MiB, and the limit is 10", len(line)>>20)
		default:
			if message.Method == "" {
				a.answered.Store(true)
			}
			_, _ = fmt.Fprintf(a.inbox, "%s\n", line)
		}
	}
}

// readLine stops at a limit. A bufio.Scanner would search a long line anew after each read.
func readLine(from *bufio.Reader, limit int) ([]byte, error) {
	var line bytes.Buffer
	for {
		piece, err := from.ReadSlice('\n')
		line.Write(piece)
		if !errors.Is(err, bufio.ErrBufferFull) || line.Len() > limit {
			return line.Bytes(), err
		}
	}
}

// serve answers the child's requests. crux offers no files and no terminals,
// since every agent has its own.
func (a *Agent) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	outcome := sdk.NewRequestPermissionOutcomeCancelled()
	if turn := a.turn.Load(); turn != nil {
		var request permissionRequest
		if err := json.Unmarshal(params, &request); err != nil {
			return nil, sdk.NewInvalidParams(err.Error())
		}
		outcome = turn.permit(ctx, request)
	}
	return sdk.RequestPermissionResponse{Outcome: outcome}, nil
}

// call makes a request that should be answered soon.
func (a *Agent) call(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, setupTime)
	defer cancel()
	return a.request(ctx, method, params, result)
}

// request waits for an answer, the child's end or ctx's. Only one may be open.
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
		if err = a.cause; a.answered.Load() {
			select {
			case err = <-done:
			case <-time.After(time.Second): // it answered something else
			}
		}
	}
	var refusal *sdk.RequestError
	switch {
	case err == nil:
		if result != nil && len(answer) > 0 {
			if err := json.Unmarshal(answer, result); err != nil {
				return fmt.Errorf("%s gave an answer to %s that is not ACP: %w", a.name, method, err)
			}
		}
		return nil
	case ctx.Err() == nil && a.answered.Load() && errors.As(err, &refusal):
		return &agentError{refusal.Code, redact.Text(a.name+": "+wording(refusal), a.child.cmd.Env)}
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not answer %s: %w%s", a.name, method, ctx.Err(), a.child.lastWords())
	}
	select { // a write fails a moment before the child's end is known
	case <-a.gone:
		err = a.cause
	case <-time.After(cancelTime):
		err = errors.New("stopped reading")
		a.Close()
	}
	return fmt.Errorf("%s %w before it answered %s%s", a.name, err, method, a.child.lastWords())
}

// agentError is an error that the agent answered with.
type agentError struct {
	code int
	text string
}

func (e *agentError) Error() string { return e.text }

// wording keeps all of an error, since agents put the cause in any part of it.
func wording(err *sdk.RequestError) string {
	text := fmt.Sprintf("%s (error %d)", err.Message, err.Code)
	if data := string(err.Data); data != "" && data != "null" {
		text += " " + data
	}
	return clip.Text(text, tailBytes)
}
