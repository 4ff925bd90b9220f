package codex

import (
	"errors"
	"strings"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
	"crux/plugins/screen"
)

// A paste of nothing but the path to an image is replaced by the image.
var imagePath = kit.Pattern(`(?i)^\s*.*\.(?:png|jpe?g|gif|webp)['"]?\s*$`)

// FormatMessage puts a line that names the sender before the text, which also
// keeps a leading / or ! from being run. A pasted @path attaches nothing.
func (Plugin) FormatMessage(msg types.Message) string {
	if msg.Raw {
		return msg.Text
	}
	text := msg.Text
	if msg.From != types.User && imagePath().MatchString(text) {
		text += "\n[crux] End of message."
	}
	// Without the last space, $word or @word would open a menu that takes the Enter.
	return plugins.SenderLine(msg, "") + "\n" + text + " "
}

// afterReply matches what Codex adds under a reply.
var afterReply = screen.NewPattern(`^  (?:Worked for [<\d]|└ Tip:)`)

// ParseOutput returns the last reply on the screen, as it is wrapped there.
func (Plugin) ParseOutput(paneContent string) (types.AgentOutput, error) {
	s := screen.Normalize(types.ParseScreen(paneContent))
	lines := s.Lines
	if b, found := findInput(s); found {
		if b.isScrolled() {
			return types.AgentOutput{}, errors.New("the pane is scrolled away from Codex's reply")
		}
		lines = b.Above
	}
	last := lastEntry(lines)
	// Over a reply whose start is out of view, the top row repeats the prompt.
	if last.mark == markPrompt && last.isDone() && len(last.lines) == len(screen.TrimEnd(lines)) {
		last = entry{lines: last.lines[1:]}
	}
	if last.mark != markReply && (last.mark != "" || !last.isDone()) {
		return types.AgentOutput{}, errors.New("no reply on Codex's screen")
	}
	var rows []string
	for _, line := range last.body() {
		row := strings.TrimPrefix(line.Text, "  ")
		if screen.IsAtMargin(line) {
			row = strings.TrimPrefix(row, markReply+" ")
		}
		rows = append(rows, strings.TrimRight(row, " "))
	}
	return types.AgentOutput{Text: strings.Trim(strings.Join(rows, "\n"), "\n"), Cut: last.mark == ""}, nil
}
