// Package host keeps a connector's session in a terminal: a team member's pane,
// or `crux chat`. It shows the conversation, takes a person's prompts and
// answers, and in a team a runner's orders too.
package host

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"crux/internal/connector"
	"crux/internal/connector/console"
	"crux/internal/connector/session"
)

// host is owned by the goroutine in Run. Slow work reports back through events.
type host struct {
	Setup
	console *console.Console
	events  chan func()
	ctx     context.Context
	quit    context.CancelCauseFunc

	// session is nil while one is being opened, and briefed once it has answered.
	session *connector.Session
	briefed bool
	// replaced says that a session has been found dead since the last turn.
	replaced bool
	// waitingFor says what the agent needs from a person outside this terminal.
	waitingFor string

	turn *turn
	// queued holds the prompts that a person sent while the agent was not free.
	queued    []string
	questions []question
	// turnCount and asked count the turns and the questions so far.
	turnCount, questionCount int

	spoolState
}

var errQuit = errors.New("the person has left")

// Run hosts a session on this process's terminal until ctx ends, a person
// outside a team leaves, or no session can be opened.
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

func (h *host) post(event func()) {
	select {
	case h.events <- event:
	case <-h.ctx.Done():
	}
}

// openSession replaces the session, and goes on with its conversation where the agent can.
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

// client passes what a session says to the host's goroutine.
type client struct{ *host }

func (c client) Show(update session.Update) { c.post(func() { c.showUpdate(update) }) }

func (c client) Permit(ctx context.Context, request session.Request) bool {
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
