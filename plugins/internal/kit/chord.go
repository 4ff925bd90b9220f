package kit

import (
	"fmt"
	"slices"
	"strings"
)

// Chord is a key with the modifiers that are held with it, such as ctrl+s.
type Chord struct {
	// Key is in lower case.
	Key string
	// Modifiers is a sum of Shift, Alt, Ctrl and Cmd.
	Modifiers int
}

// The modifiers, with the values that they have in the kitty keyboard protocol.
const (
	Shift = 1 << iota
	Alt
	Ctrl
	Cmd
)

// Enter is the key that submits an agent's input, unless the user has chosen another.
var Enter = Chord{Key: "enter"}

var (
	modifiersByName = map[string]int{
		"shift": Shift,
		"alt":   Alt, "option": Alt, "opt": Alt, "meta": Alt,
		"ctrl": Ctrl, "control": Ctrl,
		"cmd": Cmd, "command": Cmd, "super": Cmd, "win": Cmd,
	}
	keyCodes    = map[string]rune{"enter": 13, "tab": 9, "space": 32}
	functionKey = Pattern(`^f([1-9]|1[0-2])$`)
)

// ParseChord parses a name from an agent's key bindings, such as "ctrl+enter" or "ctrl-enter".
func ParseChord(name, separator string) Chord {
	var chord Chord
	var rest []string
	for part := range strings.SplitSeq(strings.ToLower(strings.TrimSpace(name)), separator) {
		if modifier, ok := modifiersByName[part]; ok {
			chord.Modifiers |= modifier
		} else {
			rest = append(rest, part)
		}
	}
	chord.Key = strings.Join(rest, separator)
	if chord.Key == "return" {
		chord.Key = Enter.Key
	}
	return chord
}

// String returns one spelling for all the names of a chord.
func (c Chord) String() string {
	var name strings.Builder
	for _, modifier := range []string{"alt", "cmd", "ctrl", "shift"} {
		if c.Modifiers&modifiersByName[modifier] != 0 {
			name.WriteString(modifier + "+")
		}
	}
	return name.String() + c.Key
}

// IsLetter reports whether the chord's key is one of a to z.
func (c Chord) IsLetter() bool { return len(c.Key) == 1 && c.Key >= "a" && c.Key <= "z" }

// IsFunctionKey reports whether the chord is one of F1 to F12, without a modifier.
func (c Chord) IsFunctionKey() bool { return c.Modifiers == 0 && functionKey().MatchString(c.Key) }

// KittyKeys returns the tmux keys that type the chord's escape sequence in the kitty keyboard
// protocol, where code is the number of its key. A plain terminal has no bytes for a chord such as
// ctrl+enter, and tmux sends the sequence by itself only if its option extended-keys is on.
func (c Chord) KittyKeys(code rune) []string {
	return []string{"Escape", fmt.Sprintf("[%d;%du", code, c.Modifiers+1)}
}

// tmuxKeys returns the tmux keys that press the chord, or nil if crux knows none.
func (c Chord) tmuxKeys() []string {
	code := keyCodes[c.Key]
	letters := []rune(c.Key)
	if len(letters) == 1 && c.Modifiers > Shift {
		code = letters[0]
	}
	switch {
	case code != 0:
		return c.KittyKeys(code)
	case c.IsFunctionKey():
		return []string{strings.ToUpper(c.Key)}
	}
	return nil
}

// SubmitKeys returns Command.SubmitKeys, given the chords that submit the input and the chords
// that start a new line. A chord in both lists starts a new line. It reports false if tmux can
// press none that submits.
func SubmitKeys(submit, newline []Chord) ([]string, bool) {
	if slices.Contains(submit, Enter) && !slices.Contains(newline, Enter) {
		return nil, true
	}
	for _, chord := range submit {
		keys := chord.tmuxKeys()
		if keys != nil && !slices.Contains(newline, chord) {
			return keys, true
		}
	}
	return nil, false
}

// SequenceKeys returns the tmux keys for a sequence of chords, such as "ctrl+x ctrl+s". It
// returns nil if tmuxKeys does so for any of them.
func SequenceKeys(sequence, separator string, tmuxKeys func(Chord) []string) []string {
	var all []string
	for name := range strings.FieldsSeq(sequence) {
		keys := tmuxKeys(ParseChord(name, separator))
		if keys == nil {
			return nil
		}
		all = append(all, keys...)
	}
	return all
}
