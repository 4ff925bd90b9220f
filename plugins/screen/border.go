package screen

import (
	"slices"
	"strings"
	"unicode/utf8"

	"crux/pkg/types"
)

// The characters of borders, in each weight.
const (
	solid         = "─━═▔▁"
	dashed        = "╌╍┄┅┈┉"
	bars          = "│┃║"
	topCorners    = "╭┌┏╔"
	bottomCorners = "╰└┗╚"
	// dividers are the vertical bars, and the joints where a horizontal line meets one.
	dividers = bars + "├┤┣┫╠╣"
)

func isBoxDrawing(r rune) bool { return r >= '─' && r <= '╿' }

func startsWith(text, set string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return r >= '─' && strings.ContainsRune(set, r)
}

// IsSolidLine reports whether the line is a solid horizontal border. A label, such as a
// session's name, can cover all of the border but its last character.
func IsSolidLine(line types.Line) bool {
	if startsWith(line.Text, solid) || strings.HasPrefix(line.Text, "--------") {
		return true
	}
	if Indent(line) != 1 {
		return false
	}
	text := strings.TrimRight(line.Text, " ")
	end := text[strings.LastIndex(text, " ")+1:]
	return utf8.RuneCountInString(end) == 1 && startsWith(end, solid)
}

// IsDashedLine reports whether the line is a dashed horizontal border.
func IsDashedLine(line types.Line) bool { return startsWith(line.Text, dashed) }

// CutBar returns what follows a vertical bar, if one starts the text after its indent.
func CutBar(text string) (rest string, found bool) {
	trimmed := strings.TrimLeft(text, " ")
	if !startsWith(trimmed, bars) {
		return text, false
	}
	return trimmed[len("│"):], true
}

// StartsWithBar reports whether the line starts with a vertical bar, after its indent.
func StartsWithBar(line types.Line) bool {
	_, found := CutBar(line.Text)
	return found
}

// IsBorder reports whether the line starts with a bar or a corner of a frame, after its indent.
func IsBorder(line types.Line) bool {
	return startsWith(line.Text[Indent(line):], bars+topCorners+bottomCorners)
}

// Frame is a box that is drawn round some lines.
type Frame struct {
	// Inside holds the lines between the side bars.
	Inside []types.Line
	// Row and Column are where the inside starts.
	Row, Column int
	// HasTop is false if the top edge has scrolled off the screen.
	HasTop bool
}

// End is the row of the frame's lower edge.
func (f Frame) End() int { return f.Row + len(f.Inside) }

// LastFrame finds the lowest frame that starts at the margin.
func LastFrame(lines []types.Line) (Frame, bool) {
	starts := func(line types.Line, set string) bool { return startsWith(strings.TrimPrefix(line.Text, " "), set) }
	end := LastIndex(lines, func(line types.Line) bool { return starts(line, bottomCorners) })
	if end < 0 {
		return Frame{}, false
	}
	top := LastIndex(lines[:end], func(line types.Line) bool { return !starts(line, bars) })
	frame := Frame{Row: top + 1, Column: Indent(lines[end]) + 1, HasTop: top >= 0 && starts(lines[top], topCorners)}
	for _, line := range lines[frame.Row:end] {
		frame.Inside = append(frame.Inside, Unframe(line))
	}
	return frame, len(frame.Inside) > 0
}

// Unframe returns a line without the bar at its start, and the one at its end.
func Unframe(line types.Line) types.Line {
	rest, found := CutBar(line.Text)
	if !found {
		return line
	}
	from := len(line.Text) - len(rest)
	rest = strings.TrimRight(rest, " ")
	last := len(rest) - len("│")
	if last >= 0 && startsWith(rest[last:], bars) {
		rest = rest[:last]
	}
	return Slice(line, from, from+len(rest))
}

// RemoveFrom returns the screen without the frame's sides, and with solid lines for its top and
// bottom. The contents, and the cursor, move left until they start at the given column.
func (f Frame) RemoveFrom(s types.Screen, column int) types.Screen {
	padding := Cells(s.Lines[f.End()].Text)
	for _, line := range f.Inside {
		if !IsBlank(line) {
			padding = min(padding, Indent(line))
		}
	}
	padding = max(padding-column, 0)
	s.Lines = slices.Clone(s.Lines)
	for i, line := range f.Inside {
		end := len(strings.TrimRight(line.Text, " "))
		s.Lines[f.Row+i] = Slice(line, min(padding, end), end)
	}
	edge := s.Lines[f.End()]
	text := strings.Repeat("─", max(Cells(strings.TrimSpace(edge.Text))-2*(padding+1), 1))
	rule := types.Line{Text: text, Spans: []types.Span{{Text: text, Style: StyleAt(edge, Indent(edge))}}}
	s.Lines[f.End()] = rule
	if f.HasTop {
		s.Lines[f.Row-1] = rule
	}
	if s.Cursor != nil && s.Cursor.Y >= f.Row && s.Cursor.Y < f.End() {
		s.Cursor = &types.Cursor{X: max(s.Cursor.X-f.Column-padding, 0), Y: s.Cursor.Y}
	}
	return s
}

// Normalize removes a side panel and the sides of the lowest frame. It is for an agent that
// draws the same thing in a frame or between two solid lines, depending on its version.
func Normalize(s types.Screen) types.Screen {
	s = WithoutPanel(s)
	if frame, found := LastFrame(s.Lines); found && frame.HasTop {
		return frame.RemoveFrom(s, 0)
	}
	return s
}
