package store

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"crux/internal/store/sqlite/sqlitetest"
	"crux/pkg/types"
)

// releasedContents is what a format's fixture holds, with each of its fields set somewhere.
func releasedContents(format int) (batch Batch, uses []UsageEntry) {
	at := time.Date(2026, 12, 26, 9, 0, 0, 123456000, time.UTC)
	for i, status := range []types.Status{"queued", "delivering", "delivered", "done", "failed", "cancelled", "unconfirmed"} {
		seq := int64(i + 2) // the first is pruned, where the format can do that
		batch.Added = append(batch.Added, &Message{
			Seq: seq, Key: "key-" + string(status),
			Message: types.Message{
				ID: MessageID(seq), From: "lead", To: "@dev", Agent: "dev-1", Thread: "m2", Hops: i, ReplyTo: "m1", Type: "status", Priority: "high", Status: status,
				Text: "Is the café's 解析器 " + string(status) + "?\n", Reply: "It works.", Error: "a limit", Raw: i%2 == 0, Created: at.Local(), Updated: at.Add(time.Minute).Local(),
			},
			Routing: Routing{
				Queue: Queue{Name: "dev", IsRole: true}, Attempt: 3, LimitedAttempts: 2, UnreachableAttempts: 1, PreviousAgent: "dev-2",
				IsUrgent: true, CorrectsID: "m3", IsCorrected: true, WantsReply: true, IsReplyOwed: status == "done", ReplyCarrier: "m4",
			},
		})
		if format >= 4 {
			batch.Added[i].Node = "gpu-box"
		}
	}
	for i, status := range []types.TaskStatus{"waiting", "working", "needs_input", "checking", "review", "passed", "merged", "failed", "cancelled"} {
		batch.Tasks = append(batch.Tasks, &Task{
			Task: types.Task{
				ID: fmt.Sprint("t", i+1), Text: "Add a lexer", From: "user", To: "dev", After: []string{"t0"}, Agent: "dev-1", Branch: "crux/dev-1/t", Base: "main",
				Commit: "c0ffee", Status: status, Detail: "waits", NeedsPerson: true, Stranded: true, Merging: true, Summary: "Added.", Thread: "m2",
				Retries: 1, Rounds: 2, Created: at, Updated: at.Add(time.Hour),
			},
			Progress: Progress{
				Seq: int64(i + 1), Key: "plan", Step: "queued", StepCount: 3, AgentRetries: 4, WorktreeSeq: 5, Node: "gpu-box", NextPrompt: "go on", AgentHasContext: true, NeedsBaseMerge: true,
				AwaitedMessage: "m3", ReportedStatus: "done", ReportedNote: "ready", WasReminded: true, IsMergeRequested: true, HeadCommit: "beef", MergeCommit: "f00d",
			},
		})
	}
	batch.QueueStates = map[string]*QueueState{"dev-1": {
		Role: "dev", Account: "work", Paused: true, Interrupted: true, ConsecutiveFailures: 1, ConsecutiveLimits: 2, ConsecutiveOutages: 3, ParkedUntil: at, ParkReason: "a limit", MayBeLimited: true,
	}}
	batch.Events = []types.Event{
		{Seq: 1, Time: at, Kind: "state", Agent: "dev-1", State: "busy"},
		{Seq: 2, Time: at, Kind: "message", ID: "m6", Status: "failed", Detail: "a limit"},
		{Seq: 3, Time: at, Kind: "notice", Cause: "idle", Detail: "the team is idle"},
		{Seq: 4, Time: at, Kind: "approval", Agent: "dev-1", ID: "a1", Answer: "denied", By: "deny_after"},
		{Seq: 5, Time: at, Kind: "task", ID: "t7", Status: "merged"},
	}
	return batch, []UsageEntry{
		{Agent: "lead", Role: "boss", Model: "large", Tokens: types.Tokens{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4}},
		{Agent: "dev-1", Role: "dev", Thread: "m2", Model: "small", Tokens: types.Tokens{Input: 50, Output: 60, CacheRead: 70, CacheWrite: 80}},
	}
}

func writeReleased(t *testing.T, path string) {
	s := open(t, path)
	batch, uses := releasedContents(len(migrations))
	now := batch.Events[0].Time
	for i, use := range uses {
		_, err := s.RecordUsage(use, use.Agent+"'s", map[string]types.Tokens{use.Model: use.Tokens}, now.AddDate(i-1, 0, 0))
		must(t, err)
	}
	first := doneMessage(1, "m1", now.AddDate(-1, 0, 0))
	first.Key = "old"
	add(t, s, first)
	must(t, s.Commit(&batch))
	pruneAll(t, s, now, day, day)
	must(t, s.Close())
}

func assertEqual[T any](t *testing.T, what string, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d %s, want %d", len(got), what, len(want))
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("%s:\n got %+v\nwant %+v", what, got[i], want[i])
		}
	}
}

func TestReleasedStoresOpenWhole(t *testing.T) {
	fixtures := sqlitetest.Released{Name: "crux", First: formatWithTasks, Latest: len(migrations), Write: writeReleased}
	fixtures.Run(t, func(t *testing.T, format int, path string) {
		want, wantUses := releasedContents(format)
		reads := 0
		checkTasksAndUsage := func(s *Store) error {
			reads++
			tasks, tasksErr := s.Tasks()
			uses, usesErr := s.Usage(time.Time{})
			must(t, errors.Join(tasksErr, usesErr))
			assertEqual(t, "tasks", tasks, want.Tasks)
			assertEqual(t, "uses", uses, wantUses)
			return nil
		}
		// `crux clean` would take a store that it cannot read for one with no tasks.
		must(t, WithReadOnly(path, checkTasksAndUsage))
		if version, err := Check(path); err != nil || version != format || reads != 1 {
			t.Fatalf("after %d reads the format is %d, %v", reads, version, err)
		}

		s := open(t, path)
		messages, messagesErr := s.Messages(types.MessageFilter{})
		events, eventsErr := s.Events(0, 99)
		snapshot, snapshotErr := s.Snapshot()
		keyed, keyedErr := s.MessagesByKey("lead", "key-failed")
		totals, totalsErr := s.UsageTotals(time.Time{})
		must(t, errors.Join(messagesErr, eventsErr, snapshotErr, keyedErr, totalsErr, checkTasksAndUsage(s)))
		assertEqual(t, "messages", messages, want.Added)
		assertEqual(t, "events", events, want.Events)
		assertEqual(t, "snapshots", []Snapshot{snapshot}, []Snapshot{{
			Open: want.Added[:3], Owed: want.Added[3:4], QueueStates: map[string]QueueState{"dev-1": *want.QueueStates["dev-1"]}, LastSeq: 8,
		}})
		assertEqual(t, "keyed messages", keyed, want.Added[4:5])
		assertEqual(t, "finds", []string{listIDs(t, s, types.MessageFilter{Search: "cafe works unconf"})}, []string{"m8"})
		for _, use := range wantUses {
			booked, err := s.RecordUsage(use, use.Agent+"'s", map[string]types.Tokens{use.Model: use.Tokens}, time.Now())
			if err != nil || booked != nil || !slices.Contains(totals, UsageEntry{Agent: use.Agent, Model: use.Model, Tokens: use.Tokens}) {
				t.Errorf("%s: booked %+v again, with the totals %+v, %v", use.Agent, booked, totals, err)
			}
		}
		if _, err := s.MessagesByKey("user", "old"); errors.Is(err, ErrPruned) != (format >= formatWithSums) {
			t.Errorf("the key of m1: %v", err)
		}
	})
}
