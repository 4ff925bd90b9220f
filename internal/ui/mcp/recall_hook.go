package mcp

import (
	"crux/internal/api"
	"crux/pkg/types"
)

// RecallAtSessionStart is Recall for an agent's SessionStart hook. It returns "" if the agent has no
// work to be reminded of.
func RecallAtSessionStart(work api.OpenWork) string {
	// Some agents run the hook only when the first message arrives. That message needs no repeating.
	if m := work.Current; m != nil && (m.Raw || m.Status == types.StatusDelivering) {
		work.Current = nil
		work.Task = nil
	}
	if work.Current == nil && len(work.Awaited) == 0 {
		return ""
	}
	return DescribeWork(work)
}
