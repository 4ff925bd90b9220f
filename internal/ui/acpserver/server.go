// Package acpserver makes crux an ACP agent (`crux acp`), so that an editor can talk to an agent of the team
// or to a connector.
//
// server.go handles the editor's requests, and editor.go sends it updates. team.go and connector.go are the two
// kinds of Conversation.
package acpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/connector/session"
	"crux/pkg/types"
)

// Conversation is the agent's side of one of the editor's sessions.
type Conversation interface {
	Prompt(ctx context.Context, text string) (session.Reply, error)
	Close()
}

// Target opens a conversation for a session whose working folder is dir.
type Target func(ctx context.Context, dir string, client session.Client) (Conversation, error)

type server struct {
	unsupported
	ctx     context.Context
	version string
	target  Target

	mu       sync.Mutex
	conn     *sdk.AgentSideConnection
	sessions map[sdk.SessionId]*editorSession
	// inFlight is read-locked by every request that has something to clean up, so that Serve can wait for them.
	inFlight sync.RWMutex
}

// editorSession is one of the editor's sessions. Its mutex is held during a turn.
type editorSession struct {
	sync.Mutex
	conversation Conversation
	editor       *editor
	// ctx ends when the session is closed.
	ctx   context.Context
	close context.CancelFunc
}

// Serve talks to an editor until it hangs up or ctx ends, and then cancels every
// turn and closes every conversation.
func Serve(ctx context.Context, in io.Reader, out io.Writer, version string, target Target) error {
	ctx, cancel := context.WithCancel(ctx)
	lines := &lineCounter{from: in}
	s := &server{ctx: ctx, version: version, target: target, sessions: map[sdk.SessionId]*editorSession{}}
	s.mu.Lock()
	s.conn = sdk.NewAgentSideConnection(s, out, lines)
	s.conn.SetLogger(slog.New(slog.DiscardHandler)) // it would quote the editor's lines
	s.mu.Unlock()
	select {
	case <-s.conn.Done():
	case <-ctx.Done():
	}
	cancel()
	s.inFlight.Lock() // never unlocked, so that no further request starts
	var closing sync.WaitGroup
	for _, opened := range s.sessions {
		closing.Go(opened.conversation.Close)
	}
	closing.Wait()
	return lines.err()
}

// beginRequest makes Serve wait for a request until end is called. The context that it returns also ends with the
// server's.
func (s *server) beginRequest(ctx context.Context) (_ context.Context, end func()) {
	s.inFlight.RLock()
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.ctx, cancel)
	return ctx, func() {
		stop()
		cancel()
		s.inFlight.RUnlock()
	}
}

func (s *server) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "crux", Version: s.version},
		AgentCapabilities: sdk.AgentCapabilities{
			PromptCapabilities:  sdk.PromptCapabilities{EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{Close: &sdk.SessionCloseCapabilities{}},
		},
	}, nil
}

func (s *server) NewSession(ctx context.Context, request sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	ctx, end := s.beginRequest(ctx)
	defer end()
	s.mu.Lock()
	editor := &editor{conn: s.conn, id: sdk.SessionId(rand.Text()), calls: map[string]sdk.ToolCallId{}}
	s.mu.Unlock()
	conversation, err := s.target(ctx, request.Cwd, editor)
	if err != nil {
		return sdk.NewSessionResponse{}, internalError(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	opened := &editorSession{conversation: conversation, editor: editor}
	opened.ctx, opened.close = context.WithCancel(s.ctx)
	s.sessions[editor.id] = opened
	return sdk.NewSessionResponse{SessionId: editor.id}, nil
}

func (s *server) find(id sdk.SessionId) (*editorSession, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if opened := s.sessions[id]; opened != nil {
		return opened, nil
	}
	return nil, invalidParams("there is no session " + string(id))
}

func (s *server) Prompt(ctx context.Context, request sdk.PromptRequest) (sdk.PromptResponse, error) {
	ctx, end := s.beginRequest(ctx)
	defer end()
	text, err := promptText(request.Prompt)
	if err != nil {
		return sdk.PromptResponse{}, invalidParams(err.Error())
	}
	opened, err := s.find(request.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(opened.ctx, cancel)()
	opened.Lock()
	defer opened.Unlock()
	var reply session.Reply
	if ctx.Err() == nil && opened.ctx.Err() == nil {
		reply, err = opened.conversation.Prompt(ctx, text)
		opened.editor.finishTurn(reply, err != nil)
	}
	switch {
	case ctx.Err() != nil || opened.ctx.Err() != nil:
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	case err != nil:
		return sdk.PromptResponse{}, internalError(err)
	case reply.Cut == types.CutByTokens || reply.Cut == types.CutBySteps:
		return sdk.PromptResponse{StopReason: sdk.StopReason(reply.Cut)}, nil
	}
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil
}

// Cancel has nothing to do: the SDK ends the context of the session's prompt.
func (s *server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (s *server) CloseSession(ctx context.Context, request sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	_, end := s.beginRequest(ctx)
	defer end()
	opened, err := s.find(request.SessionId)
	if err != nil {
		return sdk.CloseSessionResponse{}, err
	}
	opened.close()
	opened.Lock()
	defer opened.Unlock()
	s.mu.Lock()
	delete(s.sessions, request.SessionId)
	s.mu.Unlock()
	opened.conversation.Close()
	return sdk.CloseSessionResponse{}, nil
}

// promptText joins a prompt's blocks into one text, since a message can hold nothing else.
func promptText(blocks []sdk.ContentBlock) (string, error) {
	var parts []string
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			parts = append(parts, block.Text.Text)
		case block.ResourceLink != nil:
			parts = append(parts, "["+block.ResourceLink.Name+"]("+block.ResourceLink.Uri+")")
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			file := block.Resource.Resource.TextResourceContents
			fence := "```"
			for strings.Contains(file.Text, fence) {
				fence += fence
			}
			parts = append(parts, file.Uri+"\n"+fence+"\n"+strings.TrimSuffix(file.Text, "\n")+"\n"+fence)
		default:
			return "", errors.New("crux passes on text only; save the image, sound or binary file and name its path")
		}
	}
	text := strings.Join(parts, "\n")
	if strings.TrimSpace(text) == "" {
		return "", errors.New("the prompt is empty")
	}
	return text, nil
}

// internalError and invalidParams put the cause in the error's message, which is what editors show.
func internalError(err error) error  { return sdk.NewRequestError(-32603, err.Error(), nil) }
func invalidParams(why string) error { return sdk.NewRequestError(-32602, why, nil) }
