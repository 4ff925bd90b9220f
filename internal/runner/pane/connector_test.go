package pane

import (
	"testing"
	"time"

	"crux/internal/connector/host"
	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// hosted is a connector's machine with a message on offer, and a clock.
type hosted struct {
	*connectorMachine
	clock time.Duration
}

func newHosted(t *testing.T) (*hosted, *host.Delivery) {
	t.Helper()
	h := &hosted{connectorMachine: &connectorMachine{connectorRecord: &connectorRecord{}, core: &core{
		agent: types.AgentConfig{StartTimeout: time.Minute, TurnTimeout: time.Minute}, traits: plugins.Traits{FullScreen: true},
		format: func(m types.Message) string { return "sender\n" + m.Text },
	}}}
	h.says(host.Entry{}, types.StateReady)
	h.after(time.Second)
	h.accept(runner.Job{Message: types.Message{ID: "m1", Text: "work"}, Attempt: 1})
	order := h.after(0)
	if order == nil || order.Deliver == nil || h.after(0) != nil {
		t.Fatalf("the message was not offered just once: %+v", order)
	}
	return h, order.Deliver
}

func (h *hosted) says(entry host.Entry, state types.State) {
	entry.Status.State = state
	h.handleEntry(entry, time.Time{})
}

func (h *hosted) after(span time.Duration) *host.Order {
	h.clock += span
	return h.step(h.clock, time.Time{}.Add(h.clock))
}

func (h *hosted) ended(t *testing.T, want runner.Result) {
	t.Helper()
	if h.Done == nil || h.Done.Result != want {
		t.Fatalf("the message ended as %+v, want %s", h.Done, want)
	}
}

func TestTheWaitForAPersonIsNoPartOfTurnTimeout(t *testing.T) {
	h, offer := newHosted(t)
	h.says(host.Entry{Began: &host.Began{Turn: 1, Key: offer.Key}}, types.StateBusy)
	h.after(30 * time.Second)
	h.says(host.Entry{Status: host.Status{Question: 1}}, types.StateBlocked)
	h.after(0)
	h.after(time.Hour)
	h.says(host.Entry{}, types.StateBusy)
	h.after(0)
	if order := h.after(29 * time.Second); order != nil {
		t.Fatalf("stopped early: %+v", order)
	}
	if order := h.after(time.Second); order == nil || order.Interrupt != 1 {
		t.Fatalf("not stopped: %+v", order)
	}
	h.says(host.Entry{Ended: &outcomeInterrupted}, types.StateReady)
	h.ended(t, runner.Failed)
}

func TestAnOfferThatNoTurnTookGoesBack(t *testing.T) {
	h, offer := newHosted(t)
	h.says(host.Entry{Began: &host.Began{Turn: 1, Prompt: "a person's"}}, types.StateBusy)
	h.ended(t, runner.Returned)
	if offer.After == h.Turns {
		t.Error("the host could still take the message after that turn")
	}

	h, _ = newHosted(t)
	h.died("killed")
	h.ended(t, runner.Returned)

	h, offer = newHosted(t)
	h.says(host.Entry{Began: &host.Began{Turn: 1, Key: offer.Key}}, types.StateBusy)
	h.died("killed")
	h.ended(t, runner.Died)
}

func TestAConversationThatAHostCannotResumeIsSaidSo(t *testing.T) {
	for _, c := range []struct {
		before commonRecord
		told   bool
	}{
		{commonRecord{Session: "old"}, true},
		{commonRecord{Session: "new"}, false},
		{commonRecord{Session: "old", Unused: true}, false},
		{commonRecord{}, false},
	} {
		m := connectorMachine{core: &core{commonRecord: c.before}, connectorRecord: &connectorRecord{}}
		m.handleEntry(host.Entry{Status: host.Status{State: types.StateReady, Conversation: "new"}}, time.Time{})
		if told := len(m.outbox) > 0; told != c.told || m.Session != "new" {
			t.Errorf("%+v: events %+v in conversation %q", c.before, m.outbox, m.Session)
		}
	}
}
