package router

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"crux/internal/runner"
	"crux/internal/store"
	"crux/pkg/types"
)

func (s *session) expect(step string, want ...string) {
	s.t.Helper()
	if got := s.do(step); !slices.Equal(got, want) {
		s.t.Fatalf("%s\n got %q\nwant %q", step, got, want)
	}
}

func TestALeadThatHandsOutFiftyTasksIsNoLoop(t *testing.T) {
	s := newSession(t)
	s.do("team lead:boss w:dev & limits hops=2 & route dev lead & free lead w & send lead plan")
	for i := range 50 {
		s.do(fmt.Sprintf("send dev task%d from=lead", i))
		s.expect("answered w ok", fmt.Sprintf("m%d delivered done", i+2))
	}
	s.expect("status lead", "50 queued, has m1")
}

func TestARateStopsFanOut(t *testing.T) {
	const refusal = "lead has reached max_rate (3 messages a minute), so this one was not sent; try again later"
	s := newSession(t)
	s.do("team lead:boss w1:dev w2:dev & limits rate=3 & send @dev two from=lead & wait 30s & send w1 third from=lead")
	s.expect("send w1 fourth from=lead", "refused: "+refusal, "notice: "+refusal)
	s.expect("send w1 fifth from=lead", "refused: "+refusal)
	s.expect("send w2 other from=w1 & send w1 mine", "m4 queued", "m5 queued")
	s.expect("wait 30s & send @dev room from=lead", "m6 queued", "m7 queued")
	s.expect("send w1 still from=lead", "refused: "+refusal) // the same flood, so no second notice
}

func TestAnOutageIsTriedSixTimesAsOftenAsALimit(t *testing.T) {
	s := newSession(t)
	s.do("team a:dev & limits attempts=2 & free a & send a task")
	for _, wait := range strings.Fields("2s 4s 8s 16s 32s 1m4s 2m8s 4m16s 5m0s 5m0s 5m0s") {
		s.expect("unreachable a offline & status a", "1 queued, parked for "+wait+": offline", "m1 delivered queued")
		s.do("wait " + wait)
	}
	s.expect("unreachable a offline", "m1 delivered failed: gave up after 12 attempts: offline")
}

func TestAMemberThatWasNeverSeenBusyStillTakesItsTurn(t *testing.T) {
	s := newSession(t)
	s.do("team a:dev b:dev & free a b")
	var takers []string
	for range 4 {
		_, err := s.router.Send(types.SendRequest{From: types.User, To: "dev", Text: "task"})
		must(t, err)
		orders, _, err := s.router.Commit()
		must(t, err)
		takers = append(takers, orders[0].Agent)
		s.router.Report(orders[0].Agent, runner.Report{ID: orders[0].Job.Message.ID, Attempt: 1, Result: runner.Answered})
	}
	if want := []string{"a", "b", "a", "b"}; !slices.Equal(takers, want) {
		t.Errorf("takers = %v, want %v", takers, want)
	}
}

func TestSizeOfAMessage(t *testing.T) {
	s := newSession(t)
	s.do("team a:dev b:qa & route a b & free a")
	largest := strings.Repeat("é", types.MaxMessageSize/2)
	if _, err := s.router.Send(types.SendRequest{From: types.User, To: "a", Text: largest + "x"}); !errors.Is(err, types.ErrInvalid) {
		t.Errorf("one byte too many: %v", err)
	}
	if _, err := s.router.Send(types.SendRequest{From: types.User, To: "a", Text: "\x1b\x03\n"}); !errors.Is(err, types.ErrInvalid) {
		t.Errorf("control bytes alone: %v", err)
	}
	s.do("send a " + largest)
	if s.jobs["a"].Message.Text != largest {
		t.Error("the largest message did not arrive whole")
	}
	s.expect("answered a x"+largest, "m1 delivered done",
		"notice: the reply to m1 was not passed on to b: the message is over the limit of 1 MiB; put the text in a file and send its path")
}

func TestTextOfAllOpenMessagesIsBounded(t *testing.T) {
	b := newBoard(store.Snapshot{})
	b.setTeam(Team{Members: []Member{{Name: "a", Role: "dev"}}, Limits: defaultLimits}, start)
	send := func(text string) error {
		_, err := b.send(outgoing{SendRequest: types.SendRequest{From: types.User, To: "a", Text: text}}, nil, start)
		return err
	}
	largest := strings.Repeat("x", types.MaxMessageSize)
	for range 256 {
		must(t, send(largest))
	}
	if err := send("x"); err == nil || !strings.Contains(err.Error(), "256 MiB") {
		t.Fatalf("one byte over: %v", err)
	}
	must(t, b.cancel(b.open["m1"], start))
	must(t, send(largest))
}

func TestNothingHappensWhileTheStoreCannotBeRead(t *testing.T) {
	s := newSession(t)
	s.do("team a:dev & send a one")
	s.disk.exec(`ALTER TABLE messages RENAME TO hidden`)
	s.expect("send a two", "not stored")
	s.expect("free a", "not stored")
	s.disk.exec(`ALTER TABLE hidden RENAME TO messages`)
	s.expect("send a three", "not stored") // it was staged on top of two
	s.expect("wait 1s", "m1 delivering", `a gets m1 "one"`)
	s.expect("status a", "0 queued, has m1")
}

func TestWhatAWaitingClientAsks(t *testing.T) {
	s := newSession(t)
	s.do("team a:dev b:dev c:qa & send dev one & send c two")
	if got := s.router.Recipients("m1"); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("takers of a role's message = %v", got)
	}
	s.do("free b & cancel m2")
	if got := s.router.Recipients("m1"); !slices.Equal(got, []string{"b"}) {
		t.Errorf("takers of a running message = %v", got)
	}
	if !s.router.IsUnfinished("m1") || s.router.IsUnfinished("m2") || !s.router.IsUnfinished("") {
		t.Error("only m1 should be unfinished")
	}
	s.do("limited b slow for=1h & cancel m1")
	if until := s.router.ParkedUntil("b"); until.Sub(start).Hours() != 1 || s.router.IsUnfinished("") {
		t.Errorf("parked until %v, unfinished %v", until, s.router.IsUnfinished(""))
	}
	s.do("wait 1h")
	if !s.router.ParkedUntil("b").IsZero() {
		t.Error("b is still parked")
	}
}
