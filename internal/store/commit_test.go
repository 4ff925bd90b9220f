package store

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
)

func TestEverythingComesBackAfterReopening(t *testing.T) {
	path, at := tempPath(t), time.UnixMicro(1_900_000_000_123_456)
	m := &Message{
		Seq: 7, Key: "k",
		Message: types.Message{
			ID: "m7", From: "lead", To: "dev", Thread: "m2", Hops: 3, Type: types.TypeDecision, Priority: types.PriorityHigh,
			Status: types.StatusQueued, Text: "'\"\\ \x00 日本語 🙂\r\n" + strings.Repeat("x", 1<<20), Raw: true, Created: at, Updated: at,
		},
		Routing: Routing{Queue: Queue{Name: "dev", IsRole: true}},
	}
	ended := message(8, "ended")
	ended.Status = types.StatusDone
	standing := QueueState{Role: "dev", Paused: true, Interrupted: true, ConsecutiveFailures: 1, ConsecutiveLimits: 2, ConsecutiveOutages: 3, ParkedUntil: at.UTC(), ParkReason: "slow"}
	s := open(t, path)
	must(t, s.Commit(&Batch{Added: []*Message{m, ended}, QueueStates: map[string]*QueueState{"w1": {}, "gone": {}}}))

	m.Agent, m.Status, m.Reply, m.Error, m.Updated = "w1", types.StatusDelivered, "007", "oops", at.Add(time.Second)
	m.Routing = Routing{Queue: Queue{Name: "w1"}, Attempt: 4, LimitedAttempts: 1, UnreachableAttempts: 2, PreviousAgent: "w2", IsUrgent: true, CorrectsID: "m6", IsCorrected: true}
	must(t, s.Commit(&Batch{Changed: []*Message{m}, QueueStates: map[string]*QueueState{"w1": &standing, "gone": nil}}))
	must(t, s.Close())

	got, err := open(t, path).Snapshot()
	must(t, err)
	if want := (Snapshot{Open: []*Message{m}, QueueStates: map[string]QueueState{"w1": standing}, LastSeq: 8}); !reflect.DeepEqual(got, want) {
		t.Errorf("open %q, standings %+v and last %d, or a field of m7, differ from what was stored", ids(got.Open), got.QueueStates, got.LastSeq)
	}
}

func TestEventsAreNumberedAndPaged(t *testing.T) {
	s, at := open(t, tempPath(t)), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	batch := Batch{Events: []types.Event{
		{Time: at, Kind: types.EventNotice, Detail: "first"},
		{Time: at, Kind: types.EventState, Agent: "a", State: types.StateBusy},
		{Time: at, Kind: types.EventMessage, ID: "m1", Status: types.StatusFailed, Detail: "oops"},
		{Time: at, Kind: types.EventNotice, Detail: "last"},
	}}
	must(t, s.Commit(&batch))
	got, err := s.Events(1, 2)
	must(t, err)
	// The caller's events get their numbers too, since status shows them.
	if !reflect.DeepEqual(got, batch.Events[1:3]) || got[0].Seq != 2 {
		t.Errorf("got %+v, want %+v", got, batch.Events[1:3])
	}
}

func TestABatchIsStoredWholeOrNotAtAll(t *testing.T) {
	s := open(t, tempPath(t))
	first := message(1, "first")
	add(t, s, first)
	first.Status, first.Reply = types.StatusDone, "answer"
	batch := Batch{
		Added: []*Message{message(2, "second")}, Changed: []*Message{first}, QueueStates: map[string]*QueueState{"a": {}},
		Events: []types.Event{{Kind: types.EventNotice}, {Detail: strings.Repeat("x", 1<<20)}},
	}
	// With no room for the last event, SQLite fails as it does on a full disk.
	_, err := s.writer.exec(`PRAGMA max_page_count = 50`)
	must(t, err)
	if err := s.Commit(&batch); err == nil || !strings.Contains(err.Error(), "full") {
		t.Fatalf("commit on a full disk: %v", err)
	}
	snapshot, err := s.Snapshot()
	events, eventsErr := s.Events(0, 10)
	found, searchErr := s.Messages(types.MessageFilter{Search: "answer"})
	must(t, errors.Join(err, eventsErr, searchErr))
	if ids(snapshot.Open) != "m1" || snapshot.LastSeq != 1 || len(snapshot.QueueStates)+len(events)+len(found) > 0 {
		t.Errorf("part of the batch was stored: %+v, %d events, found %q", snapshot, len(events), ids(found))
	}

	_, err = s.writer.exec(`PRAGMA max_page_count = 5000`)
	must(t, errors.Join(err, s.Commit(&batch)))
	if snapshot, err = s.Snapshot(); err != nil || ids(snapshot.Open) != "m2" {
		t.Errorf("once there is room: %q, %v", ids(snapshot.Open), err)
	}
}
