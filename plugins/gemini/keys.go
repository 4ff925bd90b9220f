package gemini

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/plugins/internal/kit"
)

const submitCommand, newlineCommand = "input.submit", "input.newline"

// submitKeys returns the tmux keys that submit the input, or nil if Enter does.
func submitKeys(getenv func(string) string) ([]string, error) {
	path := filepath.Join(userDir(getenv), "keybindings.json")
	var changes []struct {
		Command, Key string
		Keys         []string
	}
	data, _ := fileutil.ReadSettings(path)
	if json.Unmarshal(kit.WithoutTrailingCommas(kit.WithoutComments(data)), &changes) != nil {
		changes = nil // Gemini CLI also ignores a file that it cannot read
	}
	bound := map[string][]kit.Chord{submitCommand: {kit.Enter}}
	for _, name := range []string{"ctrl+enter", "cmd+enter", "alt+enter", "shift+enter", "ctrl+j"} {
		bound[newlineCommand] = append(bound[newlineCommand], kit.ParseChord(name, "+"))
	}
	for _, change := range changes {
		command, removes := strings.CutPrefix(change.Command, "-")
		for _, name := range append(change.Keys, change.Key) {
			chord := kit.ParseChord(name, "+")
			bound[command] = slices.DeleteFunc(bound[command], func(old kit.Chord) bool { return old == chord })
			if !removes {
				bound[command] = append(bound[command], chord)
			}
		}
	}
	keys, ok := kit.SubmitKeys(bound[submitCommand], bound[newlineCommand])
	if !ok {
		return nil, fmt.Errorf("%s leaves no key with which crux can send a message; bind one such as ctrl+s to %s",
			path, submitCommand)
	}
	return keys, nil
}
