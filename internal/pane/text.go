package pane

import (
	"strings"

	"crux/pkg/types"
)

// prompts returns what the turn types: one prompt, or one for each line.
func (m *machine) prompts() []string {
	if m.typed != nil && m.typedFor == m.job {
		return m.typed
	}
	message := m.job.Message
	message.Text = plain(message.Text)
	if m.Turn.Denials > 0 {
		message.Raw, message.ReplyTo = false, ""
		message.Text = "crux adds: your request was denied. Do not ask for it again: go on with this message without it if you can, and else say what you need."
	} else if m.Turn.Continue {
		message.Raw = false
		message.Text = "crux adds: a rate limit or a network error stopped your work on this message. Continue where you stopped."
	} else if previous := m.job.Previous; previous != "" && previous != m.agent.Name && m.traits.SenderLine && !m.Turn.ByLine {
		message.Text = "(" + previous + " began this and met a limit, so it may be partly done.)\n" + message.Text
	}
	text := plain(m.format(message))
	m.typed, m.typedFor = []string{text}, m.job
	if m.Turn.ByLine {
		m.typed = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	return m.typed
}

// pieces splits one prompt into what is pasted.
func (m *machine) pieces(prompt string) []string {
	if sender, rest, ok := strings.Cut(prompt, "\n"); ok && m.senderLine() != "" && rest != "" && !m.traits.OnePaste {
		return []string{sender + "\n", rest}
	}
	if prompt == "" {
		return nil
	}
	if m.Turn.ByLine && m.in.terminal.LineLimit == 0 {
		// A line editor takes a tab outside a bracketed paste for completion.
		prompt = strings.ReplaceAll(prompt, "\t", "    ")
	}
	return []string{prompt}
}

// senderLine returns the line that names the turn's sender, if it has one.
func (m *machine) senderLine() string {
	if !m.traits.SenderLine || m.job == nil || m.raw() {
		return ""
	}
	line, _, _ := strings.Cut(m.prompts()[0], "\n")
	return line
}

func (m *machine) raw() bool {
	return m.job != nil && m.job.Message.Raw && !m.Turn.Continue && m.Turn.Denials == 0
}

// command reports a message that may be one of the agent's own commands, which start no turn.
func (m *machine) command() bool { return m.raw() && strings.IndexAny(m.job.Message.Text, "/!") == 0 }

// plain keeps control bytes from the terminal, where they would be keys or could
// end a bracketed paste.
func plain(text string) string {
	return types.Printable(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"))
}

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
