package dash

import (
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"
)

// list tracks the selected row by its id, as rows come, go and change places.
type list struct {
	ids        []string
	selectedID string
	// top and height are the rows that were last drawn.
	top, height int
}

// index returns the selected row, or -1 if that has gone.
func (l *list) index() int { return slices.Index(l.ids, l.selectedID) }

func (l *list) move(rows int) {
	if len(l.ids) > 0 {
		l.selectedID = l.ids[min(max(l.index()+rows, 0), len(l.ids)-1)]
	}
}

func (l *list) keys(noun string) []binding {
	return []binding{
		{keys: "up k", help: "previous " + noun, action: func() { l.move(-1) }},
		{keys: "down j", help: "next " + noun, action: func() { l.move(1) }},
		{keys: "home g", help: "first " + noun, action: func() { l.move(-len(l.ids)) }},
		{keys: "end G", help: "last " + noun, action: func() { l.move(len(l.ids)) }},
	}
}

func (l *list) pageKeys() []binding {
	return []binding{
		{keys: "pgup", help: "a page up", action: func() { l.move(-l.height) }},
		{keys: "pgdown", help: "a page down", action: func() { l.move(l.height) }},
	}
}

// markWidth is the width of the selection mark that draw puts before each row.
const markWidth = 2

// draw returns the rows around the selected one, which is marked with and without colour.
func (l *list) draw(width, height int, row func(i int) string) (lines []string) {
	at := l.index()
	l.height = max(height, 1)
	if at >= 0 {
		l.top = max(min(l.top, at), at-l.height+1)
	}
	l.top = max(min(l.top, len(l.ids)-l.height), 0)
	for i := l.top; i < min(l.top+l.height, len(l.ids)); i++ {
		if i == at {
			lines = append(lines, paint(highlight, fit("▸ "+ansi.Strip(row(i)), width)))
		} else {
			lines = append(lines, "  "+row(i))
		}
	}
	return lines
}

// position returns "3 of 20" if some rows do not fit, and else "".
func (l *list) position() string {
	if len(l.ids) <= l.height {
		return ""
	}
	return paint(dim, fmt.Sprintf("%d of %d", l.index()+1, len(l.ids)))
}

// scroll is the visible part of a long text.
type scroll struct{ top, height, length int }

func (s *scroll) draw(lines []string, height int) []string {
	s.height = max(height, 0)
	s.length = len(lines)
	s.top = max(min(s.top, s.length-s.height), 0)
	return lines[s.top:min(s.top+s.height, s.length)]
}

func (s *scroll) linesBelow() int { return max(s.length-s.top-s.height, 0) }

func (s *scroll) page(pages int) { s.top += pages * max(s.height-1, 1) }

func (s *scroll) keys() []binding {
	return []binding{
		{keys: "pgup b", help: "scroll the text up", action: func() { s.page(-1) }},
		{keys: "pgdown space", help: "scroll the text down", action: func() { s.page(1) }},
	}
}

func (s *scroll) position() string {
	switch {
	case s.linesBelow() > 0:
		return paint(amber, fmt.Sprintf("↓ %d more · space", s.linesBelow()))
	case s.top > 0:
		return paint(dim, fmt.Sprintf("↑ %d more", s.top))
	}
	return ""
}
