package connector

import (
	"context"

	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/pkg/types"
)

// Conversation runs turns outside any team, for `crux ask` and `crux chat`. It opens a session at the
// first prompt, and resumes in a new one if that session dies.
type Conversation struct {
	Script   catalog.Script
	Settings session.Settings
	Client   session.Client
	current  *Session
}

// Prompt runs one turn.
func (c *Conversation) Prompt(ctx context.Context, text string) (session.Reply, error) {
	if c.current != nil && c.current.HasEnded() {
		c.Settings.Resume = c.current.Conversation()
		c.Close()
	}
	if c.current == nil {
		opened, err := Open(ctx, c.Script, c.Settings, c.Client)
		if err != nil {
			return session.Reply{}, err
		}
		c.current = opened
	}
	return c.current.Prompt(ctx, text)
}

// Close closes the session, if one is open.
func (c *Conversation) Close() {
	if c.current != nil {
		c.current.Close()
		c.current = nil
	}
}

// SetArgs puts the words that follow -- on a command line into a session's settings. They are the
// agent's arguments, except that the connector acp has no program of its own and takes them as its command.
func SetArgs(settings *session.Settings, script catalog.Script, args []string) error {
	switch {
	case script.ShortName != "acp":
		settings.Args = args
	case len(args) == 0:
		return types.Invalidf("the connector acp needs the agent's command after --, such as: -- gemini --acp")
	default:
		settings.Command = args
	}
	return nil
}
