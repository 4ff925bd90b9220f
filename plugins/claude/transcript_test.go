package claude

import (
	"fmt"
	"testing"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

func TestTurnSince(t *testing.T) {
	const (
		earlier = `{"type": "user", "timestamp": "2026-01-01T09:00:00Z", "message": {"content": "before"}}`
		prompt  = `{"type": "user", "timestamp": "2026-01-01T10:00:00Z", "message": {"content": "go"}}`
		command = `{"type": "user", "timestamp": "2026-01-01T10:00:00Z", "message": {"content": "<command-name>/model</command-name>"}}`
	)
	says := func(text string) string {
		return `{"type": "assistant", "message": {"id": "1", "stop_reason": "end_turn", "content": [{"type": "text", "text": "` + text + `"}]}}`
	}
	hook := func(kind string, kept bool) string {
		return fmt.Sprintf(`{"type": "system", "timestamp": "2026-01-01T10:00:00Z", "promptSubmitEnding": {"ending": {"kind": %q, "reason": "No."}, "promptKept": %t}}`, kind, kept)
	}
	const refusal = "a UserPromptSubmit hook blocked the message: No."
	answer := func(reply string) plugins.Outcome { return plugins.Outcome{Ending: types.EndAnswered, Reply: reply} }
	for name, test := range map[string]struct {
		lines []string
		want  plugins.Outcome
	}{
		"only an older turn":  {[]string{earlier, says("old")}, plugins.Outcome{}},
		"the first of two":    {[]string{earlier, says("old"), command, prompt, says("a"), prompt, says("b")}, answer("a")},
		"several blocks":      {[]string{prompt, says("a"), says("b")}, answer("a\nb")},
		"half a line":         {[]string{prompt, says("a")[:60]}, plugins.Outcome{}},
		"a subagent's answer": {[]string{prompt, `{"isSidechain": true, ` + says("a")[1:]}, plugins.Outcome{}},
		"blocked by a hook":   {[]string{earlier, says("old"), hook("blocked_by_hook", false)}, plugins.Outcome{Ending: types.EndFailed, Error: refusal, Forgotten: true}},
		"stopped by a hook":   {[]string{prompt, hook("stopped_by_hook", true)}, plugins.Outcome{Ending: types.EndFailed, Error: refusal}},
		"another's blocked":   {[]string{prompt, says("a"), hook("blocked_by_hook", false)}, answer("a")},
		"taken back":          {[]string{prompt, prompt, says("b")}, plugins.Outcome{Ending: types.EndInterrupted}},
	} {
		got, ended := New().TurnSince("old", time.Date(2026, 1, 1, 10, 0, 0, 500, time.UTC), withTranscript(t, test.lines...))
		if got != test.want || ended != (test.want.Ending != "") {
			t.Errorf("%s: %+v, %v; want %+v", name, got, ended, test.want)
		}
	}
}

func TestTheTranscriptFollowsATurnThroughItsSubagentsReport(t *testing.T) {
	getenv := withTranscript(t,
		`{"type": "user", "message": {"content": "go"}}`,
		`{"type": "assistant", "message": {"id": "1", "stop_reason": "end_turn", "content": "started"}}`,
		`{"type": "system", "subtype": "turn_duration", "pendingBackgroundAgentCount": 1}`,
		`{"type": "user", "message": {"content": "<task-notification>"}}`,
		`{"type": "assistant", "message": {"id": "2", "stop_reason": "end_turn", "content": "the answer"}}`,
		`{"type": "system", "subtype": "turn_duration"}`,
		`{"type": "user", "message": {"content": "<task-notification>"}}`,
		`{"type": "assistant", "message": {"id": "3", "stop_reason": "end_turn", "content": "a server died"}}`)
	if got, _ := New().TurnSince("old", time.Time{}, getenv); got.Reply != "the answer" {
		t.Errorf("got %+v", got)
	}
}
