package codex

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

func line(second int, kind, payload string) string {
	return fmt.Sprintf(`{"timestamp": "2026-01-02T03:04:%02d.000Z", "type": %q, "payload": {%s}}`+"\n", second, kind, payload)
}

func TestTurnSince(t *testing.T) {
	const complete = `"type": "task_complete", `
	failed := func(message, info string) string {
		return fmt.Sprintf(complete+`"error": {"message": %q, "codex_error_info": %s}`, message, info)
	}
	for end, want := range map[string]plugins.Outcome{
		`"type": "token_count"`:                                 {},
		complete + `"last_agent_message": "new"`:                {Ending: types.EndAnswered, Reply: "new"},
		`"type": "turn_aborted"`:                                {Ending: types.EndInterrupted},
		failed("Out of credits", `"usage_limit_exceeded"`):      {Ending: types.EndLimited, Error: "Out of credits"},
		failed("last status: 429", `{"http_status_code": 429}`): {Ending: types.EndLimited, Error: "last status: 429"},
		failed("unexpected status 502", `"other"`):              {Ending: types.EndUnreachable, Error: "unexpected status 502"},
		failed("unexpected status 401", `null`):                 {Ending: types.EndFailed, Error: "unexpected status 401"},
	} {
		_, getenv := newHome(t, map[string]string{transcript + session + ".jsonl": line(2, "event_msg", complete+`"last_agent_message": "old"`) +
			line(3, "event_msg", `"type": "task_started"`) + line(4, "event_msg", end) + `{"half`})
		// While the turn before still ran, and after this one had begun.
		for _, second := range []int{1, 4} {
			got, ended := New().TurnSince(session, time.Date(2026, 1, 2, 3, 4, second, 0, time.UTC), getenv)
			if got != want || ended != (want.Ending != "") {
				t.Errorf("%s since %d: got %+v, %v", end, second, got, ended)
			}
		}
	}
}

func TestUsage(t *testing.T) {
	child, stranger := strings.Replace(session, "58", "59", 1), strings.Replace(session, "58", "60", 1)
	opens := func(root, model string) string {
		return line(0, "session_meta", `"session_id": "`+root+`"`) + line(0, "turn_context", `"model": "`+model+`"`)
	}
	uses := func(thread string, launch int) string {
		return line(1, "token_usage_record", `"thread_id": "`+thread+`", "usage": {"input_tokens": 100, "cached_input_tokens": 30, "output_tokens": 5}`) +
			line(1, "event_msg", fmt.Sprintf(`"type": "token_count", "info": {"last_token_usage": {"total_tokens": %d}, "model_context_window": 900}`, launch))
	}
	_, getenv := newHome(t, map[string]string{
		transcript + session + ".jsonl":  opens(session, "big") + uses(session, 105) + uses(session, 210),
		transcript + child + ".jsonl":    opens(session, "small") + uses(session, 1) + uses(child, 1),
		transcript + stranger + ".jsonl": opens(stranger, "big") + uses(stranger, 1),
	})
	got, found := New().Usage(session, getenv)
	want := map[string]types.Tokens{"big": {Input: 140, CacheRead: 60, Output: 10}, "small": {Input: 70, CacheRead: 30, Output: 5}}
	if !found || !maps.Equal(got.Models, want) || got.Context != 210 || got.Window != 900 {
		t.Errorf("got %+v, %v", got, found)
	}
}

func TestAConversationThatWentBackIsFollowed(t *testing.T) {
	turn := func(second int, reply string) string {
		return line(0, "session_meta", `"session_id": "`+session+`"`) + line(0, "turn_context", `"model": "big"`) +
			line(second, "token_usage_record", `"thread_id": "`+session+`", "usage": {"output_tokens": 5}`) +
			line(second, "event_msg", `"type": "task_complete", "last_agent_message": "`+reply+`"`)
	}
	later := ".codex/sessions/2099/01/01/rollout-2099-01-01T00-00-00-" + session + "_" + strings.Replace(session, "58", "59", 1)
	_, getenv := newHome(t, map[string]string{transcript + session + ".jsonl": turn(1, "old"), later + ".jsonl": turn(3, "new")})
	if got, _ := New().TurnSince(session, time.Date(2026, 1, 2, 3, 4, 2, 0, time.UTC), getenv); got.Reply != "new" {
		t.Errorf("the turn ended as %+v", got)
	}
	if got, _ := New().Usage(session, getenv); got.Models["big"].Output != 10 {
		t.Errorf("the usage is %+v", got)
	}
	if got, _ := New().CurrentSession(plugins.Probe{Getenv: getenv, Screen: types.Screen{Title: "codex | Ready | " + session[:29] + "..."}}); got != session {
		t.Errorf("the session is %q", got)
	}
}

func TestCurrentSession(t *testing.T) {
	unused := strings.Replace(session, "58", "59", 1)
	_, getenv := newHome(t, map[string]string{transcript + session + ".jsonl": "{}", ".codex/thread-writer-locks/" + unused + ".lock": ""})
	for title, want := range map[string]string{
		"codex | Ready | " + session[:29] + "...":          session,
		"codex | Ready | " + unused[:29] + "...":           unused,
		"codex | Ready | 01a2ad58-016a-7fd0-9951-00000...": "",
		"shop": "",
	} {
		if got, sure := New().CurrentSession(plugins.Probe{Getenv: getenv, Screen: types.Screen{Title: title}}); got != want || sure != (want != "") {
			t.Errorf("%s: got %q, %v", title, got, sure)
		}
	}
}

func TestABlockedPromptIsNoAnswer(t *testing.T) {
	const prompted = `, "turn_attribution": {"turn_trigger": "user"}`
	for _, test := range []struct {
		name, trigger, between string
		want                   types.Ending
	}{
		{"blocked", prompted, "", types.EndFailed},
		{"an empty answer", prompted, line(3, "event_msg", `"type": "token_count"`), types.EndAnswered},
		{"a shell command", "", "", types.EndAnswered},
	} {
		_, getenv := newHome(t, map[string]string{transcript + session + ".jsonl": line(3, "event_msg", `"type": "task_started"`+test.trigger) +
			test.between + line(4, "event_msg", `"type": "task_complete", "last_agent_message": null`)})
		if got, _ := New().TurnSince(session, time.Time{}, getenv); got.Ending != test.want {
			t.Errorf("%s: got %+v", test.name, got)
		}
	}
}
