package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
)

// submitActions all send the input of an agent that is idle. The first is the plain one.
var submitActions = []string{"chat:submit", "chat:queueSubmit", "chat:sendNow"}

// keymap holds the action of each chord in the input box; "" for one that was unbound.
// Its chords are in the form that normalChord gives.
type keymap map[string]string

// submitKeys returns the tmux keys that send the input under the user's key
// bindings, or nil if Enter does.
func submitKeys(getenv func(string) string) ([]string, error) {
	path := filepath.Join(configDir(getenv), "keybindings.json")
	bound := readKeymap(path)
	// The input itself takes an Enter that is bound to nothing.
	bound["enter"] = cmp.Or(bound["enter"], submitActions[0])
	if slices.Contains(submitActions, bound["enter"]) && !bound.isPrefix("enter") {
		return nil, nil
	}
	var escaped []string
	for _, action := range submitActions {
		for _, chord := range slices.Sorted(maps.Keys(bound)) {
			keys := tmuxChord(chord)
			if bound[chord] != action || keys == nil || bound.isPrefix(chord) {
				continue
			}
			if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "M-") }) {
				return keys, nil
			}
			// Such a key starts with Esc, which acts alone if the rest is late.
			if escaped == nil {
				escaped = keys
			}
		}
	}
	if escaped == nil {
		return nil, fmt.Errorf(`%s leaves no key that tmux can press to send a prompt; add "ctrl+x enter": "chat:submit" to its Chat bindings`, path)
	}
	return escaped, nil
}

// readKeymap lays the user's bindings over the defaults that send the input. Like
// Claude Code, it ignores a file that is broken anywhere.
func readKeymap(path string) keymap {
	bound := keymap{"ctrl+x enter": "chat:queueSubmit", "ctrl+x ctrl+s": "chat:sendNow", "ctrl+enter": "chat:sendNow"}
	var file struct {
		Bindings []struct {
			Context  string
			Bindings map[string]string
		}
	}
	data, err := fileutil.ReadSettings(path)
	if err != nil || json.Unmarshal(data, &file) != nil {
		return bound
	}
	for _, block := range file.Bindings {
		if block.Context != "Chat" && block.Context != "Global" {
			continue
		}
		for _, chord := range slices.Sorted(maps.Keys(block.Bindings)) {
			bound[normalChord(chord)] = block.Bindings[chord]
		}
	}
	return bound
}

// isPrefix reports that a longer chord starts with this one, so that Claude Code
// would wait for more keys.
func (k keymap) isPrefix(chord string) bool {
	for other, action := range k {
		if action != "" && strings.HasPrefix(other, chord+" ") {
			return true
		}
	}
	return false
}

var keyAliases = map[string]string{
	"control": "ctrl", "opt": "alt", "option": "alt", "meta": "alt",
	"command": "cmd", "super": "cmd", "win": "cmd", "return": "enter",
}

// modifierBits are those of the kitty keyboard protocol.
var modifierBits = map[string]int{"shift": 1, "alt": 2, "ctrl": 4, "cmd": 8}

// normalChord gives each chord one spelling: no aliases, and the modifiers sorted.
func normalChord(chord string) string {
	strokes := strings.Fields(strings.ToLower(chord))
	for i, stroke := range strokes {
		var modifiers, keys []string
		for part := range strings.SplitSeq(stroke, "+") {
			part = cmp.Or(keyAliases[part], part)
			if modifierBits[part] != 0 {
				modifiers = append(modifiers, part)
			} else {
				keys = append(keys, part)
			}
		}
		slices.Sort(modifiers)
		strokes[i] = strings.Join(append(slices.Compact(modifiers), keys...), "+")
	}
	return strings.Join(strokes, " ")
}

// tmuxChord returns the tmux keys for a chord, or nil if there are none.
func tmuxChord(chord string) (keys []string) {
	for stroke := range strings.FieldsSeq(chord) {
		more := tmuxStroke(stroke)
		if more == nil {
			return nil
		}
		keys = append(keys, more...)
	}
	return keys
}

func tmuxStroke(stroke string) []string {
	parts := strings.Split(stroke, "+")
	key := parts[len(parts)-1]
	modifiers := parts[:len(parts)-1]
	bits := 0
	for _, modifier := range modifiers {
		if modifierBits[modifier] == 0 {
			return nil
		}
		bits |= modifierBits[modifier]
	}
	letter := len(key) == 1 && key >= "a" && key <= "z"
	name := map[string]string{"enter": "Enter", "tab": "Tab"}[key]
	if letter {
		name = key
	}
	switch {
	case name == "":
		return nil
	case bits == 0:
		return []string{name}
	case bits == modifierBits["alt"]:
		return []string{"M-" + name}
	// The others are the bytes of Backspace, Tab, a new line and Enter, or end or suspend the program.
	case bits == modifierBits["ctrl"] && letter && !strings.ContainsAny(key, "hijmcdz"):
		return []string{"C-" + name}
	case key == "enter":
		// tmux sends such a key only where extended-keys is on, so its sequence is spelled out.
		return []string{"M-[", fmt.Sprintf("13;%du", bits+1)}
	}
	return nil
}
