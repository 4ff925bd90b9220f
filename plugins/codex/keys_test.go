package codex

import (
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
	"crux/plugins"
)

func TestKeysFollowTheUsersKeymap(t *testing.T) {
	for keymap, want := range map[string]struct{ submit, interrupt, added string }{
		``:                                      {},
		`composer.submit = ["ctrl-s", "enter"]`: {},
		`global.submit = "ctrl-f"`:              {submit: "C-f"},
		`global.submit = "f5"` + "\ncomposer.submit = 'tab'": {submit: "Tab"},
		`composer.submit = "ctrl-x ctrl-s"`:                  {submit: "C-x C-s"},
		`composer.submit = ["home", "Ctrl-Enter"]`:           {submit: "Escape [13;5u"},
		`composer.submit = "ctrl-j"`:                         {submit: "Escape [106;5u"},
		`composer.submit = "home"`:                           {submit: "Escape [57382;1u", added: "tui.keymap.composer.submit=['home', 'f19']"},
		`chat.interrupt_turn = "f6"`:                         {interrupt: "F6"},
		`chat.interrupt_turn = []`:                           {interrupt: "Escape [57383;1u", added: "tui.keymap.chat.interrupt_turn=['f20']"},
	} {
		_, getenv := newHome(t, map[string]string{".codex/config.toml": "[tui.keymap]\n" + keymap})
		command := mustLaunch(t, types.AgentConfig{}, plugins.LaunchContext{Getenv: getenv})
		added := slices.DeleteFunc(command.Args, func(arg string) bool { return !strings.Contains(arg, "keymap") })
		if strings.Join(command.SubmitKeys, " ") != want.submit || strings.Join(command.InterruptKeys, " ") != want.interrupt || strings.Join(added, " ") != want.added {
			t.Errorf("%s: submits with %q, interrupts with %q, and adds %q", keymap, command.SubmitKeys, command.InterruptKeys, added)
		}
	}
}
