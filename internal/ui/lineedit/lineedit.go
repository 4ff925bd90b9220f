// Package lineedit is the text that a person is typing, with the editing keys of a shell. The dashboard
// and a connector's console both use it. Each reads the keys and draws the text in its own way.
//
// Bubbles' inputs do not fit: they turn tabs into spaces, drop what is past 10,000 lines, and wrap the
// whole text again for each key. Importing them also makes every crux command search PATH for a
// clipboard tool and, inside tmux, run `tmux info`.
package lineedit

import (
	"slices"
	"strings"
	"unicode"

	"crux/pkg/types"
)

// Editor is a text with a cursor. The zero value is empty and ready to use.
type Editor struct {
	// IsOneRow says that the text is drawn in a single row, so the keys for a line act on all of it.
	IsOneRow bool

	text   []rune
	cursor int
}

// Terminals paste line ends as carriage returns.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (e *Editor) String() string { return string(e.text) }

// IsEmpty reports whether there is no text.
func (e *Editor) IsEmpty() bool { return len(e.text) == 0 }

// Around returns up to limit characters on each side of the cursor.
func (e *Editor) Around(limit int) (before, after string) {
	start := max(e.cursor-limit, 0)
	end := min(e.cursor+limit, len(e.text))
	return string(e.text[start:e.cursor]), string(e.text[e.cursor:end])
}

// Insert adds text at the cursor. It drops control characters other than line ends and tabs.
func (e *Editor) Insert(text string) {
	added := []rune(types.StripControls(lineEnds.Replace(text)))
	e.text = slices.Insert(e.text, e.cursor, added...)
	e.cursor += len(added)
}

// SetText replaces the text, and puts the cursor at its end.
func (e *Editor) SetText(text string) {
	e.remove(0, len(e.text))
	e.Insert(text)
}

// HandleKey applies an editing key, given by Bubble Tea's name for it. It returns false for any other key.
func (e *Editor) HandleKey(key string) bool {
	previous := max(e.cursor-1, 0)
	next := min(e.cursor+1, len(e.text))
	switch key {
	case "left", "ctrl+b":
		e.cursor = previous
	case "right", "ctrl+f":
		e.cursor = next
	case "alt+left", "ctrl+left", "alt+b":
		e.cursor = e.previousWord()
	case "alt+right", "ctrl+right", "alt+f":
		e.cursor = e.nextWord()
	case "home", "ctrl+a":
		e.cursor = e.lineStart(e.cursor)
	case "end", "ctrl+e":
		e.cursor = e.lineEnd(e.cursor)
	case "up":
		e.moveToLine(e.lineStart(e.cursor) - 1)
	case "down":
		e.moveToLine(e.lineEnd(e.cursor) + 1)
	case "backspace", "shift+backspace", "ctrl+h":
		e.remove(previous, e.cursor)
	case "delete", "ctrl+d":
		e.remove(e.cursor, next)
	case "ctrl+w", "alt+backspace":
		e.remove(e.previousWord(), e.cursor)
	case "ctrl+u":
		e.remove(min(e.lineStart(e.cursor), previous), e.cursor)
	case "ctrl+k":
		e.remove(e.cursor, max(e.lineEnd(e.cursor), next))
	default:
		return false
	}
	return true
}

func (e *Editor) remove(from, to int) {
	e.text = slices.Delete(e.text, from, to)
	e.cursor = from
}

func (e *Editor) endsLine(at int) bool { return e.text[at] == '\n' && !e.IsOneRow }

func (e *Editor) lineStart(at int) int {
	for at > 0 && !e.endsLine(at-1) {
		at--
	}
	return at
}

func (e *Editor) lineEnd(at int) int {
	for at < len(e.text) && !e.endsLine(at) {
		at++
	}
	return at
}

// moveToLine moves the cursor to the same column of the line that contains at, if there is such a line.
func (e *Editor) moveToLine(at int) {
	if at < 0 || at > len(e.text) {
		return
	}
	column := e.cursor - e.lineStart(e.cursor)
	e.cursor = min(e.lineStart(at)+column, e.lineEnd(at))
}

func (e *Editor) previousWord() int {
	at := max(e.cursor-1, 0)
	for at > 0 && !e.startsWord(at) {
		at--
	}
	return at
}

func (e *Editor) nextWord() int {
	at := min(e.cursor+1, len(e.text))
	for at < len(e.text) && !e.startsWord(at) {
		at++
	}
	return at
}

func (e *Editor) startsWord(at int) bool {
	return unicode.IsSpace(e.text[at-1]) && !unicode.IsSpace(e.text[at])
}
