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
	worker      *worker
	callContext luavm.CallContext
	// operationMutex is held during an operation of the worker.
	operationMutex sync.Mutex
	// lifetime ends at Close, and stops the turn in progress.
	lifetime    context.Context
	endLifetime context.CancelFunc
	closeOnce   sync.Once

	mutex        sync.Mutex
	conversation string
	hasEnded     bool
}

// Open creates a session, in a VM of its own. ctx bounds the opening only. The client may be nil.
func Open(ctx context.Context, script catalog.Script, settings session.Settings, client session.Client) (*Session, error) {
	ctx, client, cancel := withOpenTimeout(ctx, callTimeout, client)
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
	s := &Session{worker: w, callContext: luavm.CallContext{ProcessPath: found.ProcessPath}}
	if _, err := s.call(ctx, opOpen, ""); err != nil {
		w.kill()
		return nil, err
	}
	s.lifetime, s.endLifetime = context.WithCancel(context.Background())
	return s, nil
}

func (s *Session) call(ctx context.Context, op operation, text string) (result, error) {
	out, err := s.worker.call(ctx, request{Op: op, Text: text, Context: s.callContext})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.hasEnded = s.hasEnded || out.Gone
	if out.Conversation != "" {
		s.conversation = out.Conversation
	}
	return out, err
}

// Prompt runs a turn, which has no time limit but ctx's. When ctx ends the turn
// is aborted, and the error wraps ctx's.
func (s *Session) Prompt(ctx context.Context, text string) (session.Reply, error) {
	s.operationMutex.Lock()
	defer s.operationMutex.Unlock()
	if s.lifetime.Err() != nil {
		return session.Reply{Conversation: s.Conversation()}, errors.New("the session is closed")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.lifetime, cancel)()
	out, err := s.call(ctx, opPrompt, text)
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
	if s.operationMutex.TryLock() { // else the turn in progress finds out
		defer s.operationMutex.Unlock()
		ctx, cancel := withTimeout(s.lifetime, closeTimeout)
		defer cancel()
		_, _ = s.call(ctx, opStatus, "") // a worker that fails is gone
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.hasEnded || s.lifetime.Err() != nil
}

// Close aborts a turn in progress, runs session_close, and returns once all that
// the script started is gone.
func (s *Session) Close() {
	s.closeOnce.Do(func() {
		s.endLifetime()
		s.operationMutex.Lock()
		defer s.operationMutex.Unlock()
		ctx, cancel := withTimeout(context.Background(), closeTimeout)
		defer cancel()
		_, _ = s.call(ctx, opClose, "") // the worker's end cleans up what the script did not
		s.worker.kill()
	})
}
