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
	// operationMutex is held while the worker runs an operation.
	operationMutex sync.Mutex
	// lifetime is cancelled by Close, which aborts the turn in progress.
	lifetime    context.Context
	endLifetime context.CancelFunc
	closeOnce   sync.Once

	mutex        sync.Mutex
	conversation string
	hasEnded     bool
}

// Open starts a session in a new worker. ctx limits only the opening. client may be nil.
func Open(ctx context.Context, script catalog.Script, settings session.Settings, client session.Client) (*Session, error) {
	ctx, client, cancel := withOpenTimeout(ctx, callTimeout, client)
	defer cancel()
	found, err := CachedFingerprint(ctx, script)
	if err != nil {
		return nil, err
	}
	if !found.Available && !found.Optional {
		return nil, fmt.Errorf(
			"%s is not available: its connector did not find the agent; install it, then see `crux scan`", script.ShortName)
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

// Prompt runs one turn, with no timeout of its own. If ctx ends, the turn is aborted and the error wraps
// ctx.Err().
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

// Conversation returns the id with which Settings.Resume can continue this conversation, or "".
func (s *Session) Conversation() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.conversation
}

// HasEnded reports whether the worker, or the agent that it started, has ended. The caller should then Close
// the session and open a new one.
func (s *Session) HasEnded() bool {
	if s.operationMutex.TryLock() { // otherwise the result of the running turn updates the status
		defer s.operationMutex.Unlock()
		ctx, cancel := withTimeout(s.lifetime, closeTimeout)
		defer cancel()
		_, _ = s.call(ctx, opStatus, "") // call sets hasEnded if the worker fails
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.hasEnded || s.lifetime.Err() != nil
}

// Close aborts a turn in progress and runs session_close. It returns once every process that the script started
// has ended.
func (s *Session) Close() {
	s.closeOnce.Do(func() {
		s.endLifetime()
		s.operationMutex.Lock()
		defer s.operationMutex.Unlock()
		ctx, cancel := withTimeout(context.Background(), closeTimeout)
		defer cancel()
		_, _ = s.call(ctx, opClose, "") // kill cleans up whatever the script left
		s.worker.kill()
	})
}
