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

// serverName is the name under which an agent gets crux's MCP server.
const serverName = "crux"

// NewSession opens the session that Prompt uses. If resume is set, it loads that session.
// If the agent cannot load it, NewSession warns and starts a new one.
func (a *Agent) NewSession(ctx context.Context, dir, resume string) (id string, err error) {
	if dir, err = filepath.Abs(cmp.Or(dir, a.settings.Dir)); err != nil {
		return "", err
	}
	a.settings.Dir = cmp.Or(a.settings.Dir, dir)
	opened, err := a.loadSession(ctx, dir, resume)
	if err == nil && opened.SessionID == "" {
		err = a.withSignIn(ctx, func() error {
			request := sdk.NewSessionRequest{Cwd: dir, McpServers: a.mcpServers(), Meta: a.claudeToolsMeta()}
			return a.call(ctx, sdk.AgentMethodSessionNew, request, &opened)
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

// loadSession resumes a session. Its result has no id if a new session is needed instead.
// The history that the agent replays is discarded, since no turn is running.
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
	if errors.As(err, new(*agentError)) {
		a.warnf("the conversation could not be loaded, so this is a new one: %v", err)
		return sessionResponse{}, nil
	}
	if err != nil {
		return sessionResponse{}, err
	}
	loaded.SessionID = request.SessionId
	a.loadedAt = time.Now()
	pause := 150 * time.Millisecond
	if a.strayUpdates.Load() == strays { // the replay has not begun, so its pace is not known
		pause = time.Second
	}
	return loaded, a.awaitReplay(ctx, pause)
}

// replayWindow is how long after a load a user message from the agent counts as replayed history.
// After that, it is a note that the agent has added itself.
const replayWindow = time.Minute

// awaitReplay waits for a pause in the updates. Gemini CLI keeps replaying the history after
// its response, and the rest would be mistaken for the next turn's answer.
func (a *Agent) awaitReplay(ctx context.Context, pause time.Duration) error {
	deadline := time.Now().Add(10 * time.Second)
	for time.Now().Before(deadline) {
		before := a.strayUpdates.Load()
		if !internal.Sleep(ctx, pause) {
			return ctx.Err()
		}
		if a.strayUpdates.Load() == before {
			break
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
