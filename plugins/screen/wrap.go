package screen

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"crux/pkg/types"
)

// widths counts as tmux does, whatever crux's own locale is.
var widths = &runewidth.Condition{StrictEmojiNeutral: true}

func runeCells(r rune) int {
	if r < 0x300 || isBoxDrawing(r) {
		return 1
	}
	return widths.RuneWidth(r)
}

// Cells returns the width of the text in terminal cells.
func Cells(text string) int {
	cells := 0
	for _, r := range text {
		cells += runeCells(r)
	}
	return cells
}

// Join joins lines into one, with single spaces.
func Join(lines []types.Line) string {
	return strings.Join(strings.Fields(strings.Join(Texts(lines...), " ")), " ")
}

// Unwrap joins rows that were wrapped to the given width. Only a word too long
// for any row is broken in the middle.
func Unwrap(rows []string, width int) string {
	var text strings.Builder
	for i, row := range rows {
		text.WriteString(row)
		if i+1 == len(rows) {
			break
		}
		next, _, _ := strings.Cut(rows[i+1], " ")
		word := row[strings.LastIndex(row, " ")+1:] + next
		// The space itself can be what is wrapped.
		if next != "" && (Cells(row) < width || Cells(word) <= width) {
			text.WriteByte(' ')
		}
	}
	return text.String()
}

// OneLine is Unwrap for a text that has line breaks of its own, which it marks with ⏎.
// A screen shows both alike, so a break counts only where the next word would have fitted.
func OneLine(rows []string, width int) string {
	var lines, wrapped []string
	for _, row := range rows {
		word, _, _ := strings.Cut(strings.TrimLeft(row, " "), " ")
		if len(wrapped) > 0 && (row == "" || Cells(wrapped[len(wrapped)-1]+" "+word) <= width) {
			lines = append(lines, Unwrap(wrapped, width))
			wrapped = nil
		}
		if row != "" {
			wrapped = append(wrapped, row)
		}
	}
	if len(wrapped) > 0 {
		lines = append(lines, Unwrap(wrapped, width))
	}
	return strings.Join(lines, " ⏎ ")
}

var elision = NewPattern(`^\s*\[?(?:…|\.\.\. )|…[\s)\]"']*$|/\.\.\./|/…|…/|^\s*[↑↓] \d+ |\(\+?\d+ (?:more )?lines?\b`)

// IsElided reports whether the row says that the agent has left something out, as in "[… 47
// lines]", "↑ 27 more lines" or "/home/…/notes.txt".
func IsElided(line types.Line) bool { return elision.MatchLine(line) }
