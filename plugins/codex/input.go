package codex

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	// promptMark opens the input, and also a sent message and a selected choice.
	promptMark  = screen.NewPattern(`^([›»!])(?: |$)`)
	placeholder = screen.NewPattern(`^Ask (?:Codex to do anything|a follow-up question)$`)
)

// markWidth is the width of a mark and its space.
const markWidth = 2

// moreAbove ends the first row of a draft whose start is out of sight.
const moreAbove = "  ↑"

// inputBox is the input, with the conversation above it and the footer below. It has
// edges only in some versions, and only with colours.
type inputBox struct {
	screen.Input
	// isStyled looks for weight and not for colour, which NO_COLOR takes away.
	isStyled bool
}

// findInput takes a screen that has been made plain.
func findInput(s types.Screen) (inputBox, bool) {
	input, found := screen.FindInput(s.Lines, promptMark)
	if !found {
		return inputBox{}, false
	}
	b := inputBox{input, screen.HasStyle(s.Lines, func(style types.Style) bool { return style.Bold || style.Dim })}
	// Under tmux 3.6, a selected choice has the style of the input's mark.
	if menu, ok := screen.LastMenu(b.Lines); ok && menu.Row() == 0 && !b.HasCursor(s.Cursor) {
		return inputBox{}, false
	}
	if b.isStyled && b.Mark != "" {
		// A sent message's mark is dim, and a choice's is reversed.
		style := screen.StyleAt(b.Lines[0], 0)
		return b, !style.Dim && !style.Reverse && (style.Bold || b.Edges != nil)
	}
	return b, b.Edges != nil || !hasKeyHints(screen.TrimEnd(s.Lines)) || inputHint.Match(b.hint())
}

// draft returns the unsent text. An empty input shows a dim placeholder, so one
// that shows nothing holds spaces.
func (b inputBox) draft(cursor *types.Cursor) (string, bool) {
	typed := b.Typed(markWidth)
	rows := make([]string, len(typed))
	for i, line := range typed {
		rows[i] = strings.TrimSpace(line.Text)
	}
	rows[0] = strings.TrimSpace(strings.TrimSuffix(rows[0], moreAbove))
	text := strings.TrimSpace(strings.Join(rows, "\n"))
	switch {
	case b.Mark == "!":
		return b.Mark + text, true
	case b.isStyled && screen.IsPlaceholder(typed[:1]), !b.isStyled && placeholder.Match(text) && !b.IsCursorMoved(cursor, markWidth):
		return "", false
	}
	return text, true
}

// hint is the last row of the footer.
func (b inputBox) hint() string {
	if len(b.Below) == 0 {
		return ""
	}
	return strings.TrimSpace(b.Below[len(b.Below)-1].Text)
}

// isEarly reports the box that is drawn before start-up is over, and even before a
// trust dialog. It lacks the footer's row with the model. A tall draft pushes that out too.
func (b inputBox) isEarly() bool {
	return len(b.Below) == 0 && !strings.HasSuffix(strings.TrimSpace(b.Lines[0].Text), moreAbove) || len(b.Below) == 1 && screen.HasPrefix(b.hint(), "? for shortcuts") ||
		!slices.ContainsFunc(b.Above, screen.IsAtMargin) && loading.Match(strings.Join(screen.Texts(b.Above...), "\n"))
}

// isScrolled reports that the conversation's end is out of view.
func (b inputBox) isScrolled() bool { return screen.Contains(b.hint(), "enter/esc latest") }

// hidesEnd adds the menu of commands, which is drawn over the conversation's end.
func (b inputBox) hidesEnd() bool {
	return b.isScrolled() || strings.HasPrefix(b.Lines[0].Text, b.Mark+" /")
}
