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
	maxUpdate = 64 << 20
	// maxMessage is just under the longest line that the SDK takes.
	maxMessage = 10<<20 - 2
)

// message is what matters of any of ACP's.
type message struct {
	ID, Params json.RawMessage
	Method     string
	Version    string `json:"jsonrpc"`
}

// listen reads the child until it is of no more use, and then ends it.
func (a *Agent) listen() {
	a.cause = a.relay()
	a.child.end()
	<-a.child.exited
	_ = a.child.stdout.Close()
	close(a.gone)
}

// relay finds the messages in the child's output, which may also have noise on any line.
func (a *Agent) relay() error {
	output := bufio.NewReaderSize(a.child, 64<<10)
	// last is the latest message, and lastAlone says that it had its line to itself.
	var last []byte
	var lastAlone bool
	for {
		line, err := readLine(output, maxUpdate)
		if errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("sent a line of over %d MiB", maxUpdate>>20)
		} else if len(line) == 0 {
			return a.child.fate()
		}
		objects, noise := jsonline.Split(bytes.TrimSpace(line))
		alone := len(noise) == 0
		a.takeNoise(noise, true)
		for _, object := range objects {
			var m message
			if json.Unmarshal(object, &m) != nil || m.Version == "" {
				a.takeNoise(object, !alone) // a line of a structured log may quote a message
				a.takeMalformed(m)
				continue
			}
			if alone != lastAlone && bytes.Equal(object, last) {
				a.spoil("printed a message twice, and crux cannot tell its log from its answer")
			}
			last = object
			lastAlone = alone
			if err := a.take(m, object); err != nil {
				return err
			}
		}
	}
}

// takeNoise keeps what is no message for an error to quote. If it may be a piece of
// one, it looks for two keys, as a single break cannot hide both.
func (a *Agent) takeNoise(noise []byte, piece bool) {
	if len(noise) == 0 {
		return
	}
	_, _ = fmt.Fprintf(&a.child.noise, "%s\n", noise)
	if piece && (bytes.Contains(noise, []byte(`"jsonrpc":`)) || bytes.Contains(noise, []byte(`"sessionUpdate":`))) {
		a.spoil("printed something that broke into a piece of the answer")
	}
}

// takeMalformed fails the turn for its own update in an object that is no message. To read
// it could as well double a piece of the answer, as that object may be a line of a log.
func (a *Agent) takeMalformed(m message) {
	if turn := a.turn.Load(); turn != nil {
		if n, ours := turn.readNotice(m.Params); ours && n.Update.SessionUpdate != "" {
			turn.unreadable("it is not JSON-RPC 2.0")
		}
	}
}

// spoil fails the open turn, if there is one, as its answer cannot be known.
func (a *Agent) spoil(why string) {
	if turn := a.turn.Load(); turn != nil {
		turn.stop(spoiled(why))
	}
}

// spoiled says what an agent did that has cost a turn its answer.
type spoiled string

func (s spoiled) Error() string { return string(s) }

// take handles an update itself and passes the rest to the SDK, which would hang
// up with over 1,024 of them waiting. Here a slow client only slows the child.
func (a *Agent) take(m message, text []byte) error {
	switch {
	case m.Method == sdk.ClientMethodSessionUpdate:
		if turn := a.turn.Load(); turn != nil {
			turn.update(m.Params)
		} else {
			a.strays.Add(1)
		}
	case m.ID == nil && m.Method != sdk.ProtocolMethodCancelRequest: // no other notification matters
	case len(text) > maxMessage:
		return fmt.Errorf("sent a message of %d MiB, and the limit is 10", len(text)>>20)
	default:
		if m.Method == "" && a.outbox.awaits(m.ID) {
			a.answered.Store(true)
			a.turn.Store(nil) // here, so that the very next update is no part of it
		}
		_, _ = fmt.Fprintf(a.inbox, "%s\n", text)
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
