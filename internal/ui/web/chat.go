package web

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

// chat is a conversation with a connector's agent, shown on one stream.
type chat struct {
	out *stream
	// turns holds the one turn that is about to run.
	turns chan func() line
	// ended is closed once the chat's processes are gone.
	ended chan struct{}

	// These are run's alone.
	script   catalog.Script
	settings session.Settings
	opened   *connector.Session

	mutex sync.Mutex
	// stopTurn is nil between turns.
	stopTurn context.CancelFunc
	requests map[string]chan bool
}

func newChat(out *stream, script catalog.Script, settings session.Settings) *chat {
	settings.Interactive = true
	return &chat{
		out: out, script: script, settings: settings,
		turns: make(chan func() line, 1), ended: make(chan struct{}), requests: map[string]chan bool{},
	}
}

func (c *chat) run() {
	defer c.closeSession()
	for {
		select {
		case <-c.out.ctx.Done():
			return
		case turn := <-c.turns:
			outcome := turn()
			c.endTurn() // first, since the outcome invites the next prompt
			c.out.send(outcome)
		}
	}
}

func (c *chat) closeSession() {
	if c.opened != nil {
		c.opened.Close()
		c.opened = nil
	}
}

func (c *chat) prompt(order chatOrder) error {
	if err := (&types.SendRequest{To: c.script.ShortName, Text: order.Text}).Check(); err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.stopTurn != nil {
		return errors.New("a turn is running; wait for its reply, or interrupt it")
	}
	ctx, stop := context.WithCancel(c.out.ctx)
	c.stopTurn = stop
	c.turns <- func() line {
		reply, err := c.turn(ctx, order.Text)
		switch {
		case err == nil:
			return line{"reply": line{"text": reply.Text, "session": reply.Conversation}}
		case ctx.Err() != nil:
			return line{"error": "interrupted", "interrupted": true}
		}
		return line{"error": err.Error(), "interrupted": false}
	}
	return nil
}

// turn opens a session when it needs one, and another if that has died.
func (c *chat) turn(ctx context.Context, text string) (reply session.Reply, err error) {
	if c.opened != nil && c.opened.Gone() {
		c.settings.Resume = c.opened.Conversation()
		c.closeSession()
	}
	if c.opened == nil {
		if c.opened, err = connector.Open(ctx, c.script, c.settings, c); err != nil {
			return reply, err
		}
	}
	return c.opened.Prompt(ctx, text)
}

func (c *chat) endTurn() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stopTurn()
	c.stopTurn = nil
	for _, answer := range c.requests {
		answer <- false
	}
	clear(c.requests)
}

func (c *chat) interrupt(chatOrder) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.stopTurn != nil {
		c.stopTurn()
	}
	return nil
}

func (c *chat) close(chatOrder) error {
	c.out.end()
	<-c.ended
	return nil
}

func (c *chat) answer(order chatOrder) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	answer := c.requests[order.Request]
	if answer == nil {
		return errors.New("the agent no longer waits for this answer")
	}
	delete(c.requests, order.Request)
	answer <- order.Allow
	return nil
}

// Show implements session.Client.
func (c *chat) Show(update session.Update) { c.out.send(line{"update": update}) }

// Permit implements session.Client.
func (c *chat) Permit(ctx context.Context, request session.Request) bool {
	id, answer := rand.Text(), make(chan bool, 1)
	c.mutex.Lock()
	c.requests[id] = answer
	c.mutex.Unlock()
	c.out.send(line{"request": line{"id": id, "summary": request.Summary}})
	select {
	case allowed := <-answer:
		return allowed
	case <-ctx.Done():
	case <-c.out.ctx.Done():
	}
	_ = c.answer(chatOrder{Request: id}) // takes it off the list
	return false
}
