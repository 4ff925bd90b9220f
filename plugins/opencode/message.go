package opencode

import (
	"errors"
	"strings"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/screen"
)

// FormatMessage puts a line that names the sender before the text, which also
// keeps a leading / or ! from being run. A pasted @path attaches nothing.
func (Plugin) FormatMessage(msg types.Message) string {
	if msg.Raw {
		return msg.Text
	}
	// Without the last space, Enter after @word would pick a completion.
	return plugins.SenderLine(msg, "") + "\n" + msg.Text + " "
}

// ParseOutput returns the last reply on the screen, as it is wrapped there.
func (Plugin) ParseOutput(paneContent string) (types.AgentOutput, error) {
	lines := screen.WithoutPanel(types.ParseScreen(paneContent)).Lines
	if l, found := findLayout(lines); found {
		if _, isInput := l.status(); isInput {
			lines = l.conversation
		}
	}
	lines, closing := screen.LastParagraph(lines)
	if !isClosingLine(closing) {
		return types.AgentOutput{}, errors.New("no reply on OpenCode's screen")
	}
	start := screen.LastIndex(lines, hasBar) + 1
	var rows []string
	for _, line := range lines[start:] {
		rows = append(rows, strings.TrimRight(strings.TrimPrefix(line.Text, "     "), " "))
	}
	return types.AgentOutput{Text: strings.Trim(strings.Join(rows, "\n"), "\n"), Cut: start == 0}, nil
}
