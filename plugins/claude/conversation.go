package claude

import (
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// The marks that start an entry. A spinner passes through several, and stops on markStatus.
const (
	markPrompt = "❯"
	markShell  = "!"
	markReply  = "●"
	markResult = "⎿"
	markStatus = "✻"
	markNotice = "∷"
)

// entry is one item of the conversation: a marked line and those that follow it.
// The rest of an entry that starts above the screen has no mark.
type entry struct {
	mark  string
	lines []types.Line
	// start is the byte offset of the text in the first line.
	start int
}

var entryMark = screen.NewPattern(`^(?:([^\s\pL\pN])|  (⎿))(?:[ \x{a0}]+|$)`)

func parseEntries(lines []types.Line) []entry {
	var all []entry
	hasColor := screen.HasColor(lines)
	for _, line := range lines {
		groups := entryMark().FindStringSubmatch(line.Text)
		// A result's mark is outside the gutter, so a reply can quote it; but not in grey.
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
