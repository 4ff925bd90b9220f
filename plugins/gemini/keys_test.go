package gemini

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSubmitKeysFollowTheUsersBindings(t *testing.T) {
	const newline = `{"command": "input.newline", "key": "enter"}`
	for bindings, want := range map[string]string{
		`[{"command": "input.submit", "key": "ctrl+s"}]`: "",
		`broken`: "",
		`[` + newline + `, {"command": "input.submit", "key": "Ctrl+S"},] // mine`:                          "Escape [115;5u",
		`[{"command": "-input.submit", "key": "enter"}, {"command": "input.submit", "keys": ["up", "f5"]}]`: "F5",
		`[` + newline + `, {"command": "input.submit", "keys": ["alt+enter", "ctrl+shift+enter"]}]`:         "Escape [13;6u",
	} {
		s := newTestEnv(t)
		s.write(filepath.Join(s.home, ".gemini", "keybindings.json"), bindings)
		if got := strings.Join(s.launch().SubmitKeys, " "); got != want {
			t.Errorf("%s: %q; want %q", bindings, got, want)
		}
	}
	s := newTestEnv(t)
	s.write(filepath.Join(s.home, ".gemini", "keybindings.json"), `[`+newline+`]`)
	s.contains(strings.Join(New().Advise(s.cfg, s.context.Getenv), "\n"), "keybindings.json leaves no key")
}
