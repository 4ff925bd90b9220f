package claude

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

func TestAnAnswerInPiecesIsJoined(t *testing.T) {
	user := func(prompt, fields string) string {
		return fmt.Sprintf(`{"type":"user","timestamp":"2026-01-01T10:00:00Z","promptId":%q,%s}`, prompt, fields)
	}
	says := func(stop, text string) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"stop_reason":%q,"content":[{"type":"text","text":%[1]q}]}}`, text, stop)
	}
	prompt, next := user("p", `"message":{"content":"go"}`), user("q", `"message":{"content":"next"}`)
	goOn := user("p", `"isMeta":true,"message":{"content":"Go on."}`)
	result := user("p", `"message":{"content":[{"type":"tool_result"}]}`)
	start, end := []string{prompt, says("max_tokens", "Do N"), goOn}, says("end_turn", " merge")
	for name, c := range map[string]struct {
		lines       []string
		prompt      string
		want        string
		recorded    bool
		wantsMarked bool
	}{
		"three pieces":       {lines: []string{says("max_tokens", "OT"), goOn, end, next, says("end_turn", "Later")}, prompt: "p", want: "Do NOT merge", recorded: true},
		"a tool between":     {lines: []string{says("tool_use", "ow"), result, end}, prompt: "p", want: "merge", recorded: true},
		"a cut tool call":    {lines: []string{result, end}, prompt: "p", want: "merge", recorded: true},
		"the turn after":     {lines: []string{end, next}, prompt: "q", want: "merge"},
		"an unrecorded turn": {lines: []string{end}, prompt: "q", want: "merge"},
		"an unrecorded end":  {prompt: "p", want: "merge", wantsMarked: true},
	} {
		getenv := withTranscript(t, slices.Concat(start, c.lines)...)
		path, _ := findTranscript("old", getenv)
		signal, _ := New().ReadHook(fmt.Appendf(nil, `{"hook_event_name":"Stop","transcript_path":%q,"prompt_id":%q,"last_assistant_message":"merge"}`, path, c.prompt))
		if got := signal.Outcome; got.Reply != c.want || (got.Cut != "") != c.wantsMarked {
			t.Errorf("%s, by the hook: %+v", name, got)
		}
		if got, _ := New().TurnSince("old", time.Time{}, getenv); c.recorded && got != (plugins.Outcome{Ending: types.EndAnswered, Reply: c.want}) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
