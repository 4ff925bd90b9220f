package store

import (
	"errors"
	"strings"
	"testing"

	"crux/pkg/types"
)

func TestSearch(t *testing.T) {
	s := open(t, tempPath(t))
	answered := message(6, "question")
	add(t, s,
		message(1, "Fix the parser AND the lexer"), message(2, `say "hello" to src/main.go -> now`),
		message(3, "Café crème, Hà Nội, ПРИВЕТ"), message(4, "请修复解析器 テストを書く 파서를 ພາສາລາວ 🙂"), message(5, "text: NEAR(a b) 100%"), answered)
	for _, answered.Reply = range []string{"stale", "the parser works"} {
		must(t, s.Commit(&Batch{Changed: []*Message{answered}}))
	}
	for search, want := range map[string]string{
		"parser": "m1 m6", "PARS": "m1 m6", "arser": "", "lexer parser": "m1", "question works": "m6", "stale": "", " ": "m1 m2 m3 m4 m5 m6",
		// FTS5's query language is data.
		"AND": "m1", "parser OR hello": "", "NOT": "", "NEAR(a": "m5", "text:": "m5", "reply:parser": "", `"hello`: "m2", `"`: "m2",
		"-lexer": "m1", "^parser": "m1 m6", "*": "", "%": "m5", "->": "m2", "main.go": "m2", "'; DROP TABLE messages; --": "", "a\x00b": "",
		"cafe": "m3", "CRÈME": "m3", "cafe\u0301": "m3", "noi": "m3", "привет": "m3",
		"解析": "m4", "書く": "m4", "파서": "m4", "ລາວ": "m4", "🙂": "m4", "编译": "",
	} {
		if got, err := s.Messages(types.MessageFilter{Search: search}); err != nil || ids(got) != want {
			t.Errorf("search %q = %q, %v; want %q", search, ids(got), err, want)
		}
	}
	_, err := s.writer.exec(`INSERT INTO search (search, rank) VALUES ('integrity-check', 1)`)
	must(t, err)
}

func TestFilters(t *testing.T) {
	s := open(t, tempPath(t))
	for i, row := range []string{"a m1 done", "b m1 done", "a m3 failed", "a m1 queued"} {
		m, fields := message(int64(i+1), "text"), strings.Fields(row)
		m.Agent, m.Thread, m.Status = fields[0], fields[1], types.Status(fields[2])
		add(t, s, m)
	}
	for filter, want := range map[*types.MessageFilter]string{
		{Before: "m3", Last: 1}: "m2", {IDs: []string{"m4", "m1", "m9"}}: "m1 m4",
		{}: "m1 m2 m3 m4", {Last: 2}: "m3 m4", {Last: 9}: "m1 m2 m3 m4", {Agent: "b"}: "m2", {Status: "done"}: "m1 m2",
		{Agent: "a", Thread: "m1"}: "m1 m4", {Thread: "m1", Search: "text", Last: 2}: "m2 m4",
	} {
		if got, err := s.Messages(*filter); err != nil || ids(got) != want {
			t.Errorf("%+v = %q, %v; want %q", filter, ids(got), err, want)
		}
	}
	if got, err := s.Messages(types.MessageFilter{Last: 1, TruncateAt: 2}); err != nil || got[0].Text != "te…" {
		t.Errorf("clipped: %+v, %v", got, err)
	}
}

func TestLookups(t *testing.T) {
	s := open(t, tempPath(t))
	for i, sender := range []string{"user", "user", "lead"} {
		m := message(int64(i+1), "text")
		m.From, m.Key = sender, "k"
		add(t, s, m)
	}
	if got, err := s.MessagesByKey("user", "k"); err != nil || ids(got) != "m1 m2" {
		t.Errorf("keyed = %q, %v", ids(got), err)
	}
	if m, err := s.Message("m3"); err != nil || m.From != "lead" {
		t.Errorf("m3 = %+v, %v", m, err)
	}
	for _, id := range []string{"m4", "1", "m01", "", "m99999999999999999999"} {
		if _, err := s.Message(id); !errors.Is(err, errNoMessage) {
			t.Errorf("message %q: %v", id, err)
		}
	}
}
