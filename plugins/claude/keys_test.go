package claude

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins"
)

func TestSubmitKeys(t *testing.T) {
	chat := func(bindings string) string {
		return `{"bindings": [{"context": "Chat", "bindings": {` + bindings + `}}]}`
	}
	const newline = `"enter": "chat:newline", `
	const bare = newline + `"ctrl+x enter": null, "ctrl+x ctrl+s": null, "ctrl+enter": null`
	for file, want := range map[string]string{
		"{broken":                             "[]",
		chat(`"ctrl+e": "chat:submit"`):       "[]",
		chat(`"enter": null`):                 "[]",
		chat(`"enter": "chat:queueSubmit"`):   "[]",
		chat(newline + `"ctrl+s": 1`):         "[]",
		chat(`"Return": "chat:newline"`):      "[C-x Enter]",
		chat(`"enter enter": "chat:newline"`): "[C-x Enter]",

		chat(newline + `"Control+S": "chat:submit"`):     "[C-s]",
		chat(newline + `"ctrl+k ctrl+k": "chat:submit"`): "[C-k C-k]",
		chat(newline + `"ctrl+j": "chat:submit"`):        "[C-x Enter]",
		chat(newline + `"ctrl+x": "chat:submit"`):        "[C-x Enter]",
		chat(newline + `"meta+enter": "chat:submit"`):    "[C-x Enter]",
		chat(newline + `"ctrl+x enter": null`):           "[C-x C-s]",
		chat(bare + `, "opt+enter": "chat:submit"`):      "[M-Enter]",
		chat(bare + `, "shift+enter": "chat:submit"`):    "[M-[ 13;2u]",
		chat(bare + `, "cmd+enter": "chat:submit"`):      "[M-[ 13;9u]",
		chat(bare + `, "ctrl+j": "chat:submit"`):         "no key that tmux can press",

		`{"bindings": [{"context": "Global", "bindings": {"enter": "chat:newline"}}]}`: "[C-x Enter]",
		`{"bindings": [{"context": "Select", "bindings": {"enter": "select:next"}}]}`:  "[]",
	} {
		getenv := withTranscript(t)
		writeFile(t, filepath.Join(configDir(getenv), "keybindings.json"), file)
		command, err := New().Launch(types.AgentConfig{}, plugins.LaunchContext{Dir: t.TempDir(), Getenv: getenv})
		got := fmt.Sprint(command.SubmitKeys)
		if err != nil {
			got = strings.Join(New().Advise(types.AgentConfig{}, getenv), "\n")
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", file, got, want)
		}
	}
}
