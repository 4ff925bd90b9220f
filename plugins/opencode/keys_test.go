package opencode

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSubmitKeysFollowTheUsersBindings(t *testing.T) {
	for _, c := range []struct{ file, keybinds, want string }{
		{"tui.json", `{"input_submit": "ctrl+s,return"}`, ""},
		{"tui.jsonc", `{"input_newline": "return", "input_submit": "<leader>s, ctrl+return",}`, "Escape [13;5u"},
		{"opencode.json", `{"input_newline": "enter", "input_submit": [{"key": "alt+enter"}]}`, "Escape [13;3u"},
		{"tui.json", `{"input_submit": false, "prompt_submit": "f2"}`, "F2"},
		{"tui.json", `{"input_submit": "none"}`, errNoSubmitKey.Error()},
	} {
		workdir := t.TempDir()
		if err := os.WriteFile(filepath.Join(workdir, c.file), []byte(`{"keybinds": `+c.keybinds+`}`), 0o600); err != nil {
			t.Fatal(err)
		}
		keys, err := submitKeys(workdir, environment("HOME", t.TempDir()))
		if err != nil {
			keys = []string{err.Error()}
		}
		if got := strings.Join(keys, " "); got != c.want {
			t.Errorf("%s: %q; want %q", c.keybinds, got, c.want)
		}
	}
}
