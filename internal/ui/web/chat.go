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
	// turns holds the turn that is about to run. A turn returns the line that reports its result.
	turns chan func() jsonObject
	// ended is closed once the chat's processes are gone.
	ended chan struct{}

	// Only the goroutine of run uses these.
	script   catalog.Script
	settings session.Settings
	session  *connector.Session

	mu sync.Mutex
	// stopTurn is nil between turns.
	stopTurn context.CancelFunc
	requests map[string]chan bool
}

func newChat(out *stream, script catalog.Script, settings session.Settings) *chat {
	settings.Interactive = true
	return &chat{
		out: out, script: script, settings: settings,
		turns: make(chan func() jsonObject, 1), ended: make(chan struct{}), requests: map[string]chan bool{},
	}
}

func (c *chat) run() {
	defer c.closeSession()
	for {
		select {
		case <-c.out.ctx.Done():
			return
		case turn := <-c.turns:
			result := turn()
			c.endTurn() // before the result is sent, since the page may answer that with the next prompt
			c.out.send(result)
		}
	}
}

func (c *chat) closeSession() {
	if c.session != nil {
		c.session.Close()
		c.session = nil
	}
}

func (c *chat) prompt(action chatAction) error {
	request := types.SendRequest{To: c.script.ShortName, Text: action.Text}
	if err := request.Check(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopTurn != nil {
		return errors.New("a turn is running; wait for its reply, or interrupt it")
	}
	ctx, stop := context.WithCancel(c.out.ctx)
	c.stopTurn = stop
	c.turns <- func() jsonObject {
		reply, err := c.turn(ctx, action.Text)
		switch {
		case err == nil:
			return jsonObject{"reply": jsonObject{"text": reply.Text, "session": reply.Conversation}}
		case ctx.Err() != nil:
			return jsonObject{"error": "interrupted", "interrupted": true}
		}
		return jsonObject{"error": err.Error(), "interrupted": false}
	}
	return nil
}

// turn runs one turn. It opens a session first if there is none, or if the last one has ended.
func (c *chat) turn(ctx context.Context, text string) (reply session.Reply, err error) {
	if c.session != nil && c.session.HasEnded() {
		c.settings.Resume = c.session.Conversation()
		c.closeSession()
	}
	if c.session == nil {
		if c.session, err = connector.Open(ctx, c.script, c.settings, c); err != nil {
			return reply, err
		}
	}
	return c.session.Prompt(ctx, text)
}

func (c *chat) endTurn() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopTurn()
	c.stopTurn = nil
	for _, answer := range c.requests {
		answer <- false
	}
	clear(c.requests)
}

func (c *chat) interrupt(chatAction) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopTurn != nil {
		c.stopTurn()
	}
	return nil
}

func (c *chat) close(chatAction) error {
	c.out.cancel()
	<-c.ended
	return nil
}

func (c *chat) answer(action chatAction) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.requests[action.Request]
	if answer == nil {
		return errors.New("the agent no longer waits for this answer")
	}
	delete(c.requests, action.Request)
	answer <- action.Allow
	return nil
}

// Show implements session.Client.
func (c *chat) Show(update session.Update) { c.out.send(jsonObject{"update": update}) }

// Permit implements session.Client.
func (c *chat) Permit(ctx context.Context, request session.PermissionRequest) bool {
	id := rand.Text()
	answer := make(chan bool, 1)
	c.mu.Lock()
	c.requests[id] = answer
	c.mu.Unlock()
	c.out.send(jsonObject{"request": jsonObject{"id": id, "summary": request.Summary}})
	select {
	case allowed := <-answer:
		return allowed
	case <-ctx.Done():
	case <-c.out.ctx.Done():
	}
	_ = c.answer(chatAction{Request: id}) // takes it off the list
	return false
}
