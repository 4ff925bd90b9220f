package tmux

import (
	"strings"

	"crux/pkg/types"
)

// maxRowsAbove is how many rows of history are searched for the start of a line.
const maxRowsAbove = 2000

// Wraps returns which rows of a view wrap. That takes a second capture, so it returns
// nil if the screen has changed since the view.
func (p *Pane) Wraps(view View) (*types.Wraps, error) {
	rows := view.Screen.Lines
	joined, history, err := p.Scrollback(0, len(rows)-1)
	if err != nil || history != view.History {
		return nil, err
	}
	wraps := findWraps(rows, strings.Split(joined, "\n"))
	if wraps == nil || wraps.Rows[0] == "" {
		return wraps, nil
	}
	if history == 0 {
		// A screen that has no scrollback may have scrolled all the same.
		wraps.Cut = view.Screen.Cursor.Y == len(rows)-1
		return wraps, nil
	}
	above, history, err := p.Scrollback(-min(history, maxRowsAbove), 0)
	if err != nil || history != view.History {
		return nil, err
	}
	start := strings.LastIndexByte(above, '\n') + 1
	head, whole := strings.CutSuffix(above[start:], wraps.Rows[0])
	if whole {
		wraps.Above = head
	}
	wraps.Cut = !whole || start == 0 && history > maxRowsAbove
	return wraps, nil
}

// findWraps matches the joined lines against the rows that they were made of, or returns nil if
// they do not match. The rows have lost their trailing spaces.
func findWraps(rows []types.Line, lines []string) *types.Wraps {
	wraps := &types.Wraps{Rows: map[int]string{}}
	indent := func(text string) int { return len(text) - len(strings.TrimLeft(text, " ")) }
	rest := ""
	for i, row := range rows {
		text := strings.TrimRight(row.Text, " ")
		if text == "" {
			if rest != "" {
				wraps.Rows[i] = "" // its spaces went to the row above
			}
			continue
		}
		if rest == "" {
			for strings.TrimSpace(rest) == "" && len(lines) > 0 {
				rest = lines[0]
				lines = lines[1:]
			}
		}
		after, fits := strings.CutPrefix(strings.TrimLeft(rest, " "), strings.TrimLeft(text, " "))
		if !fits {
			return nil
		}
		rest = ""
		if strings.TrimSpace(after) != "" && i+1 < len(rows) {
			spaces := indent(after)
			if next := rows[i+1].Text; strings.TrimSpace(next) != "" {
				spaces = max(spaces-indent(next), 0)
			}
			wraps.Rows[i] = text + after[:spaces]
			rest = after
		}
	}
	return wraps
}
