package gemini

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

const thisSession, otherSession = "11111111-aaaa", "22222222-bbbb"

func second(n int) time.Time { return time.Date(2026, 1, 1, 10, 0, n, 0, time.UTC) }

func line(n int, fields string) string {
	return fmt.Sprintf(`{"id":"%d","timestamp":%q,%s}`, n, second(n).Format(time.RFC3339), fields)
}

func prompt(n int, text string) string {
	return line(n, fmt.Sprintf(`"type":"user","content":[{"text":%q}]`, text))
}

func note(n int, kind, text string) string {
	return line(n, fmt.Sprintf(`"type":%q,"content":%q`, kind, text))
}

func reply(n int, text string) string {
	return line(n, fmt.Sprintf(`"type":"gemini","content":%q,"model":"gemini-x","tokens":{"input":100,"output":10,"cached":30,"thoughts":5}`, text))
}

func call(n int, status string) string {
	return strings.TrimSuffix(reply(n, "I will look."), "}") + fmt.Sprintf(`,"toolCalls":[{"status":%q}]}`, status)
}

func (s *testEnv) transcript(minute, id string, lines ...string) string {
	project := filepath.Join(s.home, ".gemini", "tmp", "shop")
	path := filepath.Join(project, "chats", "session-2026-01-01T"+minute+"-"+id[:8]+".jsonl")
	s.write(filepath.Join(project, ".project_root"), s.cfg.Workdir)
	s.write(path, fmt.Sprintf("{\"sessionId\":%q}\n%s\n", id, strings.Join(lines, "\n")))
	return path
}

func TestTurnsEndAsTheTranscriptSays(t *testing.T) {
	const quota, down = "[API Error: You have exhausted your daily quota on this model.]", `[API Error: {"error":{"code":503}}]`
	copied := line(6, `"type":"gemini","content":[{"text":"old"}]`)
	truncated := note(4, "info", "⚠️  Response truncated due to token limits.")
	cut := plugins.Outcome{Ending: types.EndAnswered, Reply: "new", Cut: "max_tokens"}
	for name, c := range map[string]struct {
		lines []string
		want  plugins.Outcome
	}{
		"an answer":    {[]string{call(4, "success"), reply(5, "new")}, plugins.Outcome{Ending: types.EndAnswered, Reply: "new"}},
		"a cut answer": {[]string{truncated, reply(5, "new"), reply(5, "new")}, cut},
		"a cut step":   {[]string{truncated, call(5, "success"), reply(6, "new")}, plugins.Outcome{Ending: types.EndAnswered, Reply: "new"}},
		"a second try": {
			[]string{note(4, "info", "⚠️  Response stopped due to malformed function call."), reply(5, "new")},
			plugins.Outcome{Ending: types.EndAnswered, Reply: "new"},
		},
		"a stopped answer": {
			[]string{note(4, "info", "⚠️  Response stopped due to safety reasons."), reply(5, "new")},
			plugins.Outcome{Ending: types.EndAnswered, Reply: "new", Cut: "the model stopped due to safety reasons"},
		},
		"a running turn": {[]string{reply(4, "I will look."), call(4, "success"), `{"id":"5","ty`}, plugins.Outcome{}},
		"an interrupt":   {[]string{note(5, "info", "Request cancelled."), copied}, plugins.Outcome{Ending: types.EndInterrupted}},
		"a stopped tool": {[]string{call(4, "cancelled")}, plugins.Outcome{Ending: types.EndInterrupted}},
		"a limit":        {[]string{note(4, "error", quota)}, plugins.Outcome{Ending: types.EndLimited, Error: quota, Forgotten: true}},
		"a later 503":    {[]string{call(4, "success"), note(5, "error", down)}, plugins.Outcome{Ending: types.EndUnreachable, Error: down}},
	} {
		s := newTestEnv(t)
		lines := append([]string{prompt(1, "first"), reply(2, "old"), prompt(3, "second")}, c.lines...)
		path := s.transcript("10-00", thisSession, append(lines, prompt(20, "third"), reply(21, "later"))...)
		if got, ended := New().TurnSince(thisSession, second(3), s.context.Getenv); got != c.want || ended != (c.want.Ending != "") {
			t.Errorf("%s: %+v, %v", name, got, ended)
		}
		payload := fmt.Sprintf(`{"hook_event_name":"AfterAgent","session_id":"renamed","transcript_path":%q,"timestamp":%q,"prompt_response":"new ew"}`,
			path, second(10).Format(time.RFC3339))
		if got, ended := New().ReadHook([]byte(payload)); got.Outcome != c.want || ended != (c.want.Ending != "") || ended && got.Session != thisSession {
			t.Errorf("%s, by the hook: %+v, %v", name, got, ended)
		}
	}
}

func TestAPromptThatAHookRefusedFailsWithItsReason(t *testing.T) {
	for kind, text := range map[string]string{"warning": "Agent execution blocked: no secrets", "info": "Agent execution stopped: not today"} {
		s := newTestEnv(t)
		s.transcript("10-00", thisSession, prompt(1, "first"), reply(2, "old"),
			note(3, "warning", "Hook(s) [guard] failed for event BeforeAgent."), note(4, kind, text), prompt(5, "next"), reply(6, "later"))
		want := plugins.Outcome{Ending: types.EndFailed, Error: text, Forgotten: true}
		if got, ended := New().TurnSince(thisSession, second(3), s.context.Getenv); got != want || !ended {
			t.Errorf("%s: %+v, %v", text, got, ended)
		}
		if got, _ := New().TurnSince(thisSession, second(5), s.context.Getenv); got.Reply != "later" {
			t.Errorf("the turn after %s: %+v", text, got)
		}
	}
}

func TestUsageCountsEachReplyOnce(t *testing.T) {
	s := newTestEnv(t)
	path := s.transcript("10-00", thisSession, prompt(1, "hi"), reply(2, ""), call(2, "success"), reply(3, "done"))
	s.write(filepath.Join(filepath.Dir(path), thisSession, "helper.jsonl"), reply(9, "found"))
	usage, ok := New().Usage(thisSession, s.context.Getenv)
	if want := (types.Tokens{Input: 210, Output: 45, CacheRead: 90}); !ok || usage.Models["gemini-x"] != want || usage.Context != 110 || usage.Window != contextWindow {
		t.Errorf("usage %+v, %v", usage, ok)
	}
	if _, ok := New().Usage("", s.context.Getenv); ok {
		t.Error("a usage for no session")
	}
}

func TestCurrentSessionGoesByTheSenderLine(t *testing.T) {
	s := newTestEnv(t)
	for i, path := range []string{
		s.transcript("09-00", "00000000-old", prompt(1, "Message m4:\nof an earlier team")),
		s.transcript("10-00", thisSession, prompt(1, "Message m1:\nbefore /clear")),
		s.transcript("10-01", otherSession, prompt(1, "Message m2:\nafter /clear")),
		s.transcript("10-02", "33333333-cccc", prompt(1, "Message m3:\nfor a teammate")),
	} {
		s.must(os.Chtimes(path, second(i), second(i)))
	}
	for sender, want := range map[string]string{"Message m1:": thisSession, "Message m2:": otherSession, "Message m4:": "", "": ""} {
		got, ok := New().CurrentSession(plugins.Probe{Getenv: s.context.Getenv, Workdir: s.cfg.Workdir, Session: thisSession, SenderLine: sender})
		if got != want || ok != (want != "") {
			t.Errorf("%q: %q, %v; want %q", sender, got, ok, want)
		}
	}
}
