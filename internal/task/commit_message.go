package task

import (
	"cmp"
	"strings"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// taskTrailer names the task in the message of its commit.
const taskTrailer = worktree.TaskTrailer

func trailers(t store.Task) []string { return []string{taskTrailer + t.ID, "Crux-Agent: " + t.Agent} }

// commitMessage is the one that the agent has reported, or else own, that of its commits,
// or else the task's text.
func commitMessage(t store.Task, own string) string {
	if message := strings.TrimSpace(types.Printable(cmp.Or(t.Progress.CommitMessage, own))); message != "" {
		return message
	}
	text := types.Printable(strings.TrimSpace(t.Text))
	subject, body, _ := strings.Cut(text, "\n")
	if short := types.Truncate(subject, 72); short != subject {
		subject = short
		body = text
	}
	return strings.TrimSpace(cmp.Or(subject, t.ID) + "\n\n" + types.Truncate(strings.TrimSpace(body), 4<<10))
}
