package opencode

import (
	"crux/pkg/types"
	"crux/plugins/screen"
)

// Work returns the conversation. OpenCode folds the model's thoughts away, so hooks.js reports those.
func (Plugin) Work(s types.Screen) []string {
	s = screen.WithoutPanel(s)
	l, found := findLayout(s.Lines)
	if !found {
		return nil
	}
	return screen.Texts(l.conversation...)
}
