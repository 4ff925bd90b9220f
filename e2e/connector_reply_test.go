//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crux/pkg/types"
)

func TestCommandConnectorsGiveTheWholeReplyOrFail(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {claude: {plugin: claudecode}, codex: {plugin: 'lua:codex'}, cursor: {plugin: cursor}}")
	script := filepath.Join(tm.logs, "script")
	tm.stubProgram("claude", fmt.Sprintf(". %q", script))
	tm.stubProgram("codex", fmt.Sprintf(". %q", script))
	tm.stubProgram("cursor-agent", fmt.Sprintf("exec %q", acpBinary()))
	tm.crux("up")
	const (
		crash   = `echo connect ECONNREFUSED 127.0.0.1:5432 >&2; exit 1`
		begins  = `echo '{"type":"system","subtype":"init"}';`
		result  = `echo '{"type":"result","subtype":"success","result":"%s","stop_reason":"%s"}';`
		says    = `echo '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}';`
		stops   = `echo '{"type":"stream_event","event":{"type":"message_delta","delta":{"stop_reason":"%s"}}}';`
		message = `echo '{"type":"item.completed","item":{"type":"agent_message","text":"%s"}}';`
		ends    = `echo '{"type":"turn.completed"}';`
	)
	f := fmt.Sprintf
	for _, c := range []struct{ agent, script, reply, failure string }{
		{"claude", crash, "", "status 1"},
		{"claude", "printf progress...;" + f(result, "Do NOT merge", "end_turn"), "Do NOT merge", ""},
		{"claude", begins + f(result, "started", "end_turn") + begins + crash, "", "status 1"},
		{"claude", f(result, "half", "max_tokens"), types.CutByTokens.Mark("half"), ""},
		{"claude", f(says+stops+says+stops+result, "Do NOT", "max_tokens", " merge", "end_turn", " merge", "end_turn"), "Do NOT merge", ""},
		{"claude", f(says+stops+says+stops+result, "A look.", "tool_use", "Fine.", "end_turn", "Fine.", "end_turn"), "Fine.", ""},
		{"codex", crash, "", "status 1"},
		{"codex", f(message, "Merge?") + "printf progress...;" + f(message, "No.") + ends, "No.", ""},
		{"codex", f(message, "Merge?") + `printf '{"type":"item.completed","item":{"type":"agent_mprogress\nessage","text":"No."}}\n';` + ends, "", "broke into"},
		{"codex", f(message, "half") + `echo '{"type":"turn.failed","error":{"message":"Incomplete response returned, reason: max_output_tokens"}}'`, types.CutByTokens.Mark("half"), ""},
		{"cursor", "say Error: connect ECONNREFUSED 127.0.0.1:5432", "", "ECONNREFUSED"},
	} {
		tm.write(script, c.script)
		id := tm.crux("send", c.agent, c.script)
		tm.eventually("the message to end, or to be queued again", func() bool {
			m := tm.message(id)
			return !m.Status.IsOpen() || m.Error != ""
		})
		m := tm.message(id)
		if failed := m.Status == types.StatusFailed && strings.Contains(m.Error, c.failure); m.Reply != c.reply || failed != (c.failure != "") {
			t.Errorf("%s, %s: got %s, with the reply %q and the error %q", c.agent, c.script, m.Status, m.Reply, m.Error)
			tm.try("cancel", id)
			tm.try("resume", c.agent)
		}
	}
}
