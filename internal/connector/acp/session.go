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
	opened, err := a.load(ctx, dir, resume)
	if err == nil && opened.SessionID == "" {
		err = a.signedIn(ctx, func() error {
			return a.call(ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: a.servers(), Meta: a.claudeTools()}, &opened)
		})
	}
	if err != nil {
		return "", err
	}
	if opened.SessionID == "" {
		return "", fmt.Errorf("%s opened a session without an id", a.name)
	}
	a.session = opened.SessionID
	return string(a.session), a.configure(ctx, opened)
}

// load returns no id if a new session is needed. The history that the agent
// replays goes nowhere, as no turn is open.
func (a *Agent) load(ctx context.Context, dir, id string) (loaded opening, err error) {
	if id == "" {
		return opening{}, nil
	}
	if !a.offer.AgentCapabilities.LoadSession {
		a.warnf("%s cannot load a conversation, so this is a new one", a.name)
		return opening{}, nil
	}
	strays := a.strays.Load()
	a.protectGeminiSession(id, time.Now())
	request := sdk.LoadSessionRequest{SessionId: sdk.SessionId(id), Cwd: dir, McpServers: a.servers(), Meta: a.claudeTools()}
	err = a.signedIn(ctx, func() error { return a.call(ctx, sdk.AgentMethodSessionLoad, request, &loaded) })
	if refusal := new(agentError); errors.As(err, &refusal) {
		a.warnf("the conversation could not be loaded, so this is a new one: %v", err)
		return opening{}, nil
	}
	if err != nil {
		return opening{}, err
	}
	loaded.SessionID = request.SessionId
	a.loadedAt = time.Now()
	gap := 150 * time.Millisecond
	if a.strays.Load() == strays { // the history is all still to come, at a pace that is not known
		gap = time.Second
	}
	return loaded, a.awaitReplay(ctx, gap)
}

// replayTime is how long after a load a user's message is taken for history. Later it is the agent's own note.
const replayTime = time.Minute

// awaitReplay waits for a pause in the updates. Gemini CLI goes on replaying
// after its answer, and the rest would pass for the next turn's.
func (a *Agent) awaitReplay(ctx context.Context, gap time.Duration) error {
	const patience = 10 * time.Second
	for start, seen := time.Now(), int64(-1); seen != a.strays.Load() && time.Since(start) < patience; {
		seen = a.strays.Load()
		if !internal.Sleep(ctx, gap) {
			return ctx.Err()
		}
	}
	return nil
}

func (a *Agent) servers() []sdk.McpServer {
	tools := a.settings.Tools
	if len(tools) == 0 || a.claudeTools() != nil {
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
func (a *Agent) getenv(name string) string { return lookup(a.child.cmd.Env, name) }

func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
