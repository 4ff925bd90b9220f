package task

import (
	"cmp"
	"strings"

	"crux/internal/store"
	"crux/internal/task/worktree"
	"crux/pkg/types"
)

// taskTrailer names the task in its commit message.
const taskTrailer = worktree.TaskTrailer

func trailers(t store.Task) []string { return []string{taskTrailer + t.ID, "Crux-Agent: " + t.Agent} }

// commitMessage returns the message that the agent has reported. Failing that, it returns agentMessage, which
// comes from the agent's own commits, and failing that the task's text.
func commitMessage(t store.Task, agentMessage string) string {
	message := strings.TrimSpace(types.StripControls(cmp.Or(t.Progress.CommitMessage, agentMessage)))
	if message != "" {
		return message
	}
	text := types.StripControls(strings.TrimSpace(t.Text))
	subject, body, _ := strings.Cut(text, "\n")
	if short := types.Truncate(subject, 72); short != subject {
		subject = short
		body = text
	}
	return strings.TrimSpace(cmp.Or(subject, t.ID) + "\n\n" + types.Truncate(strings.TrimSpace(body), 4<<10))
}
