package gemini

import (
	"errors"
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
	"crux/plugins/screen"
)

// Gemini CLI takes an @ anywhere, even inside a word, for the start of a path.
var mention = kit.Pattern(`@\S+`)

// FormatMessage puts a line that names the sender before the text, which also
// keeps a leading / or ! from being run.
func (Plugin) FormatMessage(msg types.Message) string {
	if msg.Raw {
		return msg.Text
	}
	text := msg.Text
	note := ""
	if msg.From != types.User {
		text = mention().ReplaceAllStringFunc(text, strings.NewReplacer("@", `\@`).Replace)
		if text != msg.Text {
			note = " (crux put a backslash before each at sign that starts or joins words; read it without)"
		}
	}
	// Without the last space, Enter after a backslash would start a new line, and
	// after @word pick a completion.
	return plugins.SenderLine(msg, note) + "\n" + text + " "
}

// ParseOutput returns the last reply on the screen, as it is wrapped there.
func (Plugin) ParseOutput(paneContent string) (types.AgentOutput, error) {
	s := normalize(types.ParseScreen(paneContent))
	lines := s.Lines
	if b, found := findInput(s); found {
		lines = b.conversation
	}
	all := parseEntries(lines)
	for i, e := range slices.Backward(all) {
		cut := i == 0 && e.mark == "" && !screen.IsAtMargin(e.lines[0])
		switch {
		case e.mark == markPrompt:
			return types.AgentOutput{}, nil
		case e.mark == markReply || cut:
			rows := make([]string, len(e.lines))
			for i, line := range e.lines {
				rows[i] = strings.TrimRight(strings.TrimPrefix(strings.TrimPrefix(line.Text, "  "), markReply+" "), " ")
			}
			return types.AgentOutput{Text: strings.Trim(strings.Join(rows, "\n"), "\n"), Cut: cut}, nil
		}
	}
	return types.AgentOutput{}, errors.New("no reply on Gemini CLI's screen")
}
