package acpserver

import (
	"cmp"
	"context"

	"crux/internal/connector"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
)

// Connector gives each of the editor's sessions an agent of its own.
func Connector(script catalog.Script, settings session.Settings) Target {
	return func(ctx context.Context, dir string, editor session.Client) (Conversation, error) {
		c := &connectorConversation{script: script, settings: settings, editor: editor}
		c.settings.Dir = cmp.Or(dir, settings.Dir)
		c.settings.Interactive = true
		if err := checkFolder(c.settings.Dir); err != nil {
			return nil, err
		}
		return c, c.open(ctx)
	}
}

type connectorConversation struct {
	script   catalog.Script
	settings session.Settings
	editor   session.Client
	session  *connector.Session
}

func (c *connectorConversation) open(ctx context.Context) (err error) {
	c.session, err = connector.Open(ctx, c.script, c.settings, c.editor)
	return err
}

// Prompt runs a turn. If the agent has ended, it first restarts it with the same conversation.
func (c *connectorConversation) Prompt(ctx context.Context, text string) (session.Reply, error) {
	if c.session == nil || c.session.HasEnded() {
		c.Close()
		if err := c.open(ctx); err != nil {
			return session.Reply{}, err
		}
	}
	reply, err := c.session.Prompt(ctx, text)
	c.settings.Resume = cmp.Or(reply.Conversation, c.settings.Resume)
	return reply, err
}

func (c *connectorConversation) Close() {
	if c.session != nil {
		c.session.Close()
		c.session = nil
	}
}
