package claude

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// gutter is the width of a mark and its space.
const gutter = 2

// box is the input, with what is around it:
//
//	the conversation
//	          a row for notices
//	───────────────────────────
//	❯ input
//	───────────────────────────
//	  footer
//
//	  ● main
//	  ◯ a subagent
type box struct {
	screen.Input
	conversation []types.Line
	// width is that of the conversation.
	width int
	// pointed is the row of the list of agents that has taken the keys, if one has.
	pointed string
}

var (
	// The box's glyph is followed by a no-break space; that of a past prompt or
	// of a menu's selection by a plain one.
	promptGlyph = screen.NewPattern(`^([❯!])(?:\x{a0}| *$)`)
	// What the box suggests when empty, for screens without the style to tell by.
	suggestion = screen.NewPattern(`^(?:Try "|Resend your message|Send a message to try again|Once fixed, (?:re)?send|Press up to edit queued)`)
	// The footer's own line, unlike a custom status line, starts with the mode.
	busyHint  = screen.NewPattern(`^  (?:(?:-- \w+ -- )?[⏸⏵].*· )?esc (?:to interrupt|[a-z ]*…)`)
	emptyHint = screen.NewPattern(`\? for shortcuts`)
	// A row of the list of agents has a full circle if its agent is the one in view.
	pointedAgent = screen.NewPattern(`^❯ +[●⏺◯] `)
)

// findBox takes a screen that has been made plain.
func findBox(s types.Screen) (box, bool) {
	var b box
	lines := s.Lines
	if last := screen.LastIndex(lines, screen.AtMargin); last >= 0 && pointedAgent.MatchLine(lines[last]) {
		b.pointed = lines[last].Text
		lines = lines[:last]
	}
	input, found := screen.FindInput(lines, promptGlyph)
	if !found || input.Edges == nil {
		return box{}, false
	}
	b.Input = input
	b.conversation = input.Above[:max(len(input.Above)-1, 0)]
	b.width = screen.Cells(strings.TrimSpace(input.Edges[1].Text))
	if s.Width > 0 {
		b.width = min(b.width, s.Width)
	}
	return b, true
}

// shellMode reports that Enter would run the input as a command.
func (b box) shellMode() bool { return b.Mark == markShell }

// greyed reports that the glyph is drawn as it is while a turn runs. It is the
// only sign of one when a reply streams and there is a draft.
func (b box) greyed() bool {
	style := screen.StyleAt(b.Lines[0], 0)
	return b.Mark == markPrompt && (style.Foreground != "" || style.Dim)
}

// hint returns the footer's line that matches, if one does.
func (b box) hint(pattern screen.Pattern) (string, bool) {
	rows := screen.Texts(b.Below...)
	if i := slices.IndexFunc(rows, pattern.Match); i >= 0 {
		return rows[i], true
	}
	return "", false
}

// draft returns the unsent text, which may be white space alone.
func (b box) draft(cursor *types.Cursor) (string, bool) {
	typed := b.Typed(gutter)
	text := types.Screen{Lines: typed}.Text()
	moved := b.Moved(cursor, gutter)
	if text != "" && !moved && b.ghost(typed) {
		text = ""
		typed = nil
	}
	if b.shellMode() {
		return markShell + text, true
	}
	return text, text != "" || moved || len(typed) > 1
}

// ghost reports whether the text is only a suggestion.
func (b box) ghost(typed []types.Line) bool {
	if screen.Styled(b.Edges) {
		return screen.Ghost(typed)
	}
	_, empty := b.hint(emptyHint)
	return empty || suggestion.Match(screen.Flow(typed))
}
