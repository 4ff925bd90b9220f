package claude

import (
	"crux/pkg/types"
	"crux/plugins/screen"
)

// tokenCount matches the count in the status line, which is the only sign that the model is thinking.
var tokenCount = screen.NewPattern(`[\d.]+[km]? tokens`)

// Work returns the conversation without the status line and the tips under it, and that line's count of tokens.
func (Plugin) Work(s types.Screen) []string {
	s = screen.Normalize(s)
	input, found := findInput(s)
	if !found {
		return nil
	}
	entries := parseEntries(input.conversation)
	var work []string
	last := len(entries) - 1
	for last >= 0 && entries[last].mark == markResult {
		last--
	}
	if last >= 0 && (entries[last].mark == markStatus || spinner.MatchLine(entries[last].lines[0])) {
		work = append(work, tokenCount().FindString(entries[last].text(input.width)))
		entries = entries[:last]
	}
	for _, e := range entries {
		work = append(work, screen.Texts(e.lines...)...)
	}
	return work
}
