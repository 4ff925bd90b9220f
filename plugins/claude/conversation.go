package claude

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// The marks that start an entry. A spinner cycles through several characters, and stops on
// markStatus.
const (
	markPrompt = "❯"
	markShell  = "!"
	markReply  = "●"
	markResult = "⎿"
	markStatus = "✻"
	markNotice = "∷"
)

// entry is one item of the conversation: a line with a mark, and the lines that follow it. An
// entry that starts above the screen has no mark.
type entry struct {
	mark  string
	lines []types.Line
	// start is the byte offset of the text in the first line.
	start int
}

// scrolledUp matches the hint that shows over a conversation which is scrolled up.
var scrolledUp = screen.NewPattern(`(?:Jump to bottom|new messages?)\b.*↓`)

// isScrolledUp reports whether the conversation's end is out of view.
func isScrolledUp(conversation []types.Line) bool {
	return scrolledUp.Match(screen.Join(conversation[max(len(conversation)-2, 0):]))
}

var entryMark = screen.NewPattern(`^(?:([^\s\pL\pN])|  (⎿))(?:[ \x{a0}]+|$)`)

func parseEntries(lines []types.Line) []entry {
	var all []entry
	hasColor := screen.HasColor(lines)
	for _, line := range lines {
		groups := entryMark().FindStringSubmatch(line.Text)
		// A result's mark is indented, so a reply can contain the same text. Only the real mark is grey.
		quoted := groups != nil && groups[2] != "" && hasColor && screen.StyleAt(line, len("  ")) == types.Style{}
		if groups != nil && !quoted {
			// The bullet is another glyph on macOS.
			mark := strings.Replace(groups[1]+groups[2], "⏺", markReply, 1)
			all = append(all, entry{mark: mark, start: len(groups[0])})
		} else if len(all) == 0 {
			all = append(all, entry{})
		}
		last := &all[len(all)-1]
		last.lines = append(last.lines, line)
	}
	return all
}

// paragraph returns the entry's lines down to the first blank one.
func (e entry) paragraph() []types.Line { return screen.FirstParagraph(e.lines) }

// text returns the first paragraph as one line, for a pane of the given width.
func (e entry) text(width int) string {
	rows := screen.Texts(e.paragraph()...)
	if len(rows) == 0 {
		return ""
	}
	rows[0] = e.lines[0].Text[e.start:]
	for i, row := range rows {
		rows[i] = strings.TrimSpace(row)
	}
	return strings.TrimSpace(screen.Unwrap(rows, width-screen.Cells(e.lines[0].Text[:e.start])))
}

// colors returns the colour of the mark, and of the text if that has only one.
func (e entry) colors() (mark, text types.Color) {
	first := e.lines[0]
	mark = screen.StyleAt(first, max(strings.Index(first.Text, e.mark), 0)).Foreground
	text = screen.StyleAt(first, e.start).Foreground
	if screen.StyleAt(first, len(strings.TrimRight(first.Text, " "))-1).Foreground != text {
		text = ""
	}
	return mark, text
}

// lastTurn returns how the last turn in the conversation ended, and the entry that shows it.
func lastTurn(conversation []types.Line, width int) (types.Ending, entry) {
	if isScrolledUp(conversation) {
		return "", entry{} // what shows is an older turn
	}
	all := parseEntries(conversation)
	hasColor := screen.HasColor(conversation)
	for i, last := range slices.Backward(all) {
		var before entry
		if i > 0 {
			before = all[i-1]
		}
		text := last.text(width)
		switch {
		case last.mark == markPrompt || last.mark == markShell:
			return "", entry{}
		case last.mark == markStatus && doneLine.Match(text):
			return types.EndAnswered, last
		case last.mark == markResult && (interruptText.Match(text) || interruptText.Match(before.text(width))):
			return types.EndInterrupted, last
		case last.mark == markNotice && interruptText.Match(text):
			return types.EndInterrupted, last
		case (last.mark == markReply || last.mark == markNotice) && noticeText.Match(text):
			continue
		case isError(last, before, text, hasColor):
			return classifyError(text), last
		case last.mark == markReply && i == len(all)-1 && before.mark != markStatus:
			return types.EndAnswered, last // the done line can be switched off
		}
	}
	return "", entry{}
}

// isError tells Claude Code's report of an error from a reply in the same words:
// a reply is drawn in the default colour, and a tool's result in grey.
func isError(e, before entry, text string, hasColor bool) bool {
	if e.mark != markReply && e.mark != markResult && e.mark != markNotice {
		return false
	}
	known := errorText.Match(text) || limitText.Match(text)
	// No reply has a notice's mark, and every notice has a colour.
	if !hasColor || e.mark == markNotice {
		return known
	}
	mark, color := e.colors()
	// An error has its mark's colour if that is a reply's mark, and another colour if it is a result's.
	hasErrorColor := color != "" && (color == mark) == (e.mark == markReply)
	// An error with an unknown text must directly follow a prompt, as slash commands colour their
	// output too.
	return hasErrorColor && (known || (before.mark == markPrompt && !strings.HasPrefix(before.text(0), "/")))
}
