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
	// maxMessageBytes is just under the longest line that the SDK accepts.
	maxMessageBytes = 10<<20 - 2
)

// message holds the fields that crux uses of a JSON-RPC message.
type message struct {
	ID, Params json.RawMessage
	Method     string
	Version    string `json:"jsonrpc"`
}

// readLoop reads the child's output until it ends or breaks a limit, and then ends the child.
func (a *Agent) readLoop() {
	a.exitErr = a.readMessages()
	a.child.terminate()
	<-a.child.exited
	_ = a.child.stdout.Close()
	close(a.gone)
}

// readMessages finds and handles the messages in the child's output. Any line may also hold
// noise, which is text that is not ACP.
func (a *Agent) readMessages() error {
	output := bufio.NewReaderSize(a.child, 64<<10)
	// last is the latest message, and lastAlone says that there was no noise on its line.
	var last []byte
	var lastAlone bool
	for {
		line, err := readLine(output, maxLineBytes)
		if errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("sent a line of over %d MiB", maxLineBytes>>20)
		}
		if len(line) == 0 {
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

// handleNoise adds text that is not a message to the child's log. It fails the turn if the text
// is a fragment of a message. It looks for two keys, since one break cannot split both.
func (a *Agent) handleNoise(noise []byte, maybeFragment bool) {
	if len(noise) == 0 {
		return
	}
	_, _ = fmt.Fprintf(&a.child.log, "%s\n", noise)
	if !maybeFragment {
		return
	}
	if bytes.Contains(noise, []byte(`"jsonrpc":`)) || bytes.Contains(noise, []byte(`"sessionUpdate":`)) {
		a.failTurn("printed something that broke into a piece of the answer")
	}
}

// handleMalformed fails the turn if an object that is not JSON-RPC holds an update for it.
// Using the update could repeat a piece of the answer, since the object may be a line of a log.
func (a *Agent) handleMalformed(m message) {
	if turn := a.turn.Load(); turn != nil {
		if n, isOurs := turn.parseNotification(m.Params); isOurs && n.Update.SessionUpdate != "" {
			turn.failUnreadable("it is not JSON-RPC 2.0")
		}
	}
}

// failTurn fails the current turn, if there is one, because its answer cannot be trusted.
func (a *Agent) failTurn(why string) {
	if turn := a.turn.Load(); turn != nil {
		turn.stop(streamError(why))
	}
}

// streamError says what was wrong with an agent's output in a turn that failed for it.
type streamError string

func (s streamError) Error() string { return string(s) }

// handleMessage handles an update itself, and passes other messages to the SDK. The SDK would
// disconnect once 1,024 updates were waiting, whereas here a slow client only slows the child.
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
			a.turn.Store(nil) // now, so that the very next update is not part of the turn
		}
		_, _ = fmt.Fprintf(a.sdkInput, "%s\n", text)
	}
	return nil
}

// readLine reads a line, and returns bufio.ErrBufferFull if it is over the limit.
// A bufio.Scanner would search a long line again after each read.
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
