package screen

import (
	"slices"
	"strings"

	"crux/pkg/types"
)

const (
	// minMainWidth is the least width, in cells, that a panel leaves on its left.
	minMainWidth = 24
	// minPanelHeight is the least height of a panel, in rows. A panel also spans at least a quarter
	// of the screen's height.
	minPanelHeight = 4
)

// WithoutPanel returns the screen without a panel on its right, and with the width
// that remains. A panel has a divider that runs down from the top row. The rows
// under the divider's end, where an input can span the pane, stay as they are.
func WithoutPanel(s types.Screen) types.Screen {
	if len(s.Lines) == 0 {
		return s
	}
	column := 0
	for _, r := range s.Lines[0].Text {
		if column >= minMainWidth && isDivider(r) {
			cuts := followDivider(s.Lines, column)
			if len(cuts) >= max(minPanelHeight, len(s.Lines)/4) {
				s.Lines = slices.Clone(s.Lines)
				for i, cut := range cuts {
					s.Lines[i] = Slice(s.Lines[i], 0, len(strings.TrimRight(s.Lines[i].Text[:cut], " ")))
				}
				s.Width = column
				return s
			}
		}
		column += runeCells(r)
	}
	return s
}

func isDivider(r rune) bool { return isBoxDrawing(r) && strings.ContainsRune(dividers, r) }

// followDivider returns the divider's byte offset in each row that it runs through. It returns
// nil if every row has another bar further left, as the bar then belongs to a frame or a table.
func followDivider(lines []types.Line, column int) []int {
	var cuts []int
	isLeftmost := false
	for _, line := range lines {
		at := dividerAt(line.Text, column)
		if at < 0 {
			break
		}
		cuts = append(cuts, at)
		isLeftmost = isLeftmost || !strings.ContainsFunc(line.Text[:at], isDivider)
	}
	if !isLeftmost {
		return nil
	}
	return cuts
}

// dividerAt returns the byte offset of a divider in the column, or -1. Programs disagree on the
// width of emoji and the like, so each such character may shift the divider by one cell.
func dividerAt(text string, column int) int {
	found := -1
	x := 0
	tolerance := 0
	for at, r := range text {
		if x > column+tolerance {
			break
		}
		if x >= column-tolerance && isDivider(r) {
			if x == column {
				return at
			}
			found = at
		}
		cells := runeCells(r)
		if cells != 1 {
			tolerance++
		}
		x += cells
	}
	return found
}

// Crop cuts each line at a column, for a panel that has no divider.
func Crop(lines []types.Line, width int) []types.Line {
	lines = slices.Clone(lines)
	for i, line := range lines {
		column := 0
		for at, r := range line.Text {
			column += runeCells(r)
			if column > width {
				lines[i] = Slice(line, 0, at)
				break
			}
		}
	}
	return lines
}
