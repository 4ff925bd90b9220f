//go:build e2e && agents

package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"crux/pkg/types"
)

// aCutAnswerIsNeverTakenForWhole has the model reach its limit on output tokens.
func aCutAnswerIsNeverTakenForWhole(t *testing.T, tm realTeam, k agentKind) {
	id := tm.crux("send", "a", "STOP:tokens SAY:Do NOT\n"+`REST:HOLD:rest SAY:\nmerge`)
	switch k.plugin {
	case "claude": // it has the model go on
		tm.eventually("the first piece to be recorded", func() bool {
			paths, _ := filepath.Glob(filepath.Join(tm.home, ".claude", "projects", "*", "*.jsonl"))
			transcript, _ := os.ReadFile(paths[0])
			return bytes.Contains(transcript, []byte(`"stop_reason":"max_tokens"`))
		})
		tm.model.Release("rest")
		equal(t, tm.crux("wait", id), "Do NOT\nmerge")
	case "codex":
		tm.mustFail(1, "max_output_tokens", "wait", id)
	default:
		equal(t, tm.crux("wait", id), types.CutByTokens.Mark("Do NOT"))
	}
}
