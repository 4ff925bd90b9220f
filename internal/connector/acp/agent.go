// Package acp drives an agent that speaks the Agent Client Protocol on its
// stdio: it starts it, streams its turns, answers its permission requests by
// the tier, and leaves no process behind.
package acp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal/connector/session"
)

// Program is how to start an agent. A nil Env is this process's.
type Program struct {
	Path string
	Args []string
	Dir  string
	Env  []string
	// KeepsTier says that its own rules have been set to allow all that the tier does.
	// Whatever it still asks about is then for a person.
	KeepsTier bool
}

// Agent is a running agent with one session. Gone and Close may be called at
// any time, the other methods one at a time.
type Agent struct {
	name      string
	settings  session.Settings
	client    session.Client
	child     *child
	conn      *sdk.Connection
	sdkInput  *io.PipeWriter // what conn reads
	requests  requestWriter  // what it writes
	info      initializeResponse
	sessionID sdk.SessionId
	// loadedAt is when the session was loaded, if it was.
	loadedAt time.Time
	// keepsTier is the Program's.
	keepsTier bool

	turn atomic.Pointer[turn]
	// answered says that the open request's answer has been read.
	answered atomic.Bool
	// strayUpdates counts the updates that came outside a turn.
	strayUpdates atomic.Int64
	closing      atomic.Bool
	// gone is closed once all output is handled and no process is left; cause says why.
	gone    chan struct{}
	exitErr error
}

// initializeResponse is what matters of an agent's answer to initialize.
type initializeResponse struct {
	ProtocolVersion   int
	AgentCapabilities struct{ LoadSession bool }
	AgentInfo         struct{ Name string }
	AuthMethods       []authMethod
}

// Start runs an agent and greets it. ctx bounds only that. client may be nil.
func Start(ctx context.Context, program Program, settings session.Settings, client session.Client) (*Agent, error) {
	if program.Dir == "" {
		program.Dir = settings.Dir
	}
	if client == nil {
		client = nopClient{}
	}
	program.Env = withCodexTools(program.Env, settings)
	child, err := spawn(program, openCodePermissionEnv(settings)...)
	if err != nil {
		return nil, fmt.Errorf("start the ACP agent: %w", err)
	}
	a := &Agent{name: filepath.Base(program.Path), settings: settings, client: client, child: child, gone: make(chan struct{})}
	a.keepsTier = program.KeepsTier
	var inbox *io.PipeReader
	inbox, a.sdkInput = io.Pipe()
	a.requests.Writer = child.stdin
	a.conn = sdk.NewConnection(a.handleRequest, &a.requests, inbox)
	a.conn.SetLogger(slog.New(slog.DiscardHandler))
	go a.readLoop()

	err = a.call(ctx, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		ClientInfo:      &sdk.Implementation{Name: "crux", Version: "1"},
	}, &a.info)
	if err == nil && a.info.ProtocolVersion != sdk.ProtocolVersionNumber {
		err = fmt.Errorf("%s speaks version %d of ACP, and crux version %d", a.name, a.info.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Gone reports that the agent has ended, and can take no more turns.
func (a *Agent) Gone() bool { return a.closing.Load() || isClosed(a.gone) || isClosed(a.child.exited) }

// Close ends the agent and all that it started.
func (a *Agent) Close() {
	a.closing.Store(true)
	_ = a.child.stdin.Close()
	a.child.terminate()
	<-a.child.exited
	_ = a.sdkInput.Close()
}

func (a *Agent) warnf(format string, args ...any) {
	a.client.Show(session.Update{Kind: session.Warning, Text: fmt.Sprintf(format, args...)})
}

type nopClient struct{}

func (nopClient) Show(session.Update)                          {}
func (nopClient) Permit(context.Context, session.Request) bool { return false }
