package pluginloader

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"crux/generic"
	"crux/pkg/types"
	"crux/plugins"
)

// everyPlugin returns the adapters, and a regex plugin that has every pattern.
func everyPlugin(f *testing.F) map[string]Plugin {
	specs := map[string]generic.Spec{"regex": {Binary: "tool", Patterns: generic.Patterns{
		ReadyPattern: `^> $`, BusyPattern: `\.\.\.$`, ErrorPattern: `Error: (.+)`, RateLimitPattern: `^rate limit`,
		UnreachablePattern: `^offline`, BlockedPattern: `\[y/n\]`,
	}}}
	all := map[string]Plugin{}
	for _, name := range append(Adapters(), "regex") {
		plugin, err := Load(name, specs)
		if err != nil {
			f.Fatal(err)
		}
		all[name] = plugin
	}
	return all
}

// Whatever is on a screen, what is read from it does not contradict itself.
func FuzzScreen(f *testing.F) {
	states, _ := filepath.Glob("../../plugins/*/testdata/screens/*")
	for _, state := range states {
		paths, _ := filepath.Glob(state + "/*.ansi")
		if len(paths) == 0 {
			f.Fatalf("%s has no screen", state)
		}
		var label struct {
			Title  string
			Cursor types.Cursor
			Width  int
		}
		capture, _ := os.ReadFile(paths[0])
		data, _ := os.ReadFile(strings.TrimSuffix(paths[0], ".ansi") + ".json")
		if err := json.Unmarshal(data, &label); err != nil {
			f.Fatal(err)
		}
		f.Add(string(capture), label.Title, uint8(label.Cursor.X), uint8(label.Cursor.Y), uint8(label.Width))
	}
	for _, seed := range []string{"", "Error: no\n> ", "> draft", "sure? [y/n]"} {
		f.Add(seed, "", uint8(2), uint8(strings.Count(seed, "\n")), uint8(20))
	}
	all := everyPlugin(f)
	f.Fuzz(func(t *testing.T, capture, title string, x, y, width uint8) {
		for name, plugin := range all {
			screen := types.ParseScreen(capture)
			screen.Title, screen.Cursor, screen.Width = title, &types.Cursor{X: int(x), Y: int(y)}, int(width)
			obs := plugin.Read(screen)
			switch {
			case obs.State == "":
				t.Errorf("%s names no state", name)
			case obs.Idle && (obs.State == types.StateBusy || obs.State == types.StateBlocked || obs.State == types.StateUnknown):
				t.Errorf("%s would be typed into while it is %s", name, obs.State)
			case obs.Idle && (obs.Row < 0 || obs.Row > max(len(screen.Lines)-1, int(y))):
				t.Errorf("%s has its prompt in row %d of %d", name, obs.Row, len(screen.Lines))
			case obs.Request != nil && obs.State != types.StateBlocked:
				t.Errorf("%s asks %+v while it is %s", name, obs.Request, obs.State)
			case obs.Request != nil && obs.Request.Approve != nil && reflect.DeepEqual(obs.Request.Approve, obs.Request.Deny):
				t.Errorf("%s approves and denies with %q", name, obs.Request.Deny)
			case strings.Contains(obs.Detail+obs.Input, "\x1b") && !strings.Contains(title, "\x1b"):
				t.Errorf("%s passes on an escape in %q or %q", name, obs.Detail, obs.Input)
			}
			if outcome := plugin.Judge(capture); outcome.Ending == "" || outcome.Wait < 0 {
				t.Errorf("%s judges the turn as %+v", name, outcome)
			}
		}
	})
}

// A hook's signal is whole, and half a payload is none.
func FuzzHook(f *testing.F) {
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "BeforeAgent", "AfterAgent"} {
		f.Add(`{"hook_event_name":"` + event + `","session_id":"s","prompt":"hi","last_assistant_message":"API Error: 429","error":"unknown"}`)
	}
	all := everyPlugin(f)
	f.Fuzz(func(t *testing.T, payload string) {
		var names struct {
			Path string `json:"transcript_path"`
		}
		_ = json.Unmarshal([]byte(payload), &names)
		if names.Path != "" {
			return // the fuzzer must not choose a file to open
		}
		for name, plugin := range all {
			signal, ok := plugin.ReadHook([]byte(payload))
			if !ok {
				continue
			}
			if signal.Kind == "" || (signal.Kind == plugins.TurnEnded) != (signal.Outcome.Ending != "") {
				t.Errorf("%s reads %+v", name, signal)
			}
			whole := strings.TrimSpace(payload)
			if signal, ok := plugin.ReadHook([]byte(whole[:len(whole)-1])); ok {
				t.Errorf("%s reads %+v in a payload that is cut", name, signal)
			}
		}
	})
}

// A line that is half written changes nothing, and no transcript lowers a budget's count.
func FuzzTranscript(f *testing.F) {
	const session, at = "11111111-2222-3333-4444-555555555555", `"timestamp":"2026-01-02T03:04:05Z"`
	f.Add(`{"type":"user",` + at + `,"message":{"content":"hi"}}
{"type":"assistant","message":{"id":"a","model":"m","stop_reason":"end_turn","content":[{"type":"text","text":"ok"}],"usage":{"input_tokens":30,"output_tokens":4}}}`)
	f.Add(`{"type":"event_msg",` + at + `,"payload":{"type":"task_started"}}
{"type":"token_usage_record","payload":{"usage":{"input_tokens":30,"cached_input_tokens":10,"output_tokens":4}}}
{"type":"event_msg",` + at + `,"payload":{"type":"task_complete","last_agent_message":"ok"}}`)
	f.Add(`{"id":"1","type":"user",` + at + `,"content":[{"text":"hi"}]}
{"id":"2","type":"gemini","model":"m","content":"ok","tokens":{"input":30,"output":4,"cached":10}}`)
	home, all := f.TempDir(), everyPlugin(f)
	getenv := func(name string) string { return map[string]string{"HOME": home}[name] }
	paths := map[string]string{
		"claude": ".claude/projects/shop/" + session + ".jsonl",
		"codex":  ".codex/sessions/2026/01/02/rollout-x-" + session + ".jsonl",
		"gemini": ".gemini/tmp/shop/chats/session-x-11111111.jsonl",
	}
	f.Fuzz(func(t *testing.T, lines string) {
		for name, path := range paths {
			path = filepath.Join(home, path)
			read := func(lines string) (plugins.Outcome, types.Usage) {
				text := `{"sessionId":"` + session + `","payload":{"session_id":"` + session + `"}}` + "\n" + lines
				if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
					t.Fatalf("cannot write %s", path)
				}
				outcome, ended := all[name].TurnSince(session, time.Time{}, getenv)
				usage, found := all[name].Usage(session, getenv)
				if !found || ended != (outcome.Ending != "") {
					t.Errorf("%s: found %v, ended %v, in %+v", name, found, ended, outcome)
				}
				return outcome, usage
			}
			outcome, usage := read(lines)
			if later, used := read(lines + "\n" + `{"type":"user","usage":"`); later != outcome || !reflect.DeepEqual(used, usage) {
				t.Errorf("%s: half a line turns %+v, %+v into %+v, %+v", name, outcome, usage, later, used)
			}
			for _, used := range usage.Models {
				if min(used.Input, used.Output, used.CacheRead, used.CacheWrite, used.Total()) < 0 {
					t.Errorf("%s counts %+v", name, used)
				}
			}
		}
	})
}
