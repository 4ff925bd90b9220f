//go:build e2e && agents

package e2e

import (
	"testing"

	"crux/pkg/types"
)

// holdsAConversationThatIsTooLong ends a's conversation.
func holdsAConversationThatIsTooLong(t *testing.T, tm realTeam) {
	const advice = "crux restart a --fresh"
	failed, next := tm.crux("send", "a", "FAIL:too-long"), tm.crux("send", "a", "SAY:anew")
	tm.awaitStatus(failed, types.StatusFailed)
	t.Log(tm.message(failed).Error)
	held := tm.agent("a")
	equal(t, held.Context.Full, true)
	contains(t, held.Detail, advice)
	contains(t, tm.try("report").out, "$ "+advice)
	equal(t, tm.message(next).Status, types.StatusQueued)

	tm.crux("restart", "a", "--fresh")
	equal(t, tm.crux("wait", next), "anew")
	equal(t, remembers(tm.request("SAY:anew"), "too-long"), false)
}
