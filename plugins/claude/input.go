package claude

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// markWidth is the width of the prompt mark and the space after it.
const markWidth = 2

// inputBox is the input, with what is around it:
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
type inputBox struct {
	screen.Input
	conversation []types.Line
	// width is the conversation's width in cells.
	width int
	// selectedAgent is the row of the list of agents that has the keyboard focus, if one has.
	selectedAgent string
}

var (
	// The input's mark is followed by a no-break space. The same mark before a past prompt or a
	// menu's selection is followed by a plain space.
	promptGlyph = screen.NewPattern(`^([❯!])(?:\x{a0}| *$)`)
	// suggestion matches what an empty input shows, for screens without colours.
	suggestion = screen.NewPattern(`^(?:Try "|Resend your message|Send a message to try again|Once fixed, (?:re)?send|` +
		`Press up to edit queued)`)
	emptyHint = screen.NewPattern(`\? for shortcuts`)
	// A row of the list of agents has a full circle if its agent is the one in view.
	selectedAgentRow = screen.NewPattern(`^❯ +[●⏺◯] `)
)

// findInput finds the input box in the result of screen.Normalize.
func findInput(s types.Screen) (inputBox, bool) {
	var b inputBox
	lines := s.Lines
	last := screen.LastIndex(lines, screen.IsAtMargin)
	if last >= 0 && selectedAgentRow.MatchLine(lines[last]) {
		b.selectedAgent = lines[last].Text
		lines = lines[:last]
	}
	input, found := screen.FindInput(lines, promptGlyph)
	if !found || input.Edges == nil {
		return inputBox{}, false
	}
	b.Input = input
	b.conversation = input.Above[:max(len(input.Above)-1, 0)]
	b.width = screen.Cells(strings.TrimSpace(input.Edges[1].Text))
	if s.Width > 0 {
		b.width = min(b.width, s.Width)
	}
	return b, true
}

// isShellMode reports whether Enter would run the input as a shell command.
func (b inputBox) isShellMode() bool { return b.Mark == markShell }

// isGreyed reports whether the prompt mark is grey, as it is while a turn runs. That is the only
// sign of a turn when a reply streams and there is a draft.
func (b inputBox) isGreyed() bool {
	style := screen.StyleAt(b.Lines[0], 0)
	return b.Mark == markPrompt && (style.Foreground != "" || style.Dim)
}

// findHint returns the footer's line that matches, if one does.
func (b inputBox) findHint(pattern screen.Pattern) (string, bool) {
	rows := screen.Texts(b.Below...)
	if i := slices.IndexFunc(rows, pattern.Match); i >= 0 {
		return rows[i], true
	}
	return "", false
}

// draft returns the unsent text, which may be white space alone.
func (b inputBox) draft(cursor *types.Cursor) (string, bool) {
	typed := b.Typed(markWidth)
	text := types.Screen{Lines: typed}.Text()
	moved := b.IsCursorMoved(cursor, markWidth)
	if text != "" && !moved && b.isSuggestion(typed) {
		text = ""
		typed = nil
	}
	if b.isShellMode() {
		return markShell + text, true
	}
	return text, text != "" || moved || len(typed) > 1
}

// isSuggestion reports whether the text is only a suggestion.
func (b inputBox) isSuggestion(typed []types.Line) bool {
	if screen.HasColor(b.Edges) {
		return screen.IsPlaceholder(typed)
	}
	_, empty := b.findHint(emptyHint)
	return empty || suggestion.Match(screen.Join(typed))
}
