// Package host is the program that runs in a connector agent's pane, and behind `crux chat`.
// It holds the connector's session, shows the conversation, and takes a person's prompts and
// answers. In a team it also takes orders from the agent's runner, and reports back to it.
//
// Start at Run. protocol.go has the messages that a host and its runner exchange.
package host

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"crux/internal/connector"
	"crux/internal/connector/console"
	"crux/internal/connector/session"
)

// host is the state of Run, whose goroutine owns it. Slow work runs in other goroutines,
// which hand their results back with post.
type host struct {
	Setup
	console *console.Console
	events  chan func()
	ctx     context.Context
	quit    context.CancelCauseFunc

	// session is nil while one is being opened.
	session *connector.Session
	// briefed says that the session has answered a prompt that came with the Brief.
	briefed bool
	// replaced says that a dead session has been replaced since the last turn ended.
	replaced bool
	// waitingFor is what the agent needs a person to do outside this terminal, such as sign in.
	waitingFor string

	// turn is nil between turns.
	turn *turn
	// queued holds the prompts that a person sent while the agent was not free.
	queued    []string
	questions []question
	// Turns and questions are numbered from 1, so each count is also the latest number.
	turnCount, questionCount int

	// touchedAt is when ProgressFile was last written.
	touchedAt time.Time

	spoolState
}

var errQuit = errors.New("the person has left")

// Run hosts a session on this process's terminal. It returns when ctx ends, when the
// person leaves `crux chat`, or when no session can be opened.
func Run(ctx context.Context, setup Setup) error {
	wake := make(chan os.Signal, 1)
	signal.Notify(wake, syscall.SIGUSR1, syscall.SIGWINCH)
	defer signal.Stop(wake)
	terminal, err := console.Open()
	if err != nil {
		return err
	}
	defer terminal.Close()
	h := &host{Setup: setup, console: terminal, events: make(chan func(), 256)}
	h.ctx, h.quit = context.WithCancelCause(ctx)
	defer h.close()
	h.openSession()
	for h.ctx.Err() == nil {
		h.startQueued()
		if len(h.events) == 0 {
			h.publish()
		}
		select {
		case event := <-h.events:
			event()
		case data, ok := <-terminal.Typed:
			if !ok {
				return nil
			}
			terminal.Feed(data, h.handleKey)
		case <-wake:
			h.handleOrders()
		case <-h.retry:
		case <-h.ctx.Done():
		}
	}
	if cause := context.Cause(h.ctx); ctx.Err() == nil && !errors.Is(cause, errQuit) {
		return cause
	}
	return nil
}

func (h *host) close() {
	h.quit(errQuit)
	if h.session != nil {
		h.session.Close()
	}
}

// post has Run's goroutine call a function.
func (h *host) post(event func()) {
	select {
	case h.events <- event:
	case <-h.ctx.Done():
	}
}

// openSession replaces the session in the background. The new one resumes the conversation if the agent can.
func (h *host) openSession() {
	old := h.session
	script := h.currentScript()
	settings := h.Settings
	h.session = nil
	h.briefed = false
	go func() {
		if old != nil {
			old.Close()
		}
		opened, err := connector.Open(h.ctx, script, settings, client{h})
		h.post(func() {
			h.session = opened
			h.waitingFor = ""
			if err != nil {
				h.report(Entry{Failure: err.Error()})
				h.quit(err)
				return
			}
			h.setConversation(opened.Conversation())
		})
	}()
}

func (h *host) setConversation(conversation string) {
	if conversation != "" {
		h.Settings.Resume = conversation
	}
}

// client is the session.Client of a host. It passes updates and requests to Run's goroutine.
type client struct{ *host }

func (c client) Show(update session.Update) { c.post(func() { c.showUpdate(update) }) }

func (c client) Permit(ctx context.Context, request session.PermissionRequest) bool {
	answer := make(chan bool, 1)
	c.post(func() { c.addQuestion(request, answer) })
	select {
	case approved := <-answer:
		return approved
	case <-ctx.Done():
		c.post(func() { c.withdrawQuestion(answer) })
		return false
	}
}
