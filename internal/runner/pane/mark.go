package pane

import (
	"hash/fnv"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"crux/internal/tmux"
)

// mark is a place in a pane's output: where the cursor once was.
type mark struct {
	// Row counts from the top of the history. It holds only at the same Width, as
	// tmux wraps the history anew on a resize.
	Row   int `json:"Row"`
	X     int `json:"X"`
	Width int `json:"Width"`
	// Text is the row up to the cursor and Above the end of what precedes it,
	// both squeezed. They find the place again when Row cannot.
	Text  string `json:"Text"`
	Above string `json:"Above"`
	// Sum covers the screen down to the cursor's row, so that two marks are equal
	// only if nothing has changed there.
	Sum uint64 `json:"Sum"`
	// Boxed says that the row above is a rule across the pane, the top of an input box.
	Boxed bool `json:"Boxed"`
}

func markOf(view tmux.View) mark {
	lines := view.Screen.Lines
	cursor := view.Screen.Cursor
	at := mark{Row: view.History + cursor.Y, X: cursor.X, Width: view.Screen.Width}
	if cursor.Y >= len(lines) {
		return at
	}
	var above strings.Builder
	for _, line := range lines[:cursor.Y] {
		above.WriteString(squeeze(line.Text))
	}
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(above.String() + squeeze(lines[cursor.Y].Text)))
	at.Text = squeeze((&runewidth.Condition{}).Truncate(lines[cursor.Y].Text, cursor.X, ""))
	at.Above = tail(above.String())
	at.Sum = sum.Sum64()
	at.Boxed = cursor.Y > 0 && isRule(lines[cursor.Y-1].Text, at.Width)
	return at
}

// follows reports a place at or soon after another in the same text, however that wraps.
func (at mark) follows(earlier mark) bool {
	before := []rune(earlier.Above + earlier.Text)
	return strings.Contains(at.Above+at.Text, string(before[max(len(before)-40, 0):]))
}

// isRule reports a row of box-drawing characters about as wide as the pane.
func isRule(row string, width int) bool {
	row = strings.TrimSpace(row)
	return utf8.RuneCountInString(row) >= width*9/10 && !strings.ContainsFunc(row, func(r rune) bool { return r < '─' || r > '╿' })
}

// typedAt reports whether text follows a prompt that was once empty. A prompt
// that has scrolled away gets the benefit of the doubt.
func (obs observation) typedAt(prompt mark) bool {
	row := prompt.Row - obs.history
	return row < 0 || row >= len(obs.lines) || squeeze(obs.lines[row].Text) != prompt.Text
}

// linesFrom returns the lines from a row down to the cursor, with wrapped rows joined.
// whole is false if that row has scrolled off.
func (obs observation) linesFrom(row int) (lines []string, whole bool) {
	first := row - obs.history
	last := obs.at.Row - obs.history
	line := ""
	for y := max(first, 0); y <= last && y < len(obs.lines); y++ {
		text, wraps := obs.wrapped[y]
		switch {
		case y == last:
			cells := &runewidth.Condition{}
			lines = append(lines, line+cells.FillRight(cells.Truncate(obs.lines[y].Text, obs.at.X, ""), obs.at.X))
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
func (obs observation) lineAt(row int) string {
	if lines, whole := obs.linesFrom(row); whole && len(lines) > 0 {
		return lines[0]
	}
	return ""
}
