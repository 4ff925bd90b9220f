// Package acp is a client of the Agent Client Protocol. It starts an agent that speaks ACP on its
// standard input and output, streams its turns, answers its permission requests according to
// the permission tier, and leaves no process behind.
//
// A caller uses Start, Agent.NewSession (session.go) and Agent.Prompt (prompt.go), in that order.
// reader.go and rpc.go carry the messages, and quirks.go has the workarounds for particular agents.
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

// Program says how to start an agent. A nil Env stands for this process's environment.
type Program struct {
	Path string
	Args []string
	Dir  string
	Env  []string
	// KeepsTier says that the agent's own rules are set to allow all that the tier allows.
	// Whatever it still asks about needs a person.
	KeepsTier bool
}

// Agent is a running agent with one session. HasEnded and Close may be called at
// any time, and the other methods one at a time.
type Agent struct {
	name      string
	settings  session.Settings
	client    session.Client
	child     *child
	conn      *sdk.Connection
	sdkInput  *io.PipeWriter // conn's input: the messages that readMessages passes on
	requests  requestWriter  // conn's output
	info      initializeResponse
	sessionID sdk.SessionId
	// loadedAt is when the session was resumed, or zero for a new one.
	loadedAt time.Time
	// keepsTier is Program.KeepsTier.
	keepsTier bool

	// turn is nil between turns.
	turn atomic.Pointer[turn]
	// answered says that the response to the request in flight has been read.
	answered atomic.Bool
	// strayUpdates counts the updates that came outside a turn.
	strayUpdates atomic.Int64
	closing      atomic.Bool
	// gone is closed once all output is handled and no process is left. exitErr then says why.
	gone    chan struct{}
	exitErr error
}

// initializeResponse holds the fields that crux uses of the response to initialize.
type initializeResponse struct {
	ProtocolVersion   int
	AgentCapabilities struct{ LoadSession bool }
	AgentInfo         struct{ Name string }
	AuthMethods       []authMethod
}

// Start runs an agent and sends it initialize. ctx limits only the start. client may be nil.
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
	var input *io.PipeReader
	input, a.sdkInput = io.Pipe()
	a.requests.Writer = child.stdin
	a.conn = sdk.NewConnection(a.handleRequest, &a.requests, input)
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

// HasEnded reports whether the agent has exited or been closed, and so can take no more turns.
func (a *Agent) HasEnded() bool {
	return a.closing.Load() || isClosed(a.gone) || isClosed(a.child.exited)
}

// Close ends the agent and every process that it started.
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

func (nopClient) Show(session.Update)                                    {}
func (nopClient) Permit(context.Context, session.PermissionRequest) bool { return false }
