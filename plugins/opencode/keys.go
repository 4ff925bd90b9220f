package opencode

import (
	"encoding/json"
	"errors"
	"strings"

	"crux/plugins/internal/kit"
)

var errNoSubmitKey = errors.New(`OpenCode's keybinds leave no key with which crux can send a message; ` +
	`add one such as ctrl+s to "input_submit" in tui.json`)

// submitKeys returns the tmux keys that submit the input, or nil if Enter does.
func submitKeys(workdir string, getenv func(string) string) ([]string, error) {
	// At start-up, OpenCode moves keybinds from opencode.json to tui.json, so both count.
	config := serverFiles.read(workdir, getenv).merge(tuiFiles.read(workdir, getenv))
	defaults := object{{"input_submit", "return"}, {"input_newline", "shift+return,ctrl+return,alt+return,ctrl+j"}}
	bound := defaults.merge(config.at("keybinds"))
	submit := append(parseBinding(bound.get("input_submit")), parseBinding(bound.get("prompt_submit"))...)
	keys, ok := kit.SubmitKeys(submit, parseBinding(bound.get("input_newline")))
	if !ok {
		return nil, errNoSubmitKey
	}
	return keys, nil
}

// parseBinding returns a binding's chords. A binding is a string of names separated by commas,
// an object with such a string under "key", or a list of either.
func parseBinding(binding any) (all []kit.Chord) {
	switch binding := binding.(type) {
	case string:
		for name := range strings.SplitSeq(binding, ",") {
			all = append(all, kit.ParseChord(name, "+"))
		}
	case object:
		return parseBinding(binding.get("key"))
	case map[string]any:
		return parseBinding(binding["key"])
	case json.RawMessage:
		var list []any
		_ = json.Unmarshal(binding, &list) // false binds nothing
		for _, item := range list {
			all = append(all, parseBinding(item)...)
		}
	}
	return all
}
