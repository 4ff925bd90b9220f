package codex

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"crux/plugins/internal/kit"
)

// keyAction is something that crux does by a key that the user may have rebound.
// The keys that answer a dialog and clear the input cannot be rebound.
type keyAction struct {
	// settings are where its bindings can be, the strongest first.
	settings []string
	// defaultBinding is its default binding, and spare is one that no keyboard has.
	defaultBinding, spareBinding string
}

var (
	submitAction    = keyAction{[]string{"tui.keymap.composer.submit", "tui.keymap.global.submit"}, "enter", "f19"}
	interruptAction = keyAction{[]string{"tui.keymap.chat.interrupt_turn"}, "esc", "f20"}
)

// keys returns the tmux keys for the action, or nil if its usual key works. If tmux
// can press none of the user's, it also returns the flags that add the spare one.
func (a keyAction) keys(config layers) (keys, flags []string) {
	bindings, set := a.bindings(config)
	if !set || slices.Contains(bindings, a.defaultBinding) {
		return nil, nil
	}
	for _, binding := range bindings {
		if keys := tmuxChord(binding); keys != nil {
			return keys, nil
		}
	}
	return tmuxChord(a.spareBinding), settingFlag(a.settings[0], append(bindings, a.spareBinding))
}

func (a keyAction) bindings(config layers) (bindings []string, set bool) {
	for _, name := range a.settings {
		switch value := config.get(name).(type) {
		case string:
			return []string{value}, true
		case []any:
			for _, binding := range value {
				bindings = append(bindings, fmt.Sprint(binding))
			}
			return bindings, true
		}
	}
	return nil, false
}

// tmuxChord returns the tmux keys for a binding such as "ctrl-x ctrl-s", or nil.
func tmuxChord(binding string) []string {
	var keys []string
	for stroke := range strings.FieldsSeq(strings.ToLower(binding)) {
		more := tmuxStroke(stroke)
		if more == nil {
			return nil
		}
		keys = append(keys, more...)
	}
	return keys
}

// The numbers of the kitty keyboard protocol, which Codex reads on any terminal.
var (
	modifierBits = map[string]int{"shift": 1, "alt": 2, "option": 2, "ctrl": 4, "control": 4}
	keyCodes     = map[string]rune{"enter": 13, "return": 13, "tab": 9, "esc": 27, "escape": 27, "space": 32, "f19": 57382, "f20": 57383}
)

// plainStroke matches those that every terminal can send. The other letters with
// Ctrl are the bytes of Backspace, Tab, a new line and Enter.
var plainStroke = kit.Pattern(`^(?:ctrl-[a-gkln-z]|f[1-9]|f1[0-2]|tab)$`)

func tmuxStroke(stroke string) []string {
	if plainStroke().MatchString(stroke) {
		return []string{strings.NewReplacer("ctrl-f", "C-f", "ctrl-", "C-", "f", "F", "tab", "Tab").Replace(stroke)}
	}
	parts := strings.Split(stroke, "-")
	key := parts[len(parts)-1]
	modifiers := parts[:len(parts)-1]
	bits := 0
	for _, modifier := range modifiers {
		if modifierBits[modifier] == 0 {
			return nil
		}
		bits |= modifierBits[modifier]
	}
	code := keyCodes[key]
	if utf8.RuneCountInString(key) == 1 {
		code, _ = utf8.DecodeRuneInString(key)
	}
	if code == 0 {
		return nil
	}
	// tmux would send such a key only where extended-keys is on, so its sequence is spelled out.
	return []string{"Escape", fmt.Sprintf("[%d;%du", code, bits+1)}
}
