package acp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/connector/jsonline"
)

const (
	maxLineBytes = 64 << 20
	// maxMessageBytes is just under the longest line that the SDK takes.
	maxMessageBytes = 10<<20 - 2
)

// message is what matters of any of ACP's.
type message struct {
	ID, Params json.RawMessage
	Method     string
	Version    string `json:"jsonrpc"`
}

// readLoop reads the child until it is of no more use, and then ends it.
func (a *Agent) readLoop() {
	a.exitErr = a.readMessages()
	a.child.terminate()
	<-a.child.exited
	_ = a.child.stdout.Close()
	close(a.gone)
}

// readMessages finds the messages in the child's output, which may also have noise on any line.
func (a *Agent) readMessages() error {
	output := bufio.NewReaderSize(a.child, 64<<10)
	// last is the latest message, and lastAlone says that it had its line to itself.
	var last []byte
	var lastAlone bool
	for {
		line, err := readLine(output, maxLineBytes)
		if errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("sent a line of over %d MiB", maxLineBytes>>20)
		} else if len(line) == 0 {
			return a.child.exitReason()
		}
		objects, noise := jsonline.Split(bytes.TrimSpace(line))
		alone := len(noise) == 0
		a.handleNoise(noise, true)
		for _, object := range objects {
			var m message
			if json.Unmarshal(object, &m) != nil || m.Version == "" {
				a.handleNoise(object, !alone) // a line of a structured log may quote a message
				a.handleMalformed(m)
				continue
			}
			if alone != lastAlone && bytes.Equal(object, last) {
				a.failTurn("printed a message twice, and crux cannot tell its log from its answer")
			}
			last = object
			lastAlone = alone
			if err := a.handleMessage(m, object); err != nil {
				return err
			}
		}
	}
}

// handleNoise keeps what is no message for an error to quote. If it may be a piece of
// one, it looks for two keys, as a single break cannot hide both.
func (a *Agent) handleNoise(noise []byte, maybeFragment bool) {
	if len(noise) == 0 {
		return
	}
	_, _ = fmt.Fprintf(&a.child.log, "%s\n", noise)
	if maybeFragment && (bytes.Contains(noise, []byte(`"jsonrpc":`)) || bytes.Contains(noise, []byte(`"sessionUpdate":`))) {
		a.failTurn("printed something that broke into a piece of the answer")
	}
}

// handleMalformed fails the turn for its own update in an object that is no message. To read
// it could as well double a piece of the answer, as that object may be a line of a log.
func (a *Agent) handleMalformed(m message) {
	if turn := a.turn.Load(); turn != nil {
		if n, isOurs := turn.parseNotification(m.Params); isOurs && n.Update.SessionUpdate != "" {
			turn.failUnreadable("it is not JSON-RPC 2.0")
		}
	}
}

// failTurn fails the open turn, if there is one, as its answer cannot be known.
func (a *Agent) failTurn(why string) {
	if turn := a.turn.Load(); turn != nil {
		turn.stop(streamError(why))
	}
}

// streamError says what an agent did that has cost a turn its answer.
type streamError string

func (s streamError) Error() string { return string(s) }

// handleMessage handles an update itself and passes the rest to the SDK, which would hang
// up with over 1,024 of them waiting. Here a slow client only slows the child.
func (a *Agent) handleMessage(m message, text []byte) error {
	switch {
	case m.Method == sdk.ClientMethodSessionUpdate:
		if turn := a.turn.Load(); turn != nil {
			turn.handleUpdate(m.Params)
		} else {
			a.strayUpdates.Add(1)
		}
	case m.ID == nil && m.Method != sdk.ProtocolMethodCancelRequest: // no other notification matters
	case len(text) > maxMessageBytes:
		return fmt.Errorf("sent a message of %d MiB, and the limit is 10", len(text)>>20)
	default:
		if m.Method == "" && a.requests.isLatest(m.ID) {
			a.answered.Store(true)
			a.turn.Store(nil) // here, so that the very next update is no part of it
		}
		_, _ = fmt.Fprintf(a.sdkInput, "%s\n", text)
	}
	return nil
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
