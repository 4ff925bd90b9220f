package traffic

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crux/internal/store/sqlite"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStore(t *testing.T, limit int64) *Store {
	t.Helper()
	s := must(Open(filepath.Join(t.TempDir(), File), limit))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// addAndGet adds an exchange and reads it back.
func addAndGet(t *testing.T, s *Store, e Exchange) Record {
	t.Helper()
	if err := s.Add(t.Context(), e); err != nil {
		t.Fatal(err)
	}
	return must(s.Get(t.Context(), must(s.List(t.Context(), Query{Last: 1}))[0].ID))
}

// diskContents returns the store and whatever lies beside it.
func diskContents(s *Store) (all []byte) {
	for _, file := range must(filepath.Glob(s.path + "*")) {
		all = append(all, must(os.ReadFile(file))...)
	}
	return all
}

func ids(summaries []Summary) (ids []int64) {
	for _, summary := range summaries {
		ids = append(ids, summary.ID)
	}
	return ids
}

func TestTheFileStaysWithinItsLimit(t *testing.T) {
	const limit = 128 << 10
	s := newStore(t, limit)
	for i, size := range slices.Repeat([]int{10, 30_000, 900, 4096, 200_000, 12_000}, 5) {
		body := bytes.Repeat([]byte("é"), size/2)
		record := addAndGet(t, s, Exchange{RequestBody: body, ResponseBody: body})
		if record.ID != int64(i+1) || record.Cut != (size > limit/4) || !bytes.HasPrefix(body, []byte(record.Request.Body)) {
			t.Fatalf("exchange %d of %d bytes came back as %+v", i+1, size, record.Summary)
		}
		if size := len(diskContents(s)); size > limit {
			t.Fatalf("after exchange %d the store takes %d bytes", i+1, size)
		}
	}
	kept := ids(must(s.List(t.Context(), Query{})))
	if len(kept) < 2 || kept[0] != int64(31-len(kept)) {
		t.Errorf("kept %v, want the newest few without a gap", kept)
	}
	if _, err := s.Get(t.Context(), 1); !errors.Is(err, ErrNotFound) {
		t.Errorf("the oldest: %v", err)
	}

	smaller := must(Open(s.path, limit/2))
	defer smaller.Close()
	addAndGet(t, smaller, Exchange{})
	if len(diskContents(s)) > limit/2 {
		t.Errorf("under a lower limit the store takes %d bytes", len(diskContents(s)))
	}
}

func TestWritersStartAndWriteAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), File)
	var writers sync.WaitGroup
	for writer := range 6 {
		writers.Go(func() {
			s, err := Open(path, 0)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			agent := fmt.Sprint("agent-", writer)
			for i := range 5 {
				err := s.Add(t.Context(), Exchange{Agent: agent})
				if own, listErr := s.List(t.Context(), Query{Agent: agent}); err != nil || len(own) != i+1 {
					t.Errorf("%s has %d of %d exchanges: %v, %v", agent, len(own), i+1, err, listErr)
				}
			}
		})
	}
	writers.Wait()
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("the store has mode %v", mode)
	}
}

func TestListPagesWithoutTheBodies(t *testing.T) {
	s := newStore(t, 0)
	for _, agent := range strings.Fields("a b a b a") {
		addAndGet(t, s, Exchange{Agent: agent})
	}
	must(s.db.Exec("DROP TABLE payloads"))
	for query, want := range map[Query][]int64{
		{}:                      {1, 2, 3, 4, 5},
		{Last: 2}:               {4, 5},
		{Last: 2, Before: 4}:    {2, 3},
		{After: 3}:              {4, 5},
		{Agent: "a", Last: 2}:   {3, 5},
		{Agent: "' OR '1'='1'"}: nil,
	} {
		if got := ids(must(s.List(t.Context(), query))); !slices.Equal(got, want) {
			t.Errorf("%+v gave %v, want %v", query, got, want)
		}
	}
}

func TestClearLeavesNoTraceAndUsesNoIDAgain(t *testing.T) {
	s := newStore(t, 0)
	addAndGet(t, s, Exchange{Agent: "a", RequestBody: bytes.Repeat([]byte("forget me "), 5000)})
	addAndGet(t, s, Exchange{Agent: "b", RequestBody: bytes.Repeat([]byte("keep me "), 500)})
	removed := must(s.Clear(t.Context(), "a"))
	if disk := string(diskContents(s)); removed != 1 || strings.Contains(disk, "forget me") || !strings.Contains(disk, "keep me") {
		t.Errorf("clearing one agent removed %d, or left the wrong text", removed)
	}
	if removed := must(s.Clear(t.Context(), "")); removed != 1 || addAndGet(t, s, Exchange{}).ID != 3 {
		t.Errorf("clearing all removed %d, or an id was used again", removed)
	}
}

func TestAStoreThatCannotBeUsedIsLeftAlone(t *testing.T) {
	newer, damaged := filepath.Join(t.TempDir(), File), filepath.Join(t.TempDir(), File)
	db := must(sql.Open("sqlite", newer))
	must(db.Exec("CREATE TABLE later (x); PRAGMA user_version = 99"))
	if err := errors.Join(db.Close(), os.WriteFile(damaged, bytes.Repeat([]byte("junk"), 999), 0o600)); err != nil {
		t.Fatal(err)
	}
	for path, advice := range map[string]string{newer: "upgrade crux", damaged: "remove it"} {
		before := must(os.ReadFile(path))
		if _, err := Open(path, 0); err == nil || !strings.Contains(err.Error(), advice) || errors.Is(err, sqlite.ErrNewer) != (path == newer) {
			t.Errorf("got %v, want %q", err, advice)
		}
		if !bytes.Equal(before, must(os.ReadFile(path))) {
			t.Errorf("the store that says %q was changed", advice)
		}
	}
}

func TestPruneRemovesTheOldAFewAtATime(t *testing.T) {
	s, cutoff := newStore(t, 0), time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	must(s.db.Exec("PRAGMA synchronous = OFF"))
	// By its own clock each old one is later than the cutoff, and the young one earlier.
	old, young := cutoff.Add(-time.Second).In(time.FixedZone("", 9*3600)), cutoff.In(time.FixedZone("", -9*3600))
	for _, started := range append(slices.Repeat([]time.Time{old}, 21), young, old) {
		addAndGet(t, s, Exchange{Started: started, RequestBody: []byte("from " + started.Format(time.Kitchen))})
	}
	batches := 0
	for must(s.Prune(t.Context(), cutoff)) {
		batches++
	}
	if kept := ids(must(s.List(t.Context(), Query{}))); batches != 2 || !slices.Equal(kept, []int64{22}) {
		t.Errorf("%d batches left %v", batches, kept)
	}
	if disk := string(diskContents(s)); strings.Contains(disk, "from 8:59PM") || !strings.Contains(disk, "from 3:00AM") {
		t.Error("the file has the wrong bodies")
	}
}

func TestListReadsOnlyItsPage(t *testing.T) {
	s := newStore(t, 0)
	for q, want := range map[Query]string{
		{Last: 9, Before: 99}: "SEARCH exchanges USING INTEGER PRIMARY KEY (rowid>? AND rowid<?)",
		{Last: 9, Agent: "a"}: "SEARCH exchanges USING INDEX exchanges_by_agent (agent=? AND rowid>? AND rowid<?)",
	} {
		var plan string
		query, args := q.sql()
		if err := s.db.QueryRow("EXPLAIN QUERY PLAN "+query, args...).Scan(new(int), new(int), new(int), &plan); err != nil || plan != want {
			t.Errorf("%+v has the plan %q, %v", q, plan, err)
		}
	}
}
