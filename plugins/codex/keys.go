package codex

import (
	"fmt"
	"slices"
	"strings"

	"crux/plugins/internal/kit"
)

// keyAction is an action for which crux presses a key that the user may have rebound. The keys
// that answer a dialog and clear the input cannot be rebound.
type keyAction struct {
	// settings are the config keys that can bind it, highest priority first.
	settings []string
	// spareBinding is a key that no keyboard has, so the user has not bound it.
	defaultBinding, spareBinding string
}

var (
	submitAction    = keyAction{[]string{"tui.keymap.composer.submit", "tui.keymap.global.submit"}, "enter", "f19"}
	interruptAction = keyAction{[]string{"tui.keymap.chat.interrupt_turn"}, "esc", "f20"}
)

// keys returns the tmux keys for the action, or nil if its default key works. If tmux can press
// none of the user's bindings, it also returns the flags that add spareBinding.
func (a keyAction) keys(config layers) (keys, flags []string) {
	bindings, set := a.bindings(config)
	if !set || slices.Contains(bindings, a.defaultBinding) {
		return nil, nil
	}
	for _, binding := range bindings {
		if keys := kit.SequenceKeys(binding, "-", tmuxKeys); keys != nil {
			return keys, nil
		}
	}
	return tmuxKeys(kit.Chord{Key: a.spareBinding}), settingFlag(a.settings[0], append(bindings, a.spareBinding))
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

// keyCodes are the keys' numbers in the kitty keyboard protocol, which Codex reads on any terminal.
var keyCodes = map[string]rune{"enter": 13, "tab": 9, "esc": 27, "escape": 27, "space": 32, "f19": 57382, "f20": 57383}

// tmuxKeys returns the tmux keys that Codex reads as the chord, or nil if there are none.
func tmuxKeys(chord kit.Chord) []string {
	letters := []rune(chord.Key)
	switch {
	// With Ctrl, these letters are the bytes of Backspace, Tab, a new line and Enter.
	case chord.Modifiers == kit.Ctrl && chord.IsLetter() && !strings.ContainsAny(chord.Key, "hijm"):
		return []string{"C-" + chord.Key}
	case chord == kit.Chord{Key: "tab"}:
		return []string{"Tab"}
	case chord.IsFunctionKey():
		return []string{strings.ToUpper(chord.Key)}
	case len(letters) == 1:
		return chord.KittyKeys(letters[0])
	case keyCodes[chord.Key] != 0:
		return chord.KittyKeys(keyCodes[chord.Key])
	}
	return nil
}
