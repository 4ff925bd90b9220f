package mcp

import (
	"cmp"
	"fmt"
	"strings"

	"crux/internal/api"
	"crux/pkg/types"
)

// DescribeWork tells an agent its role and its open work. The text stands alone, so it also serves after the
// agent's conversation has been cleared or compacted.
func DescribeWork(work api.OpenWork) string {
	lines := []string{fmt.Sprintf("You are %q, with the role %q, in a team that crux runs.", work.Agent, work.Role)}
	if work.CanMessage != nil {
		lines = append(lines, "You may address only the roles ["+strings.Join(work.CanMessage, ", ")+"].")
	}
	if t := work.Task; t != nil {
		lines = append(lines, fmt.Sprintf("You hold task %s (%s), on the branch %s of your own worktree: %q",
			t.ID, t.Status, t.Branch, excerpt(t.ID, t.Text, 4000)))
		if t.Status == types.TaskWorking {
			lines = append(lines, "Before you end a turn on it, call report_task with done, or with needs_input and your question.")
		}
	}
	if m := work.Current; m != nil {
		lines = append(lines, fmt.Sprintf("Your open message is %s from %s: %q", m.ID, m.From, excerpt(m.ID, m.Text, 4000)))
	}
	for _, m := range work.Awaited[:min(len(work.Awaited), maxListed)] {
		lines = append(lines, fmt.Sprintf("You await the reply to %s, which you sent to %s (%s): %q",
			m.ID, cmp.Or(m.Agent, m.To), m.Status, excerpt(m.ID, m.Text, 200)))
	}
	return strings.Join(lines, "\n")
}

func excerpt(id, text string, limit int) string {
	return types.TruncateWith(text, limit, fmt.Sprintf("… [%d more bytes of %s are left out]", len(text)-limit, id))
}
