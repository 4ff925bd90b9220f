package store

import (
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
)

func queryPlan(t *testing.T, s *Store, query string, args ...any) (steps []string) {
	t.Helper()
	rows, err := s.writer.preparer.(*sql.Conn).QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+query, args...)
	must(t, scanAll(rows, err, func(rows *sql.Rows) error {
		steps = append(steps, "")
		return rows.Scan(new(int), new(int), new(int), &steps[len(steps)-1])
	}))
	return steps
}

// What a turn, a start, a view or a batch of pruning runs must not slow down as the
// history grows. The store remembers its statements, so a new one is checked too.
func TestNoStatementScansTheHistory(t *testing.T) {
	s, m := open(t, tempPath(t)), doneMessage(1, "m1", longAgo)
	m.Key = "mine"
	must(t, s.Commit(&Batch{
		Added: []*Message{m}, Changed: []*Message{m}, QueueStates: map[string]*QueueState{"a": {}, "b": nil},
		Tasks: []*Task{{}}, Events: []types.Event{{Time: longAgo}},
	}))
	recordUsage(t, s, "m1", "s", 1, longAgo)
	pruneAll(t, s, today, day, day)
	ignore := func(time.Time, string, int64) {}
	failure := func(_ any, err error) error { return err }
	must(t, errors.Join(
		failure(s.Snapshot()), failure(s.Tasks()), failure(s.MessagesByKey("user", "new")), failure(s.queryMessages("seq = ?", 1)),
		failure(s.LastEvent()), failure(s.Events(0, 1)), failure(s.Usage(today)), failure(s.UsageTotals(today)), failure(s.UsageTotals(time.Time{})),
		failure(s.TaskEvents("t1", []types.Message{m.Message})), failure(s.ThreadUsage("m1")),
		s.TokensOverTime(today, time.Hour, ignore), s.TokensOverTime(time.Time{}, 0, ignore),
	))

	// These have a row for each agent or for each reply that is owed, or are no tables.
	small := regexp.MustCompile(`^SCAN (agents|agent_totals|last_pruned|messages USING INDEX owed_messages|threads|json_each|\(subquery-|CONSTANT ROW)`)
	// A search with no condition is a scan, unless it is for a max().
	narrow := regexp.MustCompile(`^SEARCH .*\(.*\?.*\)`)
	checked := 0
	for _, side := range []*statements{s.writer, s.reader} {
		for text := range side.prepared.Range {
			query := text.(string)
			if query == `SELECT task, progress FROM tasks ORDER BY seq` { // a start reads them all
				continue
			}
			for _, step := range queryPlan(t, s, query, slices.Repeat([]any{1}, strings.Count(query, "?"))...) {
				reads := strings.HasPrefix(step, "SCAN") || strings.HasPrefix(step, "SEARCH") && !strings.Contains(query, "max(seq)")
				if reads && !small.MatchString(step) && !narrow.MatchString(step) || strings.Contains(step, "AUTOMATIC") {
					t.Errorf("%s\nhas the step %s", query, step)
				}
			}
			checked++
		}
	}
	if checked < 30 {
		t.Errorf("only %d statements were checked", checked)
	}
}

func TestFiltersUseTheirNarrowestIndex(t *testing.T) {
	s := open(t, tempPath(t))
	const byID, newestFirst = "SEARCH messages USING INTEGER PRIMARY KEY", "SCAN messages"
	by := func(index string) string { return "SEARCH messages USING INDEX " + index }
	for filter, want := range map[*types.MessageFilter]string{
		{Thread: "m1", Agent: "a", Status: "failed"}:     by("messages_by_thread"),
		{Status: string(types.StatusQueued)}:             by("undone_messages"),
		{Status: "failed", Agent: "a", Before: "m9"}:     by("undone_messages"),
		{Type: string(types.TypeDecision), Agent: "a"}:   by("messages_by_type"),
		{Agent: "a", Status: "done", Type: "task"}:       by("messages_by_agent"),
		{Agent: "a", Before: "m9", Search: "🙂", Last: 9}: by("messages_by_agent"),
		{IDs: []string{"m1"}, Agent: "a"}:                byID,
		{Search: "word", Agent: "a"}:                     byID,
		{Before: "m9", Last: 9}:                          byID,
		// With no sort, this ends at the ninth.
		{Last: 9}: newestFirst,
	} {
		where, args := whereClause(*filter)
		steps := queryPlan(t, s, selectMessages+where, args...)
		if !strings.HasPrefix(steps[0], want) || strings.Contains(strings.Join(steps, ""), "TEMP B-TREE") {
			t.Errorf("%+v has the plan %q; want %s, with no sort", filter, steps, want)
		}
	}
}
