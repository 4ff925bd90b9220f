package codex

import (
	"slices"

	"crux/pkg/types"
	"crux/plugins/screen"
)

// Work returns the conversation, and the heading of the status line, where the model's thoughts show.
// It leaves out the tip under that line, and the count of retries.
func (Plugin) Work(s types.Screen) []string {
	s = screen.Normalize(s)
	input, found := findInput(s)
	if !found {
		return nil
	}
	work := screen.Texts(input.Above...)
	status := lastEntry(input.Above)
	if !status.isStatus(input.isStyled) {
		return work
	}
	statusRows := screen.Texts(status.lines...)
	work = slices.DeleteFunc(work, func(row string) bool { return slices.Contains(statusRows, row) })
	if readStatus(status).Detail != "" {
		return work // it is retrying
	}
	return append(work, statusLine().FindStringSubmatch(status.lines[0].Text)[1])
}
