package kit

import (
	"fmt"
	"slices"
	"strings"
)

// Chord is a key with its modifiers, as a file of key bindings names it.
type Chord struct {
	key string
	// modifiers has the bits of the kitty keyboard protocol.
	modifiers int
}

// Enter is the key that sends an agent's input, unless its user has chosen another.
var Enter = Chord{key: "enter"}

var (
	modifierBits = map[string]int{"shift": 1, "alt": 2, "option": 2, "opt": 2, "meta": 2, "ctrl": 4, "cmd": 8, "super": 8}
	keyCodes     = map[string]int{"enter": 13, "tab": 9, "space": 32}
	functionKey  = Pattern(`^f([1-9]|1[0-2])$`)
)

// ParseChord reads a name such as "ctrl+enter".
func ParseChord(name string) Chord {
	chord := Chord{key: strings.ToLower(strings.TrimSpace(name))}
	for {
		modifier, rest, _ := strings.Cut(chord.key, "+")
		if modifierBits[modifier] == 0 {
			break
		}
		chord.key = rest
		chord.modifiers |= modifierBits[modifier]
	}
	if chord.key == "return" {
		chord.key = Enter.key
	}
	return chord
}

// Keys returns the tmux keys that press the chord, or nil if crux knows none. A plain
// terminal has no ctrl+enter, so chords are spelled out in the kitty keyboard protocol.
func (c Chord) Keys() []string {
	code := keyCodes[c.key]
	if letters := []rune(c.key); len(letters) == 1 && c.modifiers > modifierBits["shift"] {
		code = int(letters[0])
	}
	switch {
	case c == Enter:
		return []string{"Enter"}
	case code != 0:
		return []string{"Escape", fmt.Sprintf("[%d;%du", code, c.modifiers+1)}
	case c.modifiers == 0 && functionKey().MatchString(c.key):
		return []string{strings.ToUpper(c.key)}
	}
	return nil
}

// SubmitKeysOf returns plugins.Command.SubmitKeys for an agent that sends its input on
// one list of chords, unless they are in another that starts a new line. It reports
// false if none of them can be pressed.
func SubmitKeysOf(submit, newline []Chord) ([]string, bool) {
	if slices.Contains(submit, Enter) && !slices.Contains(newline, Enter) {
		return nil, true
	}
	for _, chord := range submit {
		if keys := chord.Keys(); keys != nil && !slices.Contains(newline, chord) {
			return keys, true
		}
	}
	return nil, false
}
