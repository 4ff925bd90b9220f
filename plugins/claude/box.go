package claude

import (
	"slices"
	"strings"
	"unicode/utf8"

	"crux/plugins/internal/kit"

	"crux/pkg/types"
)

// box is the input box, with what is around it:
//
//	the conversation
//	          a row for notices
//	───────────────────────────
//	❯ input
//	───────────────────────────
//	  footer
type box struct {
	conversation, input, footer []types.Line
	row, width                  int
	styled                      bool
}

var (
	// The box's glyph is followed by a no-break space; that of a past prompt or
	// of a menu's selection by a plain one.
	promptGlyph = kit.Pattern(`^[❯!](?:\x{a0}| *$)`)
	// The top rule of a draft so tall that its glyph has scrolled out of the box.
	scrolledDraft = kit.Pattern(`^─+ ↑ \d`)
	// What the box suggests when empty, for screens without the style to tell by.
	suggestion = kit.Pattern(`^(?:Try ".*|Resend your message.*|Once fixed, resend.*|Press up to edit queued.*)$`)
	// The footer's own line, unlike a custom status line, starts with the mode.
	busyHint  = kit.Pattern(`^  (?:(?:-- \w+ -- )?[⏸⏵].*· )?esc (?:to interrupt|[a-z ]*…)`)
	emptyHint = kit.Pattern(`\? for shortcuts`)
)

func findBox(lines []types.Line) (box, bool) {
	bottom := kit.LastIndex(lines, func(line types.Line) bool { return !indented(line) })
	if bottom < 0 || !isRule(lines[bottom]) {
		return box{}, false
	}
	row := kit.LastIndex(lines[:bottom], func(line types.Line) bool { return !indented(line) })
	if row >= 0 && row+1 < bottom && scrolledDraft().MatchString(lines[row].Text) {
		row++
	} else if row < 1 || !promptGlyph().MatchString(lines[row].Text) || !isRule(lines[row-1]) {
		return box{}, false
	}
	return box{
		conversation: lines[:max(row-2, 0)],
		input:        lines[row:bottom],
		footer:       lines[bottom+1:],
		row:          row,
		width:        utf8.RuneCountInString(strings.TrimSpace(lines[bottom].Text)),
		styled:       kit.Styled(lines[bottom : bottom+1]),
	}, true
}

// shellMode reports that Enter would run the input as a command.
func (b box) shellMode() bool { return strings.HasPrefix(b.input[0].Text, "!") }

// greyed reports that the glyph is drawn as it is while a turn runs. It is the
// only sign of one when a reply streams and there is a draft.
func (b box) greyed() bool {
	style := kit.StyleAt(b.input[0], 0)
	return strings.HasPrefix(b.input[0].Text, markPrompt) && (style.Foreground != "" || style.Dim)
}

// hint returns the footer's line that matches, if one does.
func (b box) hint(matches func(string) bool) (string, bool) {
	rows := kit.Texts(b.footer...)
	if i := slices.IndexFunc(rows, matches); i >= 0 {
		return rows[i], true
	}
	return "", false
}

// gutterOf returns the byte offset of the text in a line of the input.
func gutterOf(line types.Line) int {
	return max(len(promptGlyph().FindString(line.Text)), min(len("  "), len(line.Text)))
}

// draft returns the unsent text, which may be white space alone.
func (b box) draft(cursor *types.Cursor) (string, bool) {
	rows := make([]string, len(b.input))
	for i, line := range b.input {
		rows[i] = strings.TrimRight(line.Text[gutterOf(line):], " ")
	}
	text := strings.Join(rows, "\n")
	moved := cursor != nil && cursor.Y >= b.row && cursor.Y < b.row+len(rows) && (cursor.X > 2 || cursor.Y > b.row)
	switch {
	case b.shellMode():
		if !moved && b.ghost(text) {
			text = ""
		}
		return "!" + text, true
	case text == "":
		return "", moved || len(rows) > 1
	case !moved && b.ghost(text):
		return "", false
	}
	return text, true
}

// ghost reports whether the text is only a suggestion: all dim, but for the
// letter under the cursor.
func (b box) ghost(text string) bool {
	if !b.styled {
		_, empty := b.hint(emptyHint().MatchString)
		return empty || suggestion().MatchString(strings.ReplaceAll(text, "\n", " "))
	}
	dim := false
	for _, line := range b.input {
		offset, gutter := 0, gutterOf(line)
		for _, span := range line.Spans {
			typed := strings.TrimSpace(span.Text[min(max(gutter-offset, 0), len(span.Text)):]) != ""
			underCursor := span.Reverse && offset == gutter
			if typed && !span.Dim && !underCursor {
				return false
			}
			dim = dim || (typed && span.Dim)
			offset += len(span.Text)
		}
	}
	return dim
}
