package opencode

import (
	"database/sql"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

// store has the columns of OpenCode's that the adapter reads. Its clock ticks with each message.
type store struct {
	*testing.T
	db     *sql.DB
	getenv func(string) string
	now    int64
}

func newStore(t *testing.T) *store {
	path := filepath.Join(t.TempDir(), "a #1.db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	s := &store{T: t, db: db, getenv: environment("OPENCODE_DB", path)}
	s.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
		CREATE TABLE session (id, parent_id, directory, title, time_updated);
		CREATE TABLE message (id, session_id, time_created, data);
		CREATE TABLE part (id INTEGER PRIMARY KEY, message_id, data)`)
	return s
}

func (s *store) exec(statement string, args ...any) {
	s.Helper()
	if _, err := s.db.Exec(statement, args...); err != nil {
		s.Fatal(err)
	}
}

func (s *store) session(id, parent, dir, title string) {
	s.exec(`INSERT INTO session VALUES (?, nullif(?, ''), ?, ?, 0)`, id, parent, dir, title)
}

// add stores messages, each written as its JSON and its parts', with | between them.
func (s *store) add(session string, messages ...string) {
	for _, m := range messages {
		s.now += 10
		pieces := strings.Split(m, "|")
		s.exec(`INSERT INTO message VALUES (?1, ?2, ?1, json_patch(json_object('time', json_object('created', ?1, 'completed', ?1 + 1)), ?3))`, s.now, session, pieces[0])
		for _, p := range pieces[1:] {
			s.exec(`INSERT INTO part VALUES (NULL, ?, ?)`, s.now, p)
		}
	}
}

func textPart(text string) string { return fmt.Sprintf(`|{"type": "text", "text": %q}`, text) }
func prompt(text string) string   { return `{"role": "user"}` + textPart(text) }
func step(fields string) string   { return `{"role": "assistant", ` + fields + `}` }
func answer(text string) string   { return step(`"finish": "stop"`) + textPart(text) }

func TestTurnSince(t *testing.T) {
	tool := func(status string) string {
		return step(`"finish": "tool-calls"`) + textPart("Looking.") + `|{"type": "tool", "state": {"status": "` + status + `"}}`
	}
	refusal := func(data string) string {
		return step(`"error": {"name": "APIError", "data": {"message": "no", ` + data + `}}`)
	}
	answered := plugins.Outcome{Ending: types.EndAnswered, Reply: "Done."}
	interrupted := plugins.Outcome{Ending: types.EndInterrupted}
	for name, c := range map[string]struct {
		after []string
		want  plugins.Outcome
	}{
		"not begun":         {nil, plugins.Outcome{}},
		"running":           {[]string{step(`"time": {"completed": null}`)}, plugins.Outcome{}},
		"between steps":     {[]string{tool("completed")}, plugins.Outcome{}},
		"answered":          {[]string{tool("error"), answer("Done."), prompt("next"), answer("Other.")}, answered},
		"prompt queued":     {[]string{step(`"finish": "tool-calls", "time": {"completed": 999}`), prompt("also"), answer("Done.")}, answered},
		"tool refused":      {[]string{tool("error"), prompt("next"), answer("Other.")}, interrupted},
		"stopped":           {[]string{step(`"error": {"name": "MessageAbortedError"}`)}, interrupted},
		"stopped retrying":  {[]string{step(`"cost": 0`)}, interrupted},
		"key refused":       {[]string{refusal(`"statusCode": 401`)}, plugins.Outcome{Ending: types.EndFailed, Error: "no"}},
		"connection closed": {[]string{refusal(`"isRetryable": true`)}, plugins.Outcome{Ending: types.EndUnreachable, Error: "no"}},
		"out of tokens": {
			[]string{step(`"finish": "length"`) + textPart("Do")},
			plugins.Outcome{Ending: types.EndAnswered, Reply: "Do", Cut: types.CutByTokens},
		},
		"filtered": {
			[]string{step(`"finish": "content-filter"`) + textPart("Do")},
			plugins.Outcome{Ending: types.EndAnswered, Reply: "Do", Cut: "a content filter stopped the model"},
		},
		"limited": {
			[]string{refusal(`"statusCode": 429, "responseHeaders": {"retry-after": "60"}`)},
			plugins.Outcome{Ending: types.EndLimited, Error: "no", Wait: time.Minute},
		},
		"compacted": {[]string{
			tool("completed"), `{"role": "user"}|{"type": "compaction", "auto": true}`,
			step(`"agent": "compaction", "finish": "stop"`) + textPart("Summary."), prompt("Continue"), answer("Done."),
		}, answered},
	} {
		s := newStore(t)
		s.add("s", prompt("before"), answer("Old."))
		since := time.UnixMilli(s.now + 5)
		s.add("s", append([]string{prompt("this")}, c.after...)...)
		if got, ended := New().TurnSince("s", since, s.getenv); got != c.want || ended != (c.want.Ending != "") {
			t.Errorf("%s: %+v, %v; want %+v", name, got, ended, c.want)
		}
	}
}

func TestCurrentSession(t *testing.T) {
	s, dir, long := newStore(t), t.TempDir(), strings.Repeat("long ", 10)
	s.session("mine", "", dir, "Same")
	s.session("theirs", "", dir, "Same")
	s.session("child", "mine", dir, long)
	s.session("own", "", dir, long)
	s.session("elsewhere", "", "/other", long)
	s.add("mine", prompt("[crux] m1:\nwork"))
	s.add("theirs", prompt("[crux] m2:\n[crux] m1:"), answer("[crux] m1:"))
	s.add("child", prompt("[crux] m1:"))
	s.add("elsewhere", prompt("[crux] m1:"))
	for _, c := range []struct{ line, title, want string }{
		{"[crux] m1:", "OC | Same", "mine"},
		{"[crux] m3:", "OC | Same", ""},
		{"", "OC | Same", ""},
		{"", "OC | " + long[:37] + "…", "own"},
		{"", "OpenCode", ""},
	} {
		probe := plugins.Probe{Workdir: dir, Getenv: s.getenv, SenderLine: c.line, Screen: types.Screen{Title: c.title}}
		if got, found := New().CurrentSession(probe); got != c.want || found != (c.want != "") {
			t.Errorf("line %q, title %q: session %q; want %q", c.line, c.title, got, c.want)
		}
	}
}

func TestUsage(t *testing.T) {
	s := newStore(t)
	s.session("child", "s", "", "")
	const tokens = `"tokens": {"input": 100, "output": 10, "reasoning": 1, "cache": {"read": 20, "write": 3}}`
	s.add("s", prompt("work"), step(`"modelID": "big", `+tokens), step(`"modelID": "big", `+tokens), step(`"modelID": "big"`))
	s.add("child", step(`"modelID": "small", "tokens": {"input": 5}`))
	s.add("other", step(`"modelID": "big", `+tokens))
	want := map[string]types.Tokens{"big": {Input: 200, Output: 22, CacheRead: 40, CacheWrite: 6}, "small": {Input: 5}}
	if usage, ok := New().Usage("s", s.getenv); !ok || !maps.Equal(usage.Models, want) || usage.Context != 134 {
		t.Errorf("usage %+v, %v", usage, ok)
	}
	s.add("s", step(`"modelID": "big", "summary": true, `+tokens))
	if usage, _ := New().Usage("s", s.getenv); usage.Context != 10 {
		t.Errorf("context %d after a compaction; want the summary's 10", usage.Context)
	}
	if _, ok := New().Usage("s", environment("HOME", t.TempDir())); ok {
		t.Error("usage without a store")
	}
}
