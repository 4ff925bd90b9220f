package pane

import (
	"strings"

	"crux/pkg/types"
)

// promptCache spares each look the formatting of a long message.
type promptCache struct {
	of             *turn
	text, squeezed string
}

// prompt returns the text that the turn gives to the agent, or "" if its message has been closed.
func (c *core) prompt() string {
	if c.job == nil {
		return ""
	}
	if c.cache.of != c.Turn {
		c.cache = promptCache{of: c.Turn, text: plain(c.format(c.message()))}
	}
	return c.cache.text
}

func (c *core) squeezedPrompt() string {
	if c.prompt() == "" {
		return ""
	}
	if c.cache.squeezed == "" {
		c.cache.squeezed = squeeze(c.cache.text)
	}
	return c.cache.squeezed
}

// message returns the job's message, with what crux adds to it or says in its place.
func (c *core) message() types.Message {
	message := c.job.Message
	previous := c.job.Previous
	message.Text = plain(message.Text)
	message.Raw = c.raw()
	switch {
	case c.Turn.Denials > 0:
		message.ReplyTo = ""
		message.Text = "crux adds: your request was denied. Do not ask for it again: go on with this message without it if you can, and else say what you need."
	case c.Turn.Continue:
		message.Text = "crux adds: a rate limit or a network error stopped your work on this message. Continue where you stopped."
	case previous != "" && previous != c.agent.Name && c.traits.SenderLine && !c.Turn.ByLine:
		message.Text = "(" + previous + " began this and met a limit, so it may be partly done.)\n" + message.Text
	}
	return message
}

// senderLine returns the line that names the turn's sender, if it has one.
func (c *core) senderLine() string {
	if !c.traits.SenderLine || c.raw() {
		return ""
	}
	line, _, _ := strings.Cut(c.prompt(), "\n")
	return line
}

func (c *core) raw() bool {
	return c.job != nil && c.job.Message.Raw && !c.Turn.Continue && c.Turn.Denials == 0
}

// command reports a message that may be one of the agent's own commands, which start no turn.
func (c *core) command() bool { return c.raw() && strings.IndexAny(c.job.Message.Text, "/!") == 0 }

// plain keeps control bytes from the terminal, where they would be keys or could
// end a bracketed paste.
func plain(text string) string {
	return types.Printable(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
}

// requestLine puts a request on one line, and leaves nothing of it out.
func requestLine(text string) string { return strings.ReplaceAll(types.Visible(text), "\n", " ⏎ ") }

// squeeze drops white space, so that text compares equal however it is wrapped.
func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// tail keeps as much of the end of a text as identifies a place.
func tail(text string) string {
	const length = 200
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-length:], "")
}
