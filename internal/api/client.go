package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"crux/internal/project"
)

var (
	// ErrNoSupervisor means that the call was not made.
	ErrNoSupervisor = errors.New("the team is not running; start it with `crux up`")
	// ErrLost means that the call may or may not have taken effect.
	ErrLost = errors.New("the supervisor went away; `crux up` starts it again")
	// ErrUserOnly means that an agent tried to manage its team.
	ErrUserOnly = errors.New("only the user may do this, not an agent")
)

// stoppedGrace is how long a waiting client keeps retrying after `crux down`, in case a
// `crux up` follows. After a crash of the supervisor, it retries without limit.
const stoppedGrace = 15 * time.Second

// Client calls one project's supervisor.
type Client struct {
	Project project.Project
	// Token is set when this process runs inside one of the project's agents.
	Token string
	// OnLost, if set, is called when DoWithRetry starts to wait for a new supervisor.
	OnLost func()

	socket func() string
	http   http.Client
	// hasConnected is true once a supervisor is known to have been running.
	hasConnected atomic.Bool
}

// NewClient returns a client for a project.
func NewClient(p project.Project) *Client {
	client := &Client{Project: p, socket: p.Socket}
	if project.OfAgent() == p {
		client.Token = os.Getenv(project.TokenVariable)
	}
	if client.Token != "" {
		client.hasConnected.Store(true) // a supervisor started this agent
		// While an agent runs, its team keeps the same socket, even if the project is moved.
		known := p.Socket()
		client.socket = func() string { return known }
	}
	client.http.Transport = &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dial(ctx, p, client.socket)
		},
	}
	return client
}

// Do makes the call once.
func (c Call[In, Out]) Do(ctx context.Context, client *Client, in In) (out Out, err error) {
	if err := project.CheckRuntime(); err != nil {
		return out, err
	}
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://crux/api/"+c.name, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	if client.Token != "" {
		request.Header.Set("Authorization", "Bearer "+client.Token)
	}
	response, err := client.http.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	switch {
	case err == nil && response.StatusCode == http.StatusOK:
		err = json.Unmarshal(body, &out)
		return out, err
	case err == nil:
		return out, decodeError(response.StatusCode, body)
	case ctx.Err() != nil:
		return out, ctx.Err()
	case errors.Is(err, ErrNoSupervisor):
		return out, client.notRunningError()
	}
	return out, ErrLost
}

// notRunningError returns ErrNoSupervisor. In a node's folder it gives other advice, since `crux up` would start a second team.
func (c *Client) notRunningError() error {
	if _, err := os.Stat(c.Project.MembershipFile()); err == nil {
		return callError{"this folder's node is not running; start it with `crux node join`", ErrNoSupervisor}
	}
	return ErrNoSupervisor
}

// decodeError returns the error in a response that is not OK.
func decodeError(status int, body []byte) error {
	var reason errorResponse
	if err := json.Unmarshal(body, &reason); err != nil {
		return fmt.Errorf("the running supervisor does not know this call (HTTP %d); "+
			"if you upgraded crux, run `crux down` and `crux up`", status)
	}
	return callError{reason.Error, errorsByStatus[status]}
}

// callError is an error from the supervisor. kind is one of errorsByStatus, or nil.
type callError struct {
	text string
	kind error
}

func (r callError) Error() string { return r.text }
func (r callError) Unwrap() error { return r.kind }

// DoWithRetry makes a call that is safe to repeat, and retries it across restarts of the supervisor.
// If the client has never reached a supervisor, it fails at once when none is running.
func (c Call[In, Out]) DoWithRetry(ctx context.Context, client *Client, in In) (Out, error) {
	lastSeen := time.Now()
	for {
		out, err := c.Do(ctx, client, in)
		isDown := errors.Is(err, ErrNoSupervisor)
		isLost := errors.Is(err, ErrLost)
		if !isDown {
			client.hasConnected.Store(true)
		}
		if !client.hasConnected.Load() || !isDown && !isLost {
			return out, err
		}
		// A supervisor that stops removes its socket; one that crashes cannot.
		if _, statErr := os.Stat(client.socket()); statErr == nil || isLost {
			lastSeen = time.Now()
		} else if time.Since(lastSeen) > stoppedGrace {
			return out, err
		}
		if client.OnLost != nil && isLost {
			client.OnLost()
		}
		select {
		case <-ctx.Done():
			return out, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}
