package codex

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

var (
	// promptMark starts the input. It also starts a sent message and a selected choice.
	promptMark  = screen.NewPattern(`^([›»!])(?: |$)`)
	placeholder = screen.NewPattern(`^Ask (?:Codex to do anything|a follow-up question)$`)
	// inputHint matches the footers that name Enter or Esc although the input is active.
	inputHint = screen.NewPattern(`esc again to edit|enter/esc latest|\? / esc close|enter insert|· esc to interrupt`)
	loading   = screen.NewPattern(`(?m)^ +>_ OpenAI Codex.*\n +loading *$`)
)

// markWidth is the width of the prompt mark and the space after it.
const markWidth = 2

// moreAbove ends the first row of a draft whose start has scrolled away.
const moreAbove = "  ↑"

// inputBox is the input, with the conversation above it and the footer below. It has
// edges only in some versions, and only with colours.
type inputBox struct {
	screen.Input
	// isStyled means that the screen has bold or dim text. Unlike colours, those remain with
	// NO_COLOR.
	isStyled bool
}

// findInput finds the input box in the result of screen.Normalize.
func findInput(s types.Screen) (inputBox, bool) {
	input, found := screen.FindInput(s.Lines, promptMark)
	if !found {
		return inputBox{}, false
	}
	isStyled := screen.HasStyle(s.Lines, func(style types.Style) bool { return style.Bold || style.Dim })
	b := inputBox{Input: input, isStyled: isStyled}
	// Under tmux 3.6, a selected choice has the style of the input's mark.
	menu, ok := screen.LastMenu(b.Lines)
	if ok && menu.Row() == 0 && !b.HasCursor(s.Cursor) {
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
	case b.isShellMode():
		return b.Mark + text, true
	case b.isStyled && screen.IsPlaceholder(typed[:1]), !b.isStyled && placeholder.Match(text) && !b.IsCursorMoved(cursor, markWidth):
		return "", false
	}
	return text, true
}

// isShellMode reports whether Enter would run the input as a shell command.
func (b inputBox) isShellMode() bool { return b.Mark == "!" }

// hint returns the last row of the footer.
func (b inputBox) hint() string {
	if len(b.Below) == 0 {
		return ""
	}
	return strings.TrimSpace(b.Below[len(b.Below)-1].Text)
}

// isEarly reports whether this is the box that Codex draws before it has started, even before a
// trust dialog. That box lacks the footer's row with the model.
func (b inputBox) isEarly() bool {
	switch {
	case len(b.Below) == 0 && !strings.HasSuffix(strings.TrimSpace(b.Lines[0].Text), moreAbove):
		return true // there is no footer, and no tall draft has pushed it out
	case len(b.Below) == 1 && screen.HasPrefix(b.hint(), "? for shortcuts"):
		return true
	}
	return !slices.ContainsFunc(b.Above, screen.IsAtMargin) && loading.Match(strings.Join(screen.Texts(b.Above...), "\n"))
}

// isScrolled reports whether the conversation is scrolled up.
func (b inputBox) isScrolled() bool { return screen.Contains(b.hint(), "enter/esc latest") }

// hidesEnd reports whether the conversation's end is scrolled away, or covered by the menu of
// slash commands.
func (b inputBox) hidesEnd() bool {
	return b.isScrolled() || strings.HasPrefix(b.Lines[0].Text, b.Mark+" /")
}
