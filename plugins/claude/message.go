package claude

import (
	"errors"
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins"
	"crux/plugins/internal/kit"
	"crux/plugins/screen"
)

// mention matches an @ that could start a word. Claude Code drops invisible characters before it
// looks for one, so everything but visible ASCII counts as a space. The match includes any
// backslashes before the @, which keeps the escaping reversible.
var mention = kit.Pattern(`(^|[^!-~])(\\*@\S)`)

// A paste of nothing but paths to images is replaced by the images.
var imagePaths = kit.Pattern(`(?is)^\s*['"]?[/~.].*\.(?:png|jpe?g|gif|webp)['"]?\s*$`)

// FormatMessage puts a line that names the sender before the text, which also
// keeps a leading / or ! from being run.
func (Plugin) FormatMessage(msg types.Message) string {
	if msg.Raw {
		return msg.Text
	}
	text := msg.Text
	note := ""
	if msg.From != types.User {
		// Claude Code attaches the file that @path names, even from a folded paste.
		text = mention().ReplaceAllString(text, `$1\$2`)
		if text != msg.Text {
			note = " (crux added a backslash to each word that starts with an at sign; read it without)"
		}
		if imagePaths().MatchString(text) {
			text += "\n[crux] End of message."
		}
	}
	// Without the last space, Enter after a backslash would start a new line, and
	// after @word or :word pick a completion.
	return plugins.SenderLine(msg, note) + "\n" + text + " "
}

var banner = screen.NewPattern(`^\PL*Claude Code\PL*v\d`)

// ParseOutput returns the last reply on the screen, as it is wrapped there.
func (Plugin) ParseOutput(paneContent string) (types.AgentOutput, error) {
	s := screen.Normalize(types.ParseScreen(paneContent))
	lines := s.Lines
	if b, found := findInput(s); found {
		lines = b.conversation
	}
	if isScrolledUp(lines) {
		return types.AgentOutput{}, errors.New("the pane is scrolled away from Claude Code's reply")
	}
	all := parseEntries(lines)
	// What follows the done line is no part of the turn.
	end := len(all)
	for i, e := range slices.Backward(all) {
		if e.mark == markPrompt {
			break
		}
		if e.mark == markStatus && doneLine.Match(e.text(0)) {
			end = i
			break
		}
	}
	for _, e := range slices.Backward(all[:end]) {
		if e.mark == markPrompt {
			return types.AgentOutput{}, nil
		}
		// A banner over an empty conversation has no mark either. Its logo moves, and is mostly not indented.
		isCut := e.mark == "" && !banner().MatchString(screen.Join(e.lines)) &&
			!slices.ContainsFunc(e.lines, screen.IsAtMargin)
		// A reply that starts like an error is drawn as a notice, but has a done line.
		isReply := e.mark == markReply || e.mark == markNotice && end < len(all) && errorText.Match(e.text(0))
		text := e.body()
		if text != "" && (isCut || isReply) {
			return types.AgentOutput{Text: text, Cut: isCut}, nil
		}
	}
	return types.AgentOutput{}, errors.New("no reply on Claude Code's screen")
}

// body returns the whole entry, without its mark and indent.
func (e entry) body() string {
	rows := make([]string, len(e.lines))
	for i, line := range e.lines {
		row := strings.TrimPrefix(line.Text, "  ")
		if i == 0 && e.mark != "" {
			row = line.Text[e.start:]
		}
		rows[i] = strings.TrimRight(row, " ")
	}
	return strings.Trim(strings.Join(rows, "\n"), "\n")
}
