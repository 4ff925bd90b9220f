package screen

import (
	"slices"
	"strings"

	"crux/pkg/types"
)

// choicePattern matches a choice: a pointer or a scroll arrow, a number and a label.
var choicePattern = NewPattern(`^ *(?:([❯›>●▶➤]) +|[↑↓] +)?(\d+)\. +(\S.*)`)

// Choice is one entry of a menu.
type Choice struct {
	// Number is the key that picks it, in most programs.
	Number string
	// Label is its first row, without a description in a column of its own.
	Label string
	// Row is where it starts, and End is the row after its last.
	Row, End int
	// IsGreyed means that the choice is dim or coloured without being selected, so it may be
	// disabled.
	IsGreyed bool
}

// Menu is a numbered list of choices.
type Menu struct {
	Choices []Choice
	// Selected is the index of the choice with the pointer, or -1.
	Selected int
}

type menuRow struct {
	Choice
	isSelected bool
	// dotColumn is the column of the dot after the number. It is the same in all rows of one menu.
	dotColumn int
}

func parseChoice(lines []types.Line, row int) (menuRow, bool) {
	text := lines[row].Text
	if !strings.Contains(text, ". ") {
		return menuRow{}, false
	}
	at := choicePattern().FindStringSubmatchIndex(text)
	if at == nil {
		return menuRow{}, false
	}
	label, _, _ := strings.Cut(text[at[6]:], "  ")
	parsed := menuRow{isSelected: at[2] >= 0, dotColumn: Cells(text[:at[5]])}
	parsed.Choice = Choice{Number: text[at[4]:at[5]], Label: strings.TrimSpace(label), Row: row, End: row + 1}
	style := StyleAt(lines[row], at[6])
	parsed.IsGreyed = !parsed.isSelected && (style.Dim || style.Foreground != "")
	for parsed.End < len(lines) && !IsBlank(lines[parsed.End]) && Indent(lines[parsed.End]) > parsed.dotColumn {
		parsed.End++
	}
	return parsed, true
}

// LastMenu finds the lowest numbered list, because the text above a dialog's menu can quote
// another list. Lines that are indented under a choice belong to it, even if they look like
// choices.
func LastMenu(lines []types.Line) (Menu, bool) {
	menu := Menu{Selected: -1}
	dot := -1
	for row := 0; row < len(lines); row++ {
		parsed, ok := parseChoice(lines, row)
		if !ok {
			continue
		}
		if parsed.Number == "1" || parsed.dotColumn != dot {
			menu = Menu{Selected: -1}
			dot = parsed.dotColumn
		}
		if parsed.isSelected {
			menu.Selected = len(menu.Choices)
		}
		menu.Choices = append(menu.Choices, parsed.Choice)
		row = parsed.End - 1
	}
	return menu, len(menu.Choices) > 0
}

// Row is where the menu starts.
func (m Menu) Row() int { return m.Choices[0].Row }

// End is the row after the menu's last.
func (m Menu) End() int { return m.Choices[len(m.Choices)-1].End }

// Index returns the first choice whose label matches, or -1.
func (m Menu) Index(label Pattern) int {
	return slices.IndexFunc(m.Choices, func(c Choice) bool { return label.Match(c.Label) })
}

// KeysTo returns the tmux keys that lead from the selection to a choice, and then Enter.
// It returns nil if a greyed choice is on the way: the arrows may skip it, and overshoot.
func (m Menu) KeysTo(index int) []string {
	if m.Selected < 0 || index < 0 {
		return nil
	}
	from := min(m.Selected, index)
	to := max(m.Selected, index)
	if slices.ContainsFunc(m.Choices[from:to], func(c Choice) bool { return c.IsGreyed }) {
		return nil
	}
	return MoveKeys(m.Selected, index, "Up", "Down", "Enter")
}

// MoveKeys returns the keys that lead from one place in a list to another, and then the last key.
func MoveKeys(from, to int, back, forward, last string) []string {
	key := forward
	if to < from {
		key = back
	}
	return append(slices.Repeat([]string{key}, max(to-from, from-to)), last)
}

// SelectedButton returns which of three or more buttons, given by their byte offsets,
// has a background unlike that of all the others, or -1.
func SelectedButton(line types.Line, offsets ...int) int {
	count := map[types.Color]int{}
	for _, offset := range offsets {
		count[StyleAt(line, offset).Background]++
	}
	if len(count) != 2 || len(offsets) < 3 {
		return -1
	}
	return slices.IndexFunc(offsets, func(offset int) bool { return count[StyleAt(line, offset).Background] == 1 })
}
