package gemini

import (
	"slices"
	"strings"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// Replies are indented by two columns, so they cannot imitate a line that starts further left.
var (
	promptRow   = screen.NewPattern(`^ ([>*!]|\(r:\))(?: |$)`)
	placeholder = screen.NewPattern(`^ {2,3}(?:Type your (?:message|shell command)|Press '(?:Esc|i)' for)`)
	entryStart  = screen.NewPattern(`^[✦✕ℹ]`)
)

// isEntryStart reports whether the line starts an entry of the conversation. A prompt above such
// a line is a past one, and not the input.
func isEntryStart(line types.Line) bool {
	return entryStart.MatchLine(line) || screen.IsAtMargin(line) && screen.IsBorder(line)
}

// normalize removes a side panel, a frame around the input, and an outer frame around a dialog.
// Every other frame is a tool call or a dialog.
func normalize(s types.Screen) types.Screen {
	s = screen.WithoutPanel(s)
	frame, found := screen.LastFrame(s.Lines)
	if !found || !frame.HasTop {
		return s
	}
	if promptRow.Match(" " + strings.TrimLeft(frame.Inside[0].Text, " ")) {
		return frame.RemoveFrom(s, 1)
	}
	if frame.Row == 1 && screen.IsBorder(frame.Inside[len(frame.Inside)-1]) {
		return frame.RemoveFrom(s, 0)
	}
	return s
}

// maxModeRows is how far above the prompt the input's solid line can be, in a narrow pane.
const maxModeRows = 8

// inputBox is the input with what surrounds it.
type inputBox struct {
	screen.Input
	// conversation is everything above the status row.
	conversation []types.Line
	// status holds the row with the spinner, and mode the rows between the solid line and the input.
	status, mode []types.Line
	// hasFreeRows means that the pane is not full, so nothing has scrolled away.
	hasFreeRows bool
}

// findInput finds the input box. A past prompt is drawn alike, but has no solid line above it.
// The minimal interface has no such line at all, so there the caret identifies the input.
func findInput(s types.Screen) (inputBox, bool) {
	lines := s.Lines
	row := screen.LastIndex(lines, promptRow.MatchLine)
	if row < 0 || slices.ContainsFunc(lines[row:], isEntryStart) {
		return inputBox{}, false
	}
	end := row + 1
	for end < len(lines) && (screen.IsBlank(lines[end]) || strings.HasPrefix(lines[end].Text, "   ")) {
		end++
	}
	mark := strings.ToLower(promptRow().FindStringSubmatch(lines[row].Text)[1])
	b := inputBox{Input: screen.Input{Row: row, Lines: lines[row:end], Mark: mark}}
	b.hasFreeRows = len(screen.Texts(lines[max(len(lines)-3, 0):]...)) == 0

	// Without colours, a second solid line lies directly above the input.
	top := max(row-1, 0)
	edge := screen.LastIndex(lines[:top], screen.IsSolidLine)
	if edge >= 0 && row-edge <= maxModeRows {
		if !slices.ContainsFunc(lines[edge:row], isEntryStart) && !slices.ContainsFunc(lines[edge:row], promptRow.MatchLine) {
			b.mode = lines[edge+1 : row]
			top = edge
		}
	}
	if b.mode == nil && !b.hasCaret(s.Cursor) {
		return inputBox{}, false
	}
	status := max(top-1, 0)
	if status > 0 && spinner.Match(lines[status-1].Text) {
		status-- // a long status pushes the hint into a row of its own
	}
	b.conversation = lines[:status]
	b.status = lines[status:top]
	return b, true
}

func (b inputBox) hasCaret(cursor *types.Cursor) bool {
	if cursor != nil {
		return cursor.X > 2 && b.HasCursor(cursor)
	}
	return placeholder.Match(b.firstRow()) || screen.HasStyle(b.Lines, func(style types.Style) bool { return style.Reverse })
}

func (b inputBox) firstRow() string { return promptRow().ReplaceAllString(b.Lines[0].Text, "") }

// draft returns the unsent text. Spaces alone count too, as they hide the placeholder.
func (b inputBox) draft(cursor *types.Cursor) (string, bool) {
	if placeholder.Match(b.firstRow()) && (cursor == nil || cursor.Y != b.Row || cursor.X <= len(b.Mark)+3) {
		return "", false
	}
	rows := []string{b.firstRow()}
	for _, line := range b.Lines[1:] {
		rows = append(rows, strings.TrimSpace(line.Text))
	}
	return strings.TrimSpace(strings.Join(rows, "\n")), true
}
