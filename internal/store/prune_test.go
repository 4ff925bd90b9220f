package store

import (
	"crypto/rand"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"time"

	"crux/pkg/types"
)

const forever = time.Duration(math.MaxInt64)

var (
	today   = time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)
	longAgo = today.Add(-100 * day)
)

func doneMessage(seq int64, thread string, at time.Time) *Message {
	m := message(seq, "text "+MessageID(seq))
	m.From, m.Thread, m.Type, m.Status, m.Created, m.Updated = "user", thread, types.TypeTask, types.StatusDone, at, at
	return m
}

func pruneAll(t *testing.T, s *Store, now time.Time, messageAge, eventAge time.Duration) (batches int) {
	t.Helper()
	for w := (PruneCursor{}); !w.Done(); batches++ {
		var err error
		w, err = s.Prune(w, now, messageAge, eventAge)
		must(t, err)
	}
	return batches
}

func listIDs(t *testing.T, s *Store, filter types.MessageFilter) string {
	t.Helper()
	messages, err := s.Messages(filter)
	must(t, err)
	return ids(messages)
}

func recordUsage(t *testing.T, s *Store, thread, session string, total int64, at time.Time) []UsageEntry {
	t.Helper()
	booked, err := s.RecordUsage(UsageEntry{Agent: "a", Role: "dev", Thread: thread}, session, map[string]types.Tokens{"x": {Output: total}}, at)
	must(t, err)
	return booked
}

func TestWhatKeepsAThread(t *testing.T) {
	s, cutoff := open(t, tempPath(t)), today.Add(-day)
	var batch Batch
	var want []*Message
	// Each case is a thread of two old messages, with a change to the second.
	thread := func(kept int, change func(*Message)) {
		seq := int64(len(batch.Added))
		pair := []*Message{doneMessage(seq+1, MessageID(seq+1), longAgo), doneMessage(seq+2, MessageID(seq+1), longAgo)}
		change(pair[1])
		batch.Added, want = append(batch.Added, pair...), append(want, pair[2-kept:]...)
	}
	for status, kept := range map[types.Status]int{
		types.StatusQueued: 2, types.StatusDelivering: 2, types.StatusDelivered: 2,
		types.StatusDone: 0, types.StatusFailed: 0, types.StatusCancelled: 0, types.StatusUnconfirmed: 0,
	} {
		thread(kept, func(m *Message) { m.Status = status })
	}
	for status, kept := range map[types.TaskStatus]int{
		types.TaskWaiting: 2, types.TaskWorking: 2, types.TaskNeedsInput: 2, types.TaskChecking: 2, types.TaskReview: 2, types.TaskPassed: 2, types.TaskMerged: 0, types.TaskFailed: 0, types.TaskCancelled: 0,
	} {
		thread(kept, func(m *Message) {
			batch.Tasks = append(batch.Tasks, &Task{Task: types.Task{Thread: m.Thread, Status: status}, Progress: Progress{Seq: m.Seq}})
		})
	}
	thread(2, func(m *Message) { m.IsReplyOwed = true })
	thread(1, func(m *Message) { m.Type = types.TypeDecision })
	thread(2, func(m *Message) { m.Updated = cutoff })
	thread(2, func(m *Message) { m.Created, m.Updated = today.Add(999*day), today.Add(999*day) })
	thread(0, func(m *Message) { m.Updated = cutoff.Add(-time.Microsecond) })
	thread(2, func(m *Message) { m.Created, m.Updated = today, today })
	must(t, s.Commit(&batch))

	pruneAll(t, s, today, forever, time.Hour)
	if listIDs(t, s, types.MessageFilter{}) != ids(batch.Added) {
		t.Errorf("forever left %s", listIDs(t, s, types.MessageFilter{}))
	}
	pruneAll(t, s, today, day, forever)
	all := listIDs(t, s, types.MessageFilter{})
	found := listIDs(t, s, types.MessageFilter{Search: "text"})
	if all != ids(want) || found != all {
		t.Errorf("left  %s\nfound %s\nwant  %s", all, found, ids(want))
	}
	_, err := s.writer.exec(`INSERT INTO search (search, rank) VALUES ('integrity-check', 1)`)
	must(t, err)
}

func TestPruningFreesNoIDAndNoChosenKey(t *testing.T) {
	path := tempPath(t)
	s, chosen, madeUp := open(t, path), doneMessage(1, "m1", longAgo), doneMessage(2, "m2", longAgo)
	chosen.Key, madeUp.Key = "nightly", rand.Text()
	must(t, s.Commit(&Batch{Added: []*Message{chosen, madeUp}, Events: []types.Event{{Time: longAgo}, {Time: longAgo}}}))
	pruneAll(t, s, today, day, day)
	must(t, s.Close())

	s = open(t, path)
	snapshot, err := s.Snapshot()
	next := Batch{Added: []*Message{doneMessage(3, "m1", today)}, Events: []types.Event{{Time: today}}}
	must(t, errors.Join(err, s.Commit(&next)))
	if snapshot.LastSeq != 2 || next.Events[0].Seq != 3 {
		t.Errorf("the last message was %d, and the next event is %d", snapshot.LastSeq, next.Events[0].Seq)
	}
	if got := listIDs(t, s, types.MessageFilter{Thread: "m1"}); got != "m3" {
		t.Errorf("the thread that goes on has %q", got)
	}
	if _, err := s.MessagesByKey("user", "nightly"); !errors.Is(err, ErrPruned) || !strings.Contains(err.Error(), "m1") {
		t.Errorf("the chosen key: %v", err)
	}
	for sender, key := range map[string]string{"lead": "nightly", "user": madeUp.Key} {
		if sent, err := s.MessagesByKey(sender, key); sent != nil || err != nil {
			t.Errorf("%s's key %s: %q, %v", sender, key, ids(sent), err)
		}
	}
}

