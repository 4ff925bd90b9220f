package generic

import (
	"slices"
	"strings"

	"crux/pkg/types"
)

// findQuestion returns the line that blocked_pattern matches, with its wrapped rows joined.
// promptAt is the index of the prompt in lines, or -1.
func (p *Plugin) findQuestion(screen types.Screen, lines []line, promptAt int) (line, bool) {
	if p.blocked == nil {
		return line{}, false
	}
	whole := unwrap(screen, lines)
	if found, ok := p.matchQuestion(lines, promptAt); ok {
		return whole[lineAt(whole, found.row)], true
	}
	if len(whole) == len(lines) {
		return line{}, false
	}
	if promptAt >= 0 {
		promptAt = lineAt(whole, lines[promptAt].row)
	}
	return p.matchQuestion(whole, promptAt)
}

func (p *Plugin) matchQuestion(lines []line, promptAt int) (line, bool) {
	window := max(len(lines)-p.spec.ReadyLines, 0)
	found, ok := p.matchTail(p.blocked, lines, window, promptAt)
	return found, ok && (promptAt < 0 || found.row >= lines[window].row)
}

// lineAt returns the index of the line that a row is part of.
func lineAt(lines []line, row int) int {
	next := slices.IndexFunc(lines, func(l line) bool { return l.row > row })
	if next < 0 {
		next = len(lines)
	}
	return next - 1
}

// unwrap joins the rows that tmux reports as wrapped parts of one line.
func unwrap(screen types.Screen, lines []line) []line {
	if screen.Wraps == nil {
		return lines
	}
	var whole []line
	isContinued := false
	for _, l := range lines {
		text, wraps := screen.Wraps.Rows[l.row]
		if wraps && len(text) > len(l.text) {
			l.text = text
		}
		if l.row == 0 {
			l.text = screen.Wraps.Above + l.text
		}
		if isContinued {
			last := &whole[len(whole)-1]
			last.text += l.text
			last.hasCursor = last.hasCursor || l.hasCursor
		} else {
			whole = append(whole, l)
		}
		_, isContinued = screen.Wraps.Rows[l.row+l.rowsBelow]
	}
	return whole
}

// mayStartAbove reports whether the line may have begun above the row at which it was found.
func mayStartAbove(screen types.Screen, l line) bool {
	if screen.Wraps != nil {
		return l.row == 0 && screen.Wraps.Cut
	}
	return l.row > 0 && isFull(screen, l.row-1)
}

// isFull reports whether the row has no room for another character, which may be two cells wide.
func isFull(screen types.Screen, row int) bool {
	if screen.Wraps != nil {
		if _, wraps := screen.Wraps.Rows[row]; wraps {
			return true
		}
	}
	return screen.Width > 0 && cells.StringWidth(strings.TrimRight(screen.Lines[row].Text, " ")) >= screen.Width-1
}
