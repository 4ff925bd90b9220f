package dash

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"crux/pkg/types"
)

// editor is text with a cursor, and the keys of a shell's line.
type editor struct {
	text   []rune
	cursor int
}

func (e *editor) String() string { return string(e.text) }

func (e *editor) insert(text string) {
	// Terminals paste line ends as carriage returns.
	added := []rune(types.Printable(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)))
	e.text = slices.Insert(e.text, e.cursor, added...)
	e.cursor += len(added)
}

func (e *editor) press(key tea.KeyPressMsg) {
	start, end := e.lineAt(e.cursor)
	previous := max(e.cursor-1, 0)
	next := min(e.cursor+1, len(e.text))
	switch key.String() {
	case "left", "ctrl+b":
		e.cursor = previous
	case "right", "ctrl+f":
		e.cursor = next
	case "alt+left", "ctrl+left", "alt+b":
		e.cursor = e.wordStart()
	case "alt+right", "ctrl+right", "alt+f":
		e.cursor = e.wordEnd()
	case "home", "ctrl+a":
		e.cursor = start
	case "end", "ctrl+e":
		e.cursor = end
	case "up":
		e.moveToLine(start-1, e.cursor-start)
	case "down":
		e.moveToLine(end+1, e.cursor-start)
	case "backspace", "shift+backspace", "ctrl+h":
		e.remove(previous, e.cursor)
	case "delete", "ctrl+d":
		e.remove(e.cursor, next)
	case "ctrl+w", "alt+backspace":
		e.remove(e.wordStart(), e.cursor)
	case "ctrl+u":
		e.remove(min(start, previous), e.cursor)
	case "ctrl+k":
		e.remove(e.cursor, max(end, next))
	default:
		e.insert(key.Text)
	}
}

func (e *editor) remove(from, to int) {
	e.text = slices.Delete(e.text, from, to)
	e.cursor = from
}

func (e *editor) lineAt(at int) (start, end int) {
	for start = at; start > 0 && e.text[start-1] != '\n'; {
		start--
	}
	for end = at; end < len(e.text) && e.text[end] != '\n'; {
		end++
	}
	return start, end
}

func (e *editor) moveToLine(at, column int) {
	if at >= 0 && at <= len(e.text) {
		start, end := e.lineAt(at)
		e.cursor = min(start+column, end)
	}
}

func (e *editor) wordStart() int {
	at := max(e.cursor-1, 0)
	for at > 0 && !e.startsWord(at) {
		at--
	}
	return at
}

func (e *editor) wordEnd() int {
	at := min(e.cursor+1, len(e.text))
	for at < len(e.text) && !e.startsWord(at) {
		at++
	}
	return at
}

func (e *editor) startsWord(at int) bool {
	return unicode.IsSpace(e.text[at-1]) && !unicode.IsSpace(e.text[at])
}

// draw returns the rows around the cursor: at least one, and at most height.
func (e *editor) draw(width, height int) []string {
	const near = 4000 // more than fits, so that a long paste does not slow each key
	before := plain(string(e.text[max(e.cursor-near, 0):e.cursor]))
	after := plain(string(e.text[e.cursor:min(e.cursor+near, len(e.text))]))
	if after == "" || after[0] == '\n' {
		after = " " + after
	}
	under, _ := ansi.FirstGraphemeCluster(after, ansi.GraphemeWidth)
	rows := func(text string) []string { return strings.Split(ansi.Hardwrap(text, max(width, 2), true), "\n") }
	// The cursor's own style would start on the row before, where it wraps.
	lines := rows(before + after)
	upTo := rows(before + under)
	row := len(upTo) - 1
	lines[row] = strings.TrimSuffix(upTo[row], under) + paint(reverse, under) + strings.TrimPrefix(lines[row], upTo[row])
	top := max(row-max(height, 1)+1, 0)
	return lines[top:min(top+max(height, 1), len(lines))]
}
