package screentest

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// A restyling redraws a screen as another version of its agent might. from and to are the rows
// of the input or, if there is none, of everything on the screen.
type restyling struct {
	name string
	// isLossless means that the screen must be read exactly as before. Otherwise it may become
	// unknown.
	isLossless bool
	apply      func(s types.Screen, from, to int) types.Screen
}

func (r restyling) String() string { return r.name }

// mapRunes changes each character of a screen, and keeps the styles.
func mapRunes(s types.Screen, change func(rune) rune) types.Screen {
	s.Lines = slices.Clone(s.Lines)
	for i, line := range s.Lines {
		spans := slices.Clone(line.Spans)
		for j := range spans {
			spans[j].Text = strings.Map(change, spans[j].Text)
		}
		s.Lines[i] = types.Line{Text: strings.Map(change, line.Text), Spans: spans}
	}
	return s
}

// join puts parts of a line side by side.
func join(parts ...types.Line) types.Line {
	var line types.Line
	for _, part := range parts {
		line.Text += part.Text
		line.Spans = append(line.Spans, part.Spans...)
	}
	return line
}

func text(content string) types.Line {
	return types.Line{Text: content, Spans: []types.Span{{Text: content}}}
}

// border is text in the grey of a border, if the screen has colours.
func border(s types.Screen, content string) types.Line {
	line := text(content)
	if screen.HasColor(s.Lines) {
		line.Spans[0].Foreground = "244"
	}
	return line
}

func padded(line types.Line, width int) types.Line {
	return join(line, text(strings.Repeat(" ", max(width-screen.Cells(line.Text), 0))))
}

func letterCase(name string, change func(rune) rune) restyling {
	return restyling{name + " case", true, func(s types.Screen, _, _ int) types.Screen {
		s.Title = strings.Map(change, s.Title)
		return mapRunes(s, change)
	}}
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

// borders redraws each border character as the one at the same place in the given set.
func borders(name string, isLossless bool, set string) restyling {
	from := []rune("─│╭╮╰╯╌┃▔")
	to := []rune(set)
	return restyling{name + " borders", isLossless, func(s types.Screen, _, _ int) types.Screen {
		return mapRunes(s, func(r rune) rune {
			if i := slices.Index(from, r); i >= 0 {
				return to[i]
			}
			return r
		})
	}}
}

// enclose puts lines over and under some rows. Each replaces a blank or a solid line, if one is
// there.
func enclose(s types.Screen, from, to int, top, bottom types.Line) types.Screen {
	free := func(row int) bool {
		return row >= 0 && row < len(s.Lines) && (screen.IsBlank(s.Lines[row]) || screen.IsSolidLine(s.Lines[row]))
	}
	above, below := s.Lines[:from], s.Lines[to:]
	if free(to) {
		below = below[1:]
	}
	if free(from - 1) {
		above = above[:from-1]
	} else if s.Cursor.Y >= from {
		s.Cursor = &types.Cursor{X: s.Cursor.X, Y: s.Cursor.Y + 1}
	}
	s.Lines = slices.Concat(above, []types.Line{top}, s.Lines[from:to], []types.Line{bottom}, below)
	return s
}

var addLines = restyling{name: "rules added", apply: func(s types.Screen, from, to int) types.Screen {
	rule := border(s, strings.Repeat("─", s.Width))
	return enclose(s, from, to, rule, rule)
}}

// addFrame draws a box with the given padding inside its sides.
func addFrame(padding int) restyling {
	return restyling{name: fmt.Sprintf("a frame added, padded by %d", padding), apply: func(s types.Screen, from, to int) types.Screen {
		gap := strings.Repeat(" ", padding)
		left := border(s, "│"+gap)
		right := border(s, gap+"│")
		rule := strings.Repeat("─", s.Width+2*padding)
		s.Lines = slices.Clone(s.Lines)
		for row := from; row < to; row++ {
			s.Lines[row] = join(left, padded(s.Lines[row], s.Width), right)
		}
		if s.Cursor.Y >= from && s.Cursor.Y < to {
			s.Cursor = &types.Cursor{X: s.Cursor.X + 1 + padding, Y: s.Cursor.Y}
		}
		s.Width += 2 + 2*padding
		return enclose(s, from, to, border(s, "╭"+rule+"╮"), border(s, "╰"+rule+"╯"))
	}}
}

// resize stretches or shrinks each line that spans the pane, at its longest run of spaces or of
// border characters. In a narrower pane, what still does not fit is cut off.
func resize(by int) restyling {
	return restyling{name: fmt.Sprintf("width %+d", by), apply: func(s types.Screen, _, _ int) types.Screen {
		s.Lines = slices.Clone(s.Lines)
		for i, line := range s.Lines {
			start, count, filler := longestRun(strings.TrimRight(line.Text, " "))
			if count < 2 || screen.Cells(strings.TrimRight(line.Text, " ")) < s.Width-2 {
				continue
			}
			run := text(strings.Repeat(filler, max(count+by, 2)))
			run.Spans[0].Style = screen.StyleAt(line, start)
			s.Lines[i] = join(screen.Slice(line, 0, start), run, screen.Slice(line, start+count*len(filler), len(line.Text)))
		}
		s.Width += by
		s.Lines = screen.Crop(s.Lines, s.Width)
		return s
	}}
}

// longestRun finds the longest run of one filler that is not the line's indent.
func longestRun(row string) (start, count int, filler string) {
	indent := len(row) - len(strings.TrimLeft(row, " "))
	from := 0
	length := 0
	previous := rune(0)
	for at, r := range row {
		if r != previous {
			from = at
			length = 0
			previous = r
		}
		length++
		if length > count && at >= indent && strings.ContainsRune(" ─━═╌▔▀", r) {
			start = from
			count = length
			filler = string(r)
		}
	}
	return start, count, filler
}

// panelRows imitate the texts that the adapters' rules look for.
var panelRows = []string{
	"2 files changed", "", "❯\u00a0", "────────────────", "› Ask Codex to do anything", " > Type your message", "┃  Allow once",
	"Do you want to proceed?", "❯ 1. Yes", "  2. No", "✢ Thinking…", "esc to interrupt", "日本語 │ 🙂", "enter to confirm · esc to cancel",
}

// addPanel draws a panel beside the whole screen, or only down to the input.
func addPanel(firstRow int, whole bool) restyling {
	name := fmt.Sprintf("a panel from its row %d, whole %v", firstRow, whole)
	return restyling{name, whole, func(s types.Screen, from, _ int) types.Screen {
		s.Lines = slices.Clone(s.Lines)
		height := len(s.Lines)
		if !whole && from > height/2 {
			height = from - 1
		}
		divider := border(s, "│")
		for row := range height {
			s.Lines[row] = join(padded(s.Lines[row], s.Width), divider, text(panelRows[(firstRow+row)%len(panelRows)]))
		}
		s.Width += 40
		return s
	}}
}

var (
	letterCases  = []restyling{letterCase("lower", unicode.ToLower), letterCase("upper", unicode.ToUpper), letterCase("swapped", swapCase)}
	borderStyles = []restyling{
		borders("square", true, "─│┌┐└┘┄┃▔"),
		borders("double", false, "═║╔╗╚╝╍║═"),
		borders("heavy", false, "━┃┏┓┗┛┅│━"),
	}
	lostBorders  = []restyling{borders("ASCII", false, "-|++++-|-"), borders("no", false, "         ")}
	addedBorders = []restyling{addLines, addFrame(0), addFrame(1)}
)
