package pane

import (
	"hash/fnv"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"crux/internal/tmux"
)

// position is a place in a pane's output: where the cursor once was.
type position struct {
	// Row counts from the top of the history. It holds only at the same Width, as
	// tmux wraps the history anew on a resize.
	Row   int `json:"Row"`
	X     int `json:"X"`
	Width int `json:"Width"`
	// Text is the row up to the cursor and Above the end of what precedes it,
	// both squeezed. They find the place again when Row cannot.
	Text  string `json:"Text"`
	Above string `json:"Above"`
	// Hash covers the screen down to the cursor's row, so that two marks are equal
	// only if nothing has changed there.
	Hash uint64 `json:"Sum"`
	// IsBoxed says that the row above is a rule across the pane, the top of an input box.
	IsBoxed bool `json:"Boxed"`
}

func cursorPosition(view tmux.View) position {
	lines := view.Screen.Lines
	cursor := view.Screen.Cursor
	at := position{Row: view.History + cursor.Y, X: cursor.X, Width: view.Screen.Width}
	if cursor.Y >= len(lines) {
		return at
	}
	var above strings.Builder
	for _, line := range lines[:cursor.Y] {
		above.WriteString(stripSpace(line.Text))
	}
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(above.String() + stripSpace(lines[cursor.Y].Text)))
	at.Text = stripSpace((&runewidth.Condition{}).Truncate(lines[cursor.Y].Text, cursor.X, ""))
	at.Above = lastBytes(above.String())
	at.Hash = sum.Sum64()
	at.IsBoxed = cursor.Y > 0 && isBorder(lines[cursor.Y-1].Text, at.Width)
	return at
}

// follows reports a place at or soon after another in the same text, however that wraps.
func (at position) follows(earlier position) bool {
	before := []rune(earlier.Above + earlier.Text)
	return strings.Contains(at.Above+at.Text, string(before[max(len(before)-40, 0):]))
}

// isBorder reports a row of box-drawing characters about as wide as the pane.
func isBorder(row string, width int) bool {
	row = strings.TrimSpace(row)
	return utf8.RuneCountInString(row) >= width*9/10 && !strings.ContainsFunc(row, func(r rune) bool { return r < '─' || r > '╿' })
}

// hasTextAfter reports whether text follows a prompt that was once empty. A prompt
// that has scrolled away gets the benefit of the doubt.
func (obs Observation) hasTextAfter(prompt position) bool {
	row := prompt.Row - obs.history
	return row < 0 || row >= len(obs.lines) || stripSpace(obs.lines[row].Text) != prompt.Text
}

// linesFrom returns the lines from a row down to the cursor, with wrapped rows joined.
// whole is false if that row has scrolled off.
func (obs Observation) linesFrom(row int) (lines []string, whole bool) {
	first := row - obs.history
	last := obs.cursor.Row - obs.history
	line := ""
	for y := max(first, 0); y <= last && y < len(obs.lines); y++ {
		text, wraps := obs.WrappedRows[y]
		switch {
		case y == last:
			cells := &runewidth.Condition{}
			lines = append(lines, line+cells.FillRight(cells.Truncate(obs.lines[y].Text, obs.cursor.X, ""), obs.cursor.X))
		case wraps:
			line += text
		default:
			lines = append(lines, line+obs.lines[y].Text)
			line = ""
		}
	}
	return lines, first >= 0
}

// lineAt returns the line that starts at a row, or "" if that is not on the screen.
func (obs Observation) lineAt(row int) string {
	if lines, whole := obs.linesFrom(row); whole && len(lines) > 0 {
		return lines[0]
	}
	return ""
}
