//go:build e2e && agents

package e2e

import (
	"path/filepath"
	"testing"

	"crux/e2e/mockapi"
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
	equal(t, historyContains(tm.request("SAY:anew"), "too-long"), false)
}

// Gemini CLI sends no request that it expects not to fit, and puts the prompt back.
func TestGeminiDeclinesAConversationThatIsTooLong(t *testing.T) {
	tm := newRealTeam(t, "agents: {a: {plugin: gemini}}", geminiCLI)
	tm.write(filepath.Join(tm.root, ".gemini", "settings.json"), `{"model": {"compressionThreshold": 2}}`)
	tm.crux("up")
	tm.ask("a", mockapi.FillsGemini)
	holdsAConversationThatIsTooLong(t, tm)
	equal(t, tm.countRequests("too-long"), 0)
}
