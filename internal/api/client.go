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

// stoppedGrace is how long a waiting client outlasts `crux down`, in case a
// `crux up` follows. After a crash it waits for as long as it takes.
const stoppedGrace = 15 * time.Second

// Client calls one project's supervisor.
type Client struct {
	Project project.Project
	// Token is set when this process runs inside one of the project's agents.
	Token string
	// OnLost, if set, is called when Persist starts to wait for a new supervisor.
	OnLost func()

	socket  func() string
	http    http.Client
	reached atomic.Bool
}

// NewClient returns a client for a project.
func NewClient(p project.Project) *Client {
	client := &Client{Project: p, socket: p.Socket}
	if project.OfAgent() == p {
		client.Token = os.Getenv(project.TokenVariable)
	}
	if client.Token != "" {
		client.reached.Store(true) // an agent has been started by one
		// While an agent runs, its team keeps the socket, wherever the project moves.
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
		return out, refusal(response.StatusCode, body)
	case ctx.Err() != nil:
		return out, ctx.Err()
	case errors.Is(err, ErrNoSupervisor):
		return out, client.notRunning()
	}
	return out, ErrLost
}

// notRunning keeps a node's user from starting a second team there.
func (c *Client) notRunning() error {
	if _, err := os.Stat(c.Project.Membership()); err == nil {
		return refused{"this folder's node is not running; start it with `crux node join`", ErrNoSupervisor}
	}
	return ErrNoSupervisor
}

func refusal(status int, body []byte) error {
	var reason failure
	if err := json.Unmarshal(body, &reason); err != nil {
		return fmt.Errorf("the running supervisor does not know this call (HTTP %d); if you upgraded crux, run `crux down` and `crux up`", status)
	}
	return refused{reason.Error, kinds[status]}
}

// refused is an error of the supervisor's, with its text and its kind if it has one.
type refused struct {
	text string
	kind error
}

func (r refused) Error() string { return r.text }
func (r refused) Unwrap() error { return r.kind }

// Persist makes a call that is safe to repeat, across restarts of the
// supervisor. Unless the client has reached one before, it must be running now.
func (c Call[In, Out]) Persist(ctx context.Context, client *Client, in In) (Out, error) {
	lastSign := time.Now()
	for {
		out, err := c.Do(ctx, client, in)
		if !errors.Is(err, ErrNoSupervisor) {
			client.reached.Store(true)
		}
		if !client.reached.Load() || !errors.Is(err, ErrNoSupervisor) && !errors.Is(err, ErrLost) {
			return out, err
		}
		// A supervisor that stops removes its socket; one that crashes cannot.
		if _, statErr := os.Stat(client.socket()); statErr == nil || errors.Is(err, ErrLost) {
			lastSign = time.Now()
		} else if time.Since(lastSign) > stoppedGrace {
			return out, err
		}
		if client.OnLost != nil && errors.Is(err, ErrLost) {
			client.OnLost()
		}
		select {
		case <-ctx.Done():
			return out, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}
