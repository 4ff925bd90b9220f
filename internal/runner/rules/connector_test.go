package rules

import (
	"testing"
	"time"

	"crux/internal/connector/host"
	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

// connectorScene is a connector's machine with a message on offer, and a clock.
type connectorScene struct {
	*ConnectorMachine
	clock time.Duration
}

func newConnectorScene(t *testing.T) (*connectorScene, *host.Delivery) {
	t.Helper()
	agent := NewAgent(Record{Launch: Launch{IsConnector: true}})
	agent.Configure(Settings{
		Config:        types.AgentConfig{StartTimeout: time.Minute, TurnTimeout: time.Minute},
		Traits:        plugins.Traits{FullScreen: true},
		FormatMessage: func(m types.Message) string { return "sender\n" + m.Text },
	})
	h := &connectorScene{ConnectorMachine: agent.newMachine().(*ConnectorMachine)}
	h.report(host.Entry{}, types.StateReady)
	h.after(time.Second)
	h.Accept(runner.Job{Message: types.Message{ID: "m1", Text: "work"}, Attempt: 1})
	order := h.after(0)
	if order == nil || order.Deliver == nil || h.after(0) != nil {
		t.Fatalf("the message was not offered just once: %+v", order)
	}
	return h, order.Deliver
}

func (h *connectorScene) report(entry host.Entry, state types.State) {
	entry.Status.State = state
	h.HandleEntry(entry, time.Time{})
}

func (h *connectorScene) after(delay time.Duration) *host.Order {
	h.clock += delay
	return h.Step(h.clock, time.Time{}.Add(h.clock))
}

func (h *connectorScene) expectResult(t *testing.T, want runner.Result) {
	t.Helper()
	if h.FinalReport == nil || h.FinalReport.Result != want {
		t.Fatalf("the message ended as %+v, want %s", h.FinalReport, want)
	}
}

func TestTheWaitForAPersonIsNoPartOfTurnTimeout(t *testing.T) {
	h, offer := newConnectorScene(t)
	h.report(host.Entry{Began: &host.TurnStart{Turn: 1, Key: offer.Key}}, types.StateBusy)
	h.after(30 * time.Second)
	h.report(host.Entry{Status: host.Status{Question: 1}}, types.StateBlocked)
	h.after(0)
	h.after(time.Hour)
	h.report(host.Entry{}, types.StateBusy)
	h.after(0)
	if order := h.after(29 * time.Second); order != nil {
		t.Fatalf("stopped early: %+v", order)
	}
	if order := h.after(time.Second); order == nil || order.Interrupt != 1 {
		t.Fatalf("not stopped: %+v", order)
	}
	h.report(host.Entry{Ended: &outcomeInterrupted}, types.StateReady)
	h.expectResult(t, runner.Failed)
	if !h.FinalReport.IsTimedOut {
		t.Error("the report does not say that the turn timed out")
	}
}

func TestAnOfferThatNoTurnTookIsReturned(t *testing.T) {
	h, offer := newConnectorScene(t)
	h.report(host.Entry{Began: &host.TurnStart{Turn: 1, Prompt: "a person's"}}, types.StateBusy)
	h.expectResult(t, runner.Returned)
	if offer.After == h.HostTurn {
		t.Error("the host could still take the message after that turn")
	}

	h, _ = newConnectorScene(t)
	h.handleExit(Exit{runner.Died, "killed"})
	h.expectResult(t, runner.Returned)

	h, offer = newConnectorScene(t)
	h.report(host.Entry{Began: &host.TurnStart{Turn: 1, Key: offer.Key}}, types.StateBusy)
	h.handleExit(Exit{runner.Died, "killed"})
	h.expectResult(t, runner.Died)
}

func TestAConversationThatAHostCannotResumeIsReported(t *testing.T) {
	for _, c := range []struct {
		before Launch
		warns  bool
	}{
		{Launch{Session: "old"}, true},
		{Launch{Session: "new"}, false},
		{Launch{Session: "old", IsSessionUnused: true}, false},
		{Launch{}, false},
	} {
		m := ConnectorMachine{Agent: &Agent{Launch: c.before}, connectorRecord: &connectorRecord{}}
		m.HandleEntry(host.Entry{Status: host.Status{State: types.StateReady, Conversation: "new"}}, time.Time{})
		warns := len(m.events) > 0
		if warns != c.warns || m.Session != "new" {
			t.Errorf("%+v: events %+v in conversation %q", c.before, m.events, m.Session)
		}
	}
}

// staySilent lets time pass a second at a time, with the runner's checks, and returns each new StalledAt.
func (h *connectorScene) staySilent(total time.Duration, check ProgressCheck) (stalls []time.Time) {
	for range total / time.Second {
		before := h.Status().StalledAt
		h.BeginStep(h.clock+time.Second, time.Time{}.Add(h.clock+time.Second))
		if h.NeedsProgressCheck() {
			h.HandleProgressCheck(check, func() Effort { return Effort{} })
		}
		h.after(time.Second)
		if !h.Status().StalledAt.Equal(before) {
			stalls = append(stalls, h.Status().StalledAt)
		}
	}
	return stalls
}

func TestAConnectorStallsUnlessItStreamsOrAsks(t *testing.T) {
	h, offer := newConnectorScene(t)
	h.settings.Config = types.AgentConfig{StallTimeout: 10 * time.Minute}
	h.report(host.Entry{Began: &host.TurnStart{Turn: 1, Key: offer.Key}}, types.StateBusy)
	h.report(host.Entry{Status: host.Status{Question: 1}}, types.StateBlocked)
	if stalls := h.staySilent(time.Hour, ProgressCheck{}); stalls != nil {
		t.Fatalf("stalled at a question: %v", stalls)
	}
	h.report(host.Entry{}, types.StateBusy)
	if stalls := h.staySilent(11*time.Minute, ProgressCheck{}); len(stalls) != 1 {
		t.Fatalf("want one stall: %v", stalls)
	}
	stalls := h.staySilent(time.Minute, ProgressCheck{TouchedAt: time.Unix(1, 0)})
	if len(stalls) != 1 || !stalls[0].IsZero() {
		t.Fatalf("an update did not end the stall: %v", stalls)
	}
}

func TestAFrozenHostStallsAgainSoonAfterACancel(t *testing.T) {
	h, _ := newConnectorScene(t)
	h.settings.Config = types.AgentConfig{StallTimeout: 10 * time.Minute}
	h.staySilent(11*time.Minute, ProgressCheck{})
	h.Cancel("m1")
	stalls := h.staySilent(stopTimeout+time.Second, ProgressCheck{})
	if len(stalls) != 1 || stalls[0].IsZero() || h.Status().NeedsPerson {
		t.Fatalf("stalls %v, status %+v", stalls, h.Status())
	}
}
