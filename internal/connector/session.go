package connector

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"crux/internal/connector/catalog"
	"crux/internal/connector/luavm"
	"crux/internal/connector/session"
)

// Session is a conversation with a connector's agent. Its methods may be called
// from any goroutine; turns run one at a time.
type Session struct {
	worker *worker
	given  luavm.Context
	// turn is held during an operation of the worker.
	turn sync.Mutex
	// life ends at Close, and stops the turn in progress.
	life    context.Context
	endLife context.CancelFunc
	closing sync.Once

	mutex        sync.Mutex
	conversation string
	gone         bool
}

// Open creates a session, in a VM of its own. ctx bounds the opening only. The client may be nil.
func Open(ctx context.Context, script catalog.Script, settings session.Settings, client session.Client) (*Session, error) {
	ctx, client, cancel := limitOpening(ctx, callLimit, client)
	defer cancel()
	found, err := Cached(ctx, script)
	if err != nil {
		return nil, err
	}
	if !found.Available && !found.Optional {
		return nil, fmt.Errorf("%s is not available: its connector did not find the agent; install it, then see `crux scan`", script.ShortName)
	}
	w, err := startWorker(ctx, script, withHome(settings, script), client)
	if err != nil {
		return nil, err
	}
	s := &Session{worker: w, given: luavm.Context{ProcessPath: found.ProcessPath}}
	if _, err := s.ask(ctx, opOpen, ""); err != nil {
		w.end()
		return nil, err
	}
	s.life, s.endLife = context.WithCancel(context.Background())
	return s, nil
}

func (s *Session) ask(ctx context.Context, op operation, text string) (result, error) {
	out, err := s.worker.ask(ctx, request{Op: op, Text: text, Context: s.given})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.gone = s.gone || out.Gone
	if out.Conversation != "" {
		s.conversation = out.Conversation
	}
	return out, err
}

// Prompt runs a turn, which has no time limit but ctx's. When ctx ends the turn
// is aborted, and the error wraps ctx's.
func (s *Session) Prompt(ctx context.Context, text string) (session.Reply, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.life.Err() != nil {
		return session.Reply{Conversation: s.Conversation()}, errors.New("the session is closed")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	out, err := s.ask(ctx, opPrompt, text)
	return session.Reply{Text: out.Text, Cut: out.Cut, Conversation: s.Conversation()}, err
}

// Conversation is what Settings.Resume takes to go on from here, or "".
func (s *Session) Conversation() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.conversation
}

// Gone reports that the worker or the session's child has ended: Close the
// session and open another.
func (s *Session) Gone() bool {
	if s.turn.TryLock() { // else the turn in progress finds out
		defer s.turn.Unlock()
		ctx, cancel := limit(s.life, closeLimit)
		defer cancel()
		_, _ = s.ask(ctx, opStatus, "") // a worker that fails is gone
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.gone || s.life.Err() != nil
}

// Close aborts a turn in progress, runs session_close, and returns once all that
// the script started is gone.
func (s *Session) Close() {
	s.closing.Do(func() {
		s.endLife()
		s.turn.Lock()
		defer s.turn.Unlock()
		ctx, cancel := limit(context.Background(), closeLimit)
		defer cancel()
		_, _ = s.ask(ctx, opClose, "") // the worker's end cleans up what the script did not
		s.worker.end()
	})
}
