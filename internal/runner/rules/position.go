package rules

import (
	"hash/fnv"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"crux/pkg/types"
)

// position is a place in a pane's output, where the cursor once was.
type position struct {
	// Row counts from the top of the history. It is valid only at the same Width, since
	// tmux rewraps the history on a resize.
	Row   int `json:"Row"`
	X     int `json:"X"`
	Width int `json:"Width"`
	// Text is the row up to the cursor, and Above is the end of the text before that row,
	// both without white space. They find the place again when Row is not valid.
	Text  string `json:"Text"`
	Above string `json:"Above"`
	// Hash covers the screen down to the cursor's row, so two positions are equal
	// only if nothing has changed there.
	Hash uint64 `json:"Sum"`
	// IsBoxed says that the row above is a line across the pane: the top of an input box.
	IsBoxed bool `json:"Boxed"`
}

func cursorPosition(screen types.Screen, history int) position {
	lines := screen.Lines
	cursor := screen.Cursor
	at := position{Row: history + cursor.Y, X: cursor.X, Width: screen.Width}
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

// follows reports whether a position is at or soon after an earlier one in the same text, however that wraps.
func (at position) follows(earlier position) bool {
	before := []rune(earlier.textBefore())
	return strings.Contains(at.textBefore(), string(before[max(len(before)-40, 0):]))
}

// textBefore returns the end of the text before the position, without white space.
func (at position) textBefore() string { return at.Above + at.Text }

// isBorder reports whether a row is all box-drawing characters, and about as wide as the pane.
func isBorder(row string, width int) bool {
	row = strings.TrimSpace(row)
	isOther := func(r rune) bool { return r < '─' || r > '╿' }
	return utf8.RuneCountInString(row) >= width*9/10 && !strings.ContainsFunc(row, isOther)
}

// hasTextAfter reports whether text follows a prompt that was once empty. It is
// also true if the prompt has scrolled off the screen.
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
	lines, whole := obs.linesFrom(row)
	if whole && len(lines) > 0 {
		return lines[0]
	}
	return ""
}
