package pane

import (
	"strings"

	"crux/pkg/types"
)

// textCache spares each look the formatting of a long message.
type textCache struct {
	turn           *turn
	text, stripped string
}

// messageText returns the text that the turn gives to the agent, or "" if its message has been closed.
func (c *core) messageText() string {
	if c.job == nil {
		return ""
	}
	if c.textCache.turn != c.Turn {
		c.textCache = textCache{turn: c.Turn, text: sanitize(c.formatMessage(c.message()))}
	}
	return c.textCache.text
}

func (c *core) strippedText() string {
	if c.messageText() == "" {
		return ""
	}
	if c.textCache.stripped == "" {
		c.textCache.stripped = stripSpace(c.textCache.text)
	}
	return c.textCache.stripped
}

// message returns the job's message, with what crux adds to it or says in its place.
func (c *core) message() types.Message {
	message := c.job.Message
	previous := c.job.Previous
	message.Text = sanitize(message.Text)
	message.Raw = c.isRaw()
	switch {
	case c.Turn.DenialCount > 0:
		message.ReplyTo = ""
		message.Text = "crux adds: your request was denied. Do not ask for it again: go on with this message without it if you can, and else say what you need."
	case c.Turn.ShouldContinue:
		message.Text = "crux adds: a rate limit or a network error stopped your work on this message. Continue where you stopped."
	case previous != "" && previous != c.config.Name && c.traits.SenderLine && !c.Turn.IsByLine:
		message.Text = "(" + previous + " began this and met a limit, so it may be partly done.)\n" + message.Text
	}
	return message
}

// senderLine returns the line that names the turn's sender, if it has one.
func (c *core) senderLine() string {
	if !c.traits.SenderLine || c.isRaw() {
		return ""
	}
	line, _, _ := strings.Cut(c.messageText(), "\n")
	return line
}

func (c *core) isRaw() bool {
	return c.job != nil && c.job.Message.Raw && !c.Turn.ShouldContinue && c.Turn.DenialCount == 0
}

// mayBeCommand reports a message that may be one of the agent's own commands, which start no turn.
func (c *core) mayBeCommand() bool {
	return c.isRaw() && strings.IndexAny(c.job.Message.Text, "/!") == 0
}

// sanitize keeps control bytes from the terminal, where they would be keys or could
// end a bracketed paste.
func sanitize(text string) string {
	return types.Printable(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
}

// singleLine puts a request on one line, and leaves nothing of it out.
func singleLine(text string) string { return strings.ReplaceAll(types.Visible(text), "\n", " ⏎ ") }

// stripSpace drops white space, so that text compares equal however it is wrapped.
func stripSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// lastBytes keeps as much of the end of a text as identifies a place.
func lastBytes(text string) string {
	const length = 200
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-length:], "")
}
