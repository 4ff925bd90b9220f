package rules

import (
	"strings"
	"unicode"

	"crux/pkg/types"
)

// textCache holds a turn's formatted message, so that a long one is not formatted at every step.
type textCache struct {
	turn           *turn
	text, stripped string
}

// messageText returns the text that the turn gives to the agent, or "" if its message has been closed.
func (a *Agent) messageText() string {
	if a.job == nil {
		return ""
	}
	if a.textCache.turn != a.Turn {
		a.textCache = textCache{turn: a.Turn, text: sanitize(a.settings.FormatMessage(a.message()))}
	}
	return a.textCache.text
}

// strippedText returns messageText without white space.
func (a *Agent) strippedText() string {
	if a.messageText() == "" {
		return ""
	}
	if a.textCache.stripped == "" {
		a.textCache.stripped = stripSpace(a.textCache.text)
	}
	return a.textCache.stripped
}

// message returns the job's message, with what crux adds to it or sends instead.
func (a *Agent) message() types.Message {
	message := a.job.Message
	previous := a.job.PreviousAgent
	message.Text = sanitize(message.Text)
	message.Raw = a.isRaw()
	switch {
	case a.Turn.DenialCount > 0:
		message.ReplyTo = ""
		message.Text = "crux adds: your request was denied. Do not ask for it again: " +
			"go on with this message without it if you can, and else say what you need."
	case a.Turn.ShouldContinue:
		message.Text = "crux adds: a rate limit or a network error stopped your work on this message. Continue where you stopped."
	case previous != "" && previous != a.settings.Config.Name && a.settings.Traits.SenderLine && !a.Turn.IsByLine:
		message.Text = "(" + previous + " began this and met a limit, so it may be partly done.)\n" + message.Text
	}
	return message
}

// senderLine returns the line that names the turn's sender, if it has one.
func (a *Agent) senderLine() string {
	if !a.settings.Traits.SenderLine || a.isRaw() {
		return ""
	}
	line, _, _ := strings.Cut(a.messageText(), "\n")
	return line
}

// isRaw reports whether the turn sends a message's text alone, with no sender line.
func (a *Agent) isRaw() bool {
	return a.job != nil && a.job.Message.Raw && !a.Turn.ShouldContinue && a.Turn.DenialCount == 0
}

// mayBeCommand reports whether the message may be one of the agent's own commands, which start no turn.
func (a *Agent) mayBeCommand() bool {
	return a.isRaw() && strings.IndexAny(a.job.Message.Text, "/!") == 0
}

// sanitize removes control characters, which the terminal would take for keys or for
// the end of a bracketed paste.
func sanitize(text string) string {
	return types.StripControls(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
}

// singleLine puts a text on one line, and leaves nothing out.
func singleLine(text string) string {
	return strings.ReplaceAll(types.EscapeHidden(text), "\n", " ⏎ ")
}

// stripSpace removes all white space, so that texts compare equal however they are wrapped.
func stripSpace(text string) string { return strings.Join(strings.Fields(text), "") }

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
}

// lastBytes returns enough of the end of a text to identify a place on the screen.
func lastBytes(text string) string {
	const length = 200
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-length:], "")
}
