package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"crux/internal"
)

// serverName is what the agent calls crux's MCP server.
const serverName = "crux"

// NewSession opens the session that Prompt talks to. It loads resume if that is
// given and the agent can; otherwise it warns and starts afresh.
func (a *Agent) NewSession(ctx context.Context, dir, resume string) (id string, err error) {
	if dir, err = filepath.Abs(cmp.Or(dir, a.settings.Dir)); err != nil {
		return "", err
	}
	a.settings.Dir = cmp.Or(a.settings.Dir, dir)
	opened, err := a.loadSession(ctx, dir, resume)
	if err == nil && opened.SessionID == "" {
		err = a.withSignIn(ctx, func() error {
			return a.call(ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: a.mcpServers(), Meta: a.claudeToolsMeta()}, &opened)
		})
	}
	if err != nil {
		return "", err
	}
	if opened.SessionID == "" {
		return "", fmt.Errorf("%s opened a session without an id", a.name)
	}
	a.sessionID = opened.SessionID
	return string(a.sessionID), a.configure(ctx, opened)
}

// loadSession returns no id if a new session is needed. The history that the agent
// replays goes nowhere, as no turn is open.
func (a *Agent) loadSession(ctx context.Context, dir, id string) (loaded sessionResponse, err error) {
	if id == "" {
		return sessionResponse{}, nil
	}
	if !a.info.AgentCapabilities.LoadSession {
		a.warnf("%s cannot load a conversation, so this is a new one", a.name)
		return sessionResponse{}, nil
	}
	strays := a.strayUpdates.Load()
	a.protectGeminiSession(id, time.Now())
	request := sdk.LoadSessionRequest{SessionId: sdk.SessionId(id), Cwd: dir, McpServers: a.mcpServers(), Meta: a.claudeToolsMeta()}
	err = a.withSignIn(ctx, func() error { return a.call(ctx, sdk.AgentMethodSessionLoad, request, &loaded) })
	if rpcErr := new(agentError); errors.As(err, &rpcErr) {
		a.warnf("the conversation could not be loaded, so this is a new one: %v", err)
		return sessionResponse{}, nil
	}
	if err != nil {
		return sessionResponse{}, err
	}
	loaded.SessionID = request.SessionId
	a.loadedAt = time.Now()
	pause := 150 * time.Millisecond
	if a.strayUpdates.Load() == strays { // the history is all still to come, at a pace that is not known
		pause = time.Second
	}
	return loaded, a.awaitReplay(ctx, pause)
}

// replayWindow is how long after a load a user's message is taken for history. Later it is the agent's own note.
const replayWindow = time.Minute

// awaitReplay waits for a pause in the updates. Gemini CLI goes on replaying
// after its answer, and the rest would pass for the next turn's.
func (a *Agent) awaitReplay(ctx context.Context, pause time.Duration) error {
	const timeout = 10 * time.Second
	for start, seen := time.Now(), int64(-1); seen != a.strayUpdates.Load() && time.Since(start) < timeout; {
		seen = a.strayUpdates.Load()
		if !internal.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
	return nil
}

func (a *Agent) mcpServers() []sdk.McpServer {
	tools := a.settings.Tools
	if len(tools) == 0 || a.claudeToolsMeta() != nil {
		return []sdk.McpServer{}
	}
	server := &sdk.McpServerStdio{Name: serverName, Command: tools[0], Args: tools[1:], Env: []sdk.EnvVariable{}}
	for _, name := range a.settings.Identity {
		if value := a.getenv(name); value != "" {
			server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
		}
	}
	return []sdk.McpServer{{Stdio: server}}
}

// getenv reads the child's environment.
func (a *Agent) getenv(name string) string { return lookupEnv(a.child.cmd.Env, name) }

func lookupEnv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
