package screen

import (
	"strconv"
	"strings"

	"crux/pkg/types"
)

// Input is the place where a person types, with what is around it:
//
//	above
//	───────────────
//	❯ the first row
//	  further rows
//	───────────────
//	  below
type Input struct {
	// Above, Lines and Below are the parts of the screen, without the edges.
	Above, Lines, Below []types.Line
	// Row is where Lines start.
	Row int
	// Mark is the prompt character that starts the first row, such as ❯. It is "" if that row has
	// scrolled out of an input with edges.
	Mark string
	// Edges holds the solid lines over and under the input, or nothing if it has none.
	Edges []types.Line
}

// FindInput finds the input. The lowest line that starts at the margin must be its lower edge,
// or its first row. The first group of the pattern captures the mark. An input without edges
// ends at the last blank line.
func FindInput(lines []types.Line, mark Pattern) (Input, bool) {
	lines = TrimEnd(lines)
	row := LastIndex(lines, IsAtMargin)
	if row < 0 {
		return Input{}, false
	}
	if IsSolidLine(lines[row]) {
		return inputBetweenEdges(lines, row, mark)
	}
	groups := mark().FindStringSubmatch(lines[row].Text)
	if groups == nil {
		return Input{}, false
	}
	in := Input{Above: lines[:row], Lines: lines[row:], Row: row, Mark: groups[1]}
	if gap := LastIndex(in.Lines, IsBlank); gap > 0 {
		in.Below = in.Lines[gap+1:]
		in.Lines = in.Lines[:gap]
	}
	return in, true
}

func inputBetweenEdges(lines []types.Line, bottom int, mark Pattern) (Input, bool) {
	top := LastIndex(lines[:bottom], IsSolidLine)
	if top < 0 || top+1 == bottom || LastIndex(lines[:bottom], IsAtMargin) > top+1 {
		return Input{}, false
	}
	in := Input{
		Above: lines[:top], Lines: lines[top+1 : bottom], Below: lines[bottom+1:],
		Row: top + 1, Edges: []types.Line{lines[top], lines[bottom]},
	}
	if groups := mark().FindStringSubmatch(in.Lines[0].Text); groups != nil {
		in.Mark = groups[1]
		return in, true
	}
	// An arrow in the upper edge says that the draft starts further up.
	return in, !IsAtMargin(in.Lines[0]) && strings.Contains(lines[top].Text, "↑")
}

// HasCursor reports whether the cursor is in the input. An unknown cursor counts as inside.
func (in Input) HasCursor(cursor *types.Cursor) bool {
	return cursor == nil || cursor.Y >= in.Row && cursor.Y < in.Row+len(in.Lines)
}

// IsCursorMoved reports whether the cursor is in the input and past the start of its text, which
// is at the given column.
func (in Input) IsCursorMoved(cursor *types.Cursor, column int) bool {
	return cursor != nil && in.HasCursor(cursor) && (cursor.X > column || cursor.Y > in.Row)
}

// Typed returns the input's lines from the column at which their text starts.
func (in Input) Typed(column int) []types.Line {
	lines := make([]types.Line, len(in.Lines))
	for i, line := range in.Lines {
		from := len(line.Text)
		for at := range line.Text {
			if Cells(line.Text[:at]) >= column {
				from = at
				break
			}
		}
		lines[i] = Slice(line, from, max(from, len(strings.TrimRight(line.Text, " "))))
	}
	return lines
}

// IsPlaceholder reports whether the text is a suggestion that nobody typed. Such text is all dim
// or grey, except that its first letter can be reversed to show the cursor.
func IsPlaceholder(typed []types.Line) bool {
	isMuted := false
	for _, line := range typed {
		for i, span := range line.Spans {
			if strings.TrimSpace(span.Text) == "" || i == 0 && span.Reverse && !span.Dim {
				continue
			}
			if !span.Dim && !isGrey(span.Foreground) {
				return false
			}
			isMuted = true
		}
	}
	return isMuted
}

// isGrey reports whether the colour is a medium grey. Typed text can be nearly black or white.
func isGrey(color types.Color) bool {
	if hex, ok := strings.CutPrefix(string(color), "#"); ok {
		return len(hex) == 6 && hex[:2] == hex[2:4] && hex[:2] == hex[4:] && hex[0] >= '4' && hex[0] <= 'a'
	}
	index, err := strconv.Atoi(string(color))
	return err == nil && (index == 8 || index >= 238 && index <= 249)
}
