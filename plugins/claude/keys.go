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
	"crux/plugins/internal/kit"
)

// submitActions are the actions that submit the input of an idle agent. The first is the
// default.
var submitActions = []string{"chat:submit", "chat:queueSubmit", "chat:sendNow"}

// keymap maps each key sequence in the input box to its action, or to "" if the user unbound it.
// The sequences are spelled as normalizeSequence returns them.
type keymap map[string]string

// submitKeys returns the tmux keys that submit the input under the user's key bindings, or nil if
// Enter does.
func submitKeys(getenv func(string) string) ([]string, error) {
	path := filepath.Join(configDir(getenv), "keybindings.json")
	bound := readKeymap(path)
	// An Enter that is bound to nothing still submits.
	bound["enter"] = cmp.Or(bound["enter"], submitActions[0])
	if slices.Contains(submitActions, bound["enter"]) && !bound.isPrefix("enter") {
		return nil, nil
	}
	var lastResort []string
	for _, action := range submitActions {
		for _, sequence := range slices.Sorted(maps.Keys(bound)) {
			keys := kit.SequenceKeys(sequence, "+", tmuxKeys)
			if bound[sequence] != action || keys == nil || bound.isPrefix(sequence) {
				continue
			}
			// An M- key starts with the byte of Esc, which acts alone if the rest arrives late.
			if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "M-") }) {
				return keys, nil
			}
			if lastResort == nil {
				lastResort = keys
			}
		}
	}
	if lastResort == nil {
		return nil, fmt.Errorf(`%s leaves no key that tmux can press to send a prompt; `+
			`add "ctrl+x enter": "chat:submit" to its Chat bindings`, path)
	}
	return lastResort, nil
}

// readKeymap returns the default bindings that submit the input, overridden by the user's. Like
// Claude Code, it ignores the whole file if any part is invalid.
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
		for _, sequence := range slices.Sorted(maps.Keys(block.Bindings)) {
			bound[normalizeSequence(sequence)] = block.Bindings[sequence]
		}
	}
	return bound
}

// isPrefix reports whether a longer sequence starts with this one, so that Claude Code would
// wait for more keys.
func (k keymap) isPrefix(sequence string) bool {
	for other, action := range k {
		if action != "" && strings.HasPrefix(other, sequence+" ") {
			return true
		}
	}
	return false
}

// normalizeSequence returns one spelling for all the ways to write a sequence of chords.
func normalizeSequence(sequence string) string {
	names := strings.Fields(sequence)
	for i, name := range names {
		names[i] = kit.ParseChord(name, "+").String()
	}
	return strings.Join(names, " ")
}

// tmuxKeys returns the tmux keys that Claude Code reads as the chord, or nil if there are none.
func tmuxKeys(chord kit.Chord) []string {
	name := map[string]string{"enter": "Enter", "tab": "Tab"}[chord.Key]
	if chord.IsLetter() {
		name = chord.Key
	}
	switch {
	case name == "":
		return nil
	case chord.Modifiers == 0:
		return []string{name}
	case chord.Modifiers == kit.Alt:
		return []string{"M-" + name}
	// With Ctrl, these letters are the bytes of Backspace, Tab, a new line and Enter, or end or suspend the program.
	case chord.Modifiers == kit.Ctrl && chord.IsLetter() && !strings.ContainsAny(name, "hijmcdz"):
		return []string{"C-" + name}
	case chord.Key == "enter":
		// This is the sequence of Chord.KittyKeys, with its first two bytes as one key.
		return []string{"M-[", fmt.Sprintf("13;%du", chord.Modifiers+1)}
	}
	return nil
}