func TestEventsGoByTheirOwnAge(t *testing.T) {
	s, cutoff := open(t, tempPath(t)), today.Add(-day)
	// By its own clock the old one is later than the cutoff, and the young one earlier.
	old, young := cutoff.Add(-time.Second).In(time.FixedZone("", 9*3600)), cutoff.In(time.FixedZone("", -9*3600))
	must(t, s.Commit(&Batch{Events: append(slices.Repeat([]types.Event{{Time: old}}, batchEvents+1), types.Event{Time: young})}))
	if batches := pruneAll(t, s, today, time.Hour, forever); batches != 1 {
		t.Errorf("with nothing to do, there were %d batches", batches)
	}
	batches := pruneAll(t, s, today, forever, day)
	if left, err := s.Events(0, 9); err != nil || batches != 2 || len(left) != 1 || left[0].Seq != batchEvents+2 {
		t.Errorf("%d batches left %+v, %v", batches, left, err)
	}
}

func TestBatchesAreSmall(t *testing.T) {
	for size, want := range map[int]int{1: batchMessages, batchBytes / 2: 2} {
		s := open(t, tempPath(t))
		var all []*Message
		for seq := range int64(want + 1) {
			all = append(all, doneMessage(seq+1, "m1", longAgo))
			all[seq].Reply = strings.Repeat(" ", size)
		}
		add(t, s, all...)
		w, err := s.Prune(PruneCursor{}, today, day, day)
		if left := listIDs(t, s, types.MessageFilter{}); err != nil || w.Done() || left != all[want].ID {
			t.Errorf("one batch of replies of %d bytes left %q, %v", size, left, err)
		}
	}
}

func TestPruningKeepsEveryToken(t *testing.T) {
	s, lastWeek := open(t, tempPath(t)), today.Add(-7*day)
	must(t, s.Commit(&Batch{
		Added: []*Message{doneMessage(1, "m1", longAgo), doneMessage(2, "m2", longAgo), doneMessage(3, "m3", longAgo), message(4, "open")},
		Tasks: []*Task{{Task: types.Task{Thread: "m3", Status: types.TaskMerged}}},
	}))
	_, err := s.writer.exec(`UPDATE messages SET thread = 'm4', created = 0 WHERE seq = 4`)
	must(t, err)
	for i, thread := range []string{"m1", "m2", "m3", "m4", ""} {
		recordUsage(t, s, thread, "s", int64(10*(i+1)), longAgo.Add(time.Duration(i/2)*day))
	}
	recordUsage(t, s, "m9", "s", 57, lastWeek)
	pruneAll(t, s, today, time.Hour, time.Hour)

	if booked := recordUsage(t, s, "m9", "s", 57, today); booked != nil {
		t.Errorf("the same total was booked again: %+v", booked)
	}
	for since, want := range map[time.Time]map[string]int64{
		{}:       {prunedThread: 20, "m3": 10, "m4": 10, "": 10, "m9": 7},
		lastWeek: {"m9": 7},
	} {
		uses, usesErr := s.Usage(since)
		totals, totalsErr := s.UsageTotals(since)
		var sum, paced int64
		must(t, errors.Join(usesErr, totalsErr, s.TokensOverTime(since, day, func(_ time.Time, _ string, tokens int64) { paced += tokens })))
		for _, use := range uses {
			sum += use.Output
			if use.Output != want[use.Thread] || use.Role != "dev" {
				t.Errorf("since %v: %+v", since, use)
			}
		}
		if len(uses) != len(want) || paced != sum || !slices.Equal(totals, []UsageEntry{{Agent: "a", Model: "x", Tokens: types.Tokens{Output: sum}}}) {
			t.Errorf("since %v: uses %+v, totals %+v, pace %d", since, uses, totals, paced)
		}
	}
}

func TestTheFileStopsGrowing(t *testing.T) {
	// The words decide when the search index merges its segments, and so how much room it takes meanwhile.
	cryptotest.SetGlobalRandom(t, 1)
	s := open(t, tempPath(t))
	var seq int64
	var pages []int
	for round := range 16 {
		var batch Batch
		now := today.Add(time.Duration(round) * 2 * day)
		for range 25 {
			seq++
			m := doneMessage(seq, MessageID(seq), now)
			m.Key, m.Reply = rand.Text(), strings.Repeat(rand.Text(), 30)
			batch.Added, batch.Events = append(batch.Added, m), append(batch.Events, types.Event{Time: now, Detail: m.Reply})
		}
		must(t, s.Commit(&batch))
		pruneAll(t, s, now, day, day)
		pages = append(pages, 0)
		must(t, s.forEachRow(`PRAGMA page_count`, nil, scanRow(&pages[round])))
	}
	if pages[15] > pages[3]*3/2 {
		t.Errorf("pages after each round: %v", pages)
	}
}
