package pane

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/internal/runner"
	"crux/internal/runner/rules"
	"crux/internal/runner/spool"
)

func recordOf(tag string, parts ...string) *rules.Record {
	var r rules.Record
	r.Tag = tag
	r.Parts = parts
	return &r
}

func openParent(t testing.TB, path string) *os.Root {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dir.Close() })
	return dir
}

func reopen(t *testing.T, path, tag string, parts ...string) *journal {
	t.Helper()
	j, got, err := openJournal(openParent(t, path))
	must(t, err)
	if got.Tag != tag || !slices.Equal(got.Parts, parts) {
		t.Fatalf("got %q with %.40q, want %q with %.40q", got.Tag, got.Parts, tag, parts)
	}
	return j
}

func TestJournalCutShortAnywhere(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j := reopen(t, path, "")
	must(t, j.save(recordOf("one", "a"), false))
	first, err := os.ReadFile(path)
	must(t, err)
	must(t, j.save(recordOf("two", "a", "b"), false))
	both, err := os.ReadFile(path)
	must(t, err)
	for size := len(first); size < len(both); size++ {
		must(t, os.WriteFile(path, both[:size], 0o600))
		must(t, reopen(t, path, "one", "a").save(recordOf("three", "a", "c"), false))
		reopen(t, path, "three", "a", "c")
	}
}

func TestJournalReplacesPartsAndCompacts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j := reopen(t, path, "")
	must(t, j.save(recordOf("one", "a", strings.Repeat("x", compactSize)), false))
	inTurn := recordOf("one", "a", "b")
	must(t, json.Unmarshal([]byte(`{"Turn": {}}`), inTurn))
	must(t, j.save(inTurn, false))
	reopen(t, path, "one", "a", "b")
	must(t, j.save(recordOf("two", "a", "b"), false))
	reopen(t, path, "two", "a", "b")
	if data, _ := os.ReadFile(path); len(data) > compactSize/100 {
		t.Fatalf("the journal still has %d bytes", len(data))
	}
}

func TestJournalOfANewerCruxIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	must(t, os.WriteFile(path, []byte(`{"Version":99}`), 0o600))
	if _, _, err := openJournal(openParent(t, path)); err == nil {
		t.Fatal("it was opened")
	}
}

func TestJournalKeepsALongReplyApartUntilItIsStored(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j := reopen(t, path, "")
	reply := strings.Repeat("x", spool.LongText)
	done := recordOf("one")
	done.FinalReport = &runner.Report{ID: "m1", Reply: reply}
	for _, write := range []func() error{func() error { return j.save(done, false) }, func() error { return j.compact(done) }} {
		must(t, write())
		_, got, err := openJournal(openParent(t, path))
		if err != nil || got.FinalReport.Reply != reply || j.size > 1000 {
			t.Fatalf("the reply has %d bytes, and the journal %d: %v", len(got.FinalReport.Reply), j.size, err)
		}
	}
	done.FinalReport = &runner.Report{ID: "m1"}
	must(t, j.compact(done))
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("left: %v", left)
	}
}
