package gemini

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// Replies are indented by two columns, so none can imitate what starts before that.
var (
	promptRow   = screen.NewPattern(`^ ([>*!]|\(r:\))(?: |$)`)
	ruleRow     = screen.NewPattern(`^─{8,}\s*$`)
	placeholder = screen.NewPattern(`^ {2,3}(?:Type your (?:message|shell command)|Press '(?:Esc|i)' for)`)
	// What only the conversation holds: below it there can be no live input.
	laterEntry = screen.NewPattern(`^(?:[✦✕ℹ]| ?[╭│╰])`)
)

// modeRows is how far above the prompt its rule can be, in a narrow pane.
const modeRows = 8

// box is the input with what surrounds it.
type box struct {
	// conversation is everything above the status row.
	conversation []types.Line
	// status holds the row with the spinner, and mode those between rule and input.
	status, mode []types.Line
	input        []types.Line
	mark         string
	row          int
	// roomy says that the pane is not full, so nothing has scrolled away.
	roomy bool
}

// findBox tells the input from a past prompt, which is drawn alike, by the rule
// above it, or in the minimal interface by its caret.
func findBox(s types.Screen) (box, bool) {
	lines := s.Lines
	row := screen.LastIndex(lines, promptRow.MatchLine)
	if row < 0 || slices.ContainsFunc(lines[row:], laterEntry.MatchLine) {
		return box{}, false
	}
	end := row + 1
	for end < len(lines) && (screen.Blank(lines[end]) || strings.HasPrefix(lines[end].Text, "   ")) {
		end++
	}
	b := box{row: row, input: lines[row:end], mark: promptRow().FindStringSubmatch(lines[row].Text)[1]}
	b.roomy = len(screen.Texts(lines[max(len(lines)-3, 0):]...)) == 0

	// Without colours a second rule lies right above the input.
	top := max(row-1, 0)
	if rule := screen.LastIndex(lines[:top], ruleRow.MatchLine); rule >= 0 && row-rule <= modeRows {
		if !slices.ContainsFunc(lines[rule:row], laterEntry.MatchLine) && !slices.ContainsFunc(lines[rule:row], promptRow.MatchLine) {
			b.mode, top = lines[rule+1:row], rule
		}
	}
	if b.mode == nil && !b.hasCaret(s.Cursor) {
		return box{}, false
	}
	status := max(top-1, 0)
	if status > 0 && spinner.Match(lines[status-1].Text) {
		status-- // a long status pushes the hint into a row of its own
	}
	b.conversation, b.status = lines[:status], lines[status:top]
	return b, true
}

func (b box) hasCaret(cursor *types.Cursor) bool {
	if cursor != nil {
		return cursor.X > 2 && cursor.Y >= b.row && cursor.Y < b.row+len(b.input)
	}
	return placeholder.Match(b.firstRow()) || slices.ContainsFunc(b.input, func(line types.Line) bool {
		return slices.ContainsFunc(line.Spans, func(span types.Span) bool { return span.Reverse })
	})
}

func (b box) firstRow() string { return promptRow().ReplaceAllString(b.input[0].Text, "") }

// draft returns the unsent text. Blanks alone count: they hide the placeholder.
func (b box) draft(cursor *types.Cursor) (string, bool) {
	if placeholder.Match(b.firstRow()) && (cursor == nil || cursor.Y != b.row || cursor.X <= len(b.mark)+3) {
		return "", false
	}
	rows := []string{b.firstRow()}
	for _, line := range b.input[1:] {
		rows = append(rows, strings.TrimSpace(line.Text))
	}
	return strings.TrimSpace(strings.Join(rows, "\n")), true
}
