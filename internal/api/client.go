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
	// ErrRestarting is ErrNoSupervisor for a supervisor or a node that comes back by itself.
	ErrRestarting error = callError{"it has crashed, and is starting again", ErrNoSupervisor}
	// ErrGivenUp is ErrNoSupervisor for one that has ended for good in the background.
	ErrGivenUp error = callError{"crux has given up", ErrNoSupervisor}
	// ErrLost means that the call may or may not have taken effect.
	ErrLost = errors.New("the supervisor went away before it answered; if it does not come back, run `crux up`")
	// ErrUserOnly means that an agent tried to manage its team.
	ErrUserOnly = errors.New("only the user may do this, not an agent")

	errAwaitingUp = errors.New("the supervisor went away; waiting for `crux up`")
)

const (
	// stoppedGrace is how long a waiting client keeps retrying after `crux down`, in case a
	// `crux up` follows. After a crash of the supervisor, it retries until its monitor gives up.
	stoppedGrace = 15 * time.Second
	// restartTimeout is how long Do waits for a restart. It outlasts all the back-offs of a crash loop.
	restartTimeout = time.Minute
	retryInterval  = 50 * time.Millisecond
)

// Client calls one project's supervisor.
type Client struct {
	Project project.Project
	// Token is set when this process runs inside one of the project's agents.
	Token string
	// OnLost, if set, is called when the client starts to wait for a new supervisor.
	OnLost func(reason error)
	// IsImpatient makes Do fail with ErrRestarting, where it would wait for a restart.
	IsImpatient bool

	socket func() string
	http   http.Client
	// hasConnected is true once a supervisor is known to have been running.
	hasConnected atomic.Bool
	// isWaiting is true from a call of OnLost until a supervisor answers.
	isWaiting atomic.Bool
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

// Do makes the call once. If the supervisor has crashed and comes back by itself, it waits for that.
func (c Call[In, Out]) Do(ctx context.Context, client *Client, in In) (Out, error) {
	// The call may be what crashes the supervisor, so it is repeated only once.
	mayRepeat := c.isRead
	deadline := time.Time{}
	for {
		out, err := c.try(ctx, client, in)
		switch {
		case client.IsImpatient:
			return out, err
		case errors.Is(err, ErrLost) && mayRepeat && client.Project.HasMonitor():
			mayRepeat = false
			deadline = time.Time{}
			continue
		case !errors.Is(err, ErrRestarting):
			return out, err
		case deadline.IsZero():
			deadline = time.Now().Add(restartTimeout)
		case time.Now().After(deadline):
			return out, err
		}
		client.noteLoss(err)
		select {
		case <-ctx.Done():
			return out, fmt.Errorf("%w: %w", err, ctx.Err())
		case <-time.After(retryInterval):
		}
	}
}

func (c *Client) noteLoss(reason error) {
	if !c.isWaiting.Swap(true) && c.OnLost != nil {
		c.OnLost(reason)
	}
}

func (c Call[In, Out]) try(ctx context.Context, client *Client, in In) (out Out, err error) {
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
		client.isWaiting.Store(false)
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

// notRunningError returns ErrNoSupervisor, with the reason if one is known. In a node's folder it gives
// other advice, since `crux up` would start a second team.
func (c *Client) notRunningError() error {
	if c.Project.HasMonitor() {
		return callError{"the " + c.Project.Daemon() + " has crashed, and is starting again", ErrRestarting}
	}
	if failure := c.Project.Failure(); failure != "" {
		return callError{failure, ErrGivenUp}
	}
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
// If the client has never reached a supervisor, it fails at once when none is running or coming back.
func (c Call[In, Out]) DoWithRetry(ctx context.Context, client *Client, in In) (Out, error) {
	lastSeen := time.Now()
	for {
		out, err := c.Do(ctx, client, in)
		isDown := errors.Is(err, ErrNoSupervisor)
		isLost := errors.Is(err, ErrLost)
		if !isDown {
			client.hasConnected.Store(true)
		}
		if !client.hasConnected.Load() || !isDown && !isLost || errors.Is(err, ErrGivenUp) {
			return out, err
		}
		// A supervisor that stops removes its socket; one that crashes cannot.
		if _, statErr := os.Stat(client.socket()); statErr == nil || isLost {
			lastSeen = time.Now()
		} else if time.Since(lastSeen) > stoppedGrace {
			return out, err
		}
		if isLost && !client.Project.HasMonitor() {
			client.noteLoss(errAwaitingUp)
		}
		select {
		case <-ctx.Done():
			return out, ctx.Err()
		case <-time.After(retryInterval):
		}
	}
}
