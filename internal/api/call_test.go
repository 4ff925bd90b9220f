package api

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"crux/internal/project"
	"crux/pkg/types"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts a server for a new project, at which "secret" is the token of lead.
func serve(t *testing.T) (*Server, *Client) {
	p := project.Project(t.TempDir())
	must(t, p.Prepare())
	listener, err := net.Listen("unix", p.Socket())
	must(t, err)
	server := NewServer(func(token string) (string, bool) { return "lead", token == "secret" })
	running := &http.Server{Handler: server}
	go func() { _ = running.Serve(listener) }()
	t.Cleanup(func() { must(t, errors.Join(running.Close(), os.RemoveAll(p.Runtime()))) })
	return server, NewClient(p)
}

// try serves a call and makes it as lead. It returns the caller that the handler saw.
func try[In, Out any](t *testing.T, call Call[In, Out]) func() (string, error) {
	return func() (string, error) {
		server, client := serve(t)
		callers := make(chan string, 1)
		call.Handle(server, func(ctx context.Context, _ In) (out Out, err error) {
			callers <- Caller(ctx)
			return out, nil
		})
		client.Token = "secret"
		_, err := call.Do(t.Context(), client, *new(In))
		close(callers)
		return <-callers, err
	}
}

func TestAnAgentMayTalkButNotManage(t *testing.T) {
	for i, call := range []func() (string, error){try(t, Status), try(t, Send), try(t, Wait), try(t, Messages), try(t, Events), try(t, Inspect)} {
		if caller, err := call(); err != nil || caller != "lead" {
			t.Errorf("open call %d: caller %q, %v", i, caller, err)
		}
	}
	for i, call := range []func() (string, error){
		try(t, Up), try(t, Down), try(t, Reload), try(t, Cancel), try(t, Retry), try(t, Interrupt),
		try(t, Pause), try(t, Resume), try(t, Restart), try(t, Add), try(t, Remove),
	} {
		if caller, err := call(); !errors.Is(err, ErrUserOnly) || caller != "" {
			t.Errorf("user's call %d: caller %q, %v", i, caller, err)
		}
	}
}

func TestTheTokenFixesTheSender(t *testing.T) {
	server, client := serve(t)
	Send.Handle(server, func(ctx context.Context, request types.SendRequest) ([]types.Message, error) {
		return []types.Message{{From: Caller(ctx) + request.From, Text: request.Text}}, nil
	})
	// Each of these bytes takes six in JSON.
	largest := strings.Repeat("<", types.MaxMessageSize)
	for token, want := range map[string]string{"": types.User, "secret": "lead"} {
		client.Token = token
		sent, err := Send.Do(t.Context(), client, types.SendRequest{From: "other", Text: largest})
		must(t, err)
		if sent[0].From != want || sent[0].Text != largest {
			t.Errorf("token %q: from %q with %d bytes", token, sent[0].From, len(sent[0].Text))
		}
	}
	client.Token = "stale"
	if _, err := Send.Do(t.Context(), client, types.SendRequest{}); err == nil || !strings.Contains(err.Error(), "belongs to no agent") {
		t.Errorf("an unknown token: %v", err)
	}
}

func TestATokenGoesOnlyToItsOwnProject(t *testing.T) {
	t.Setenv(project.RootVariable, "/own")
	t.Setenv(project.TokenVariable, "secret")
	own := NewClient("/own").Token
	other := NewClient("/other").Token
	if own != "secret" || other != "" {
		t.Errorf("tokens: %q for its own project, %q for another", own, other)
	}
}

func TestErrorsKeepTheirKindAndText(t *testing.T) {
	server, client := serve(t)
	failures := map[string]error{
		"invalid": types.Invalidf("no such agent"), "stopping": ErrNoSupervisor,
		"forbidden": fmt.Errorf("%w: --raw", ErrUserOnly), "other": errors.New("the queue is full"),
	}
	Cancel.Handle(server, func(_ context.Context, request MessageRequest) (types.Message, error) {
		return types.Message{}, failures[request.ID]
	})
	for id, want := range failures {
		_, got := Cancel.Do(t.Context(), client, MessageRequest{ID: id})
		if got == nil || got.Error() != want.Error() {
			t.Errorf("%s: %v, want %v", id, got, want)
		}
		for _, kind := range []error{types.ErrInvalid, ErrNoSupervisor, ErrUserOnly, ErrLost} {
			if errors.Is(got, kind) != errors.Is(want, kind) {
				t.Errorf("%s: being %q has changed on the way", id, kind)
			}
		}
	}
	if _, err := Down.Do(t.Context(), client, None{}); err == nil || !strings.Contains(err.Error(), "if you upgraded crux") {
		t.Errorf("a call that the supervisor does not know: %v", err)
	}
}

func TestPersistNeedsASupervisorAtFirst(t *testing.T) {
	if _, err := Status.DoWithRetry(t.Context(), NewClient(project.Project(t.TempDir())), StatusRequest{}); !errors.Is(err, ErrNoSupervisor) {
		t.Errorf("with no supervisor: %v", err)
	}
}

func TestPersistOutlastsACrashAndAStop(t *testing.T) {
	server, client := serve(t)
	var calls atomic.Int32
	Status.Handle(server, func(context.Context, StatusRequest) (Team, error) {
		switch calls.Add(1) {
		case 1, 2:
			panic(http.ErrAbortHandler) // drops the connection
		case 3:
			return Team{}, ErrNoSupervisor
		}
		return Team{Project: "shop"}, nil
	})
	if _, err := Status.Do(t.Context(), client, StatusRequest{}); !errors.Is(err, ErrLost) {
		t.Errorf("a single call: %v", err)
	}
	lost := 0
	client.OnLost = func(error) { lost++ }
	if team, err := Status.DoWithRetry(t.Context(), client, StatusRequest{}); err != nil || team.Project != "shop" || lost != 1 {
		t.Errorf("project %q, %v, lost %d times", team.Project, err, lost)
	}
}

func TestAClientThatLeavesEndsItsWait(t *testing.T) {
	server, client := serve(t)
	ctx, leave := context.WithCancel(t.Context())
	ended := make(chan struct{})
	Wait.Handle(server, func(ctx context.Context, _ WaitRequest) (WaitResult, error) {
		defer close(ended)
		leave()
		<-ctx.Done()
		return WaitResult{}, ctx.Err()
	})
	if _, err := Wait.DoWithRetry(ctx, client, WaitRequest{}); !errors.Is(err, context.Canceled) {
		t.Errorf("wait: %v", err)
	}
	<-ended
}

func TestFollowSeesThatATaskOfAnOlderSupervisorNeedsAPerson(t *testing.T) {
	server, client := serve(t)
	Tasks.Handle(server, func(context.Context, TasksRequest) (TaskList, error) {
		return TaskList{Version: "1-1", Tasks: []types.Task{
			{ID: "asks", Status: types.TaskNeedsInput, Detail: "a asks: which?"},
			{ID: "blocked", Status: types.TaskPassed, Merging: true, NeedsPerson: true, Detail: "the merge waits"},
			{ID: "moves", Status: types.TaskWorking},
		}}, nil
	})
	tasks, err := client.Follow(t.Context(), func([]types.Task) bool { return true })
	must(t, err)
	for _, task := range tasks {
		want := task.ID != "moves"
		if task.WaitsFor.NeedsPerson() != want || want && task.WaitsFor.Text != task.Detail {
			t.Errorf("%s waits for %+v", task.ID, task.WaitsFor)
		}
	}
}
