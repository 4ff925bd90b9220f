package pane

import (
	"testing"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
	"crux/plugins"
)

func TestAPromptThatIsBackInTheInputIsLookedUpFirst(t *testing.T) {
	blocked := &plugins.Outcome{Ending: types.EndFailed, Error: "not today", Forgotten: true}
	back := types.Observation{State: types.StateReady, Idle: true, Draft: true, Input: "go"}
	for name, test := range map[string]struct {
		phase    phase
		recorded *plugins.Outcome
		want     runner.Result
	}{
		"blocked at once":    {phaseEntered, blocked, runner.Failed},
		"blocked in a while": {phaseRunning, blocked, runner.Failed},
		"a lost Enter":       {phaseEntered, nil, ""},
		"an interrupt":       {phaseRunning, nil, runner.Interrupted},
	} {
		sent := &turn{ID: "m1", Phase: test.phase}
		sent.Input, sent.EnterCount, sent.SawActivity = "go", 1, test.phase == phaseRunning
		m := newFullScreen(commonRecord{HasStarted: true, Turn: sent})
		m.traits.ReturnsPrompts, m.phaseSince = true, time.Second
		look := func(now time.Duration) ActionKind {
			return m.step(Observation{Now: now, Wall: time.Unix(1e9, 0), Seen: back, Stamp: m.obs.Stamp}).Kind
		}
		m.obs.Stamp = m.stampFor(phaseEntered)
		if first, second := look(time.Second), look(time.Second+refusalGrace); first != Wait || second != CheckRefusal {
			t.Fatalf("%s: it did %q and then %q", name, first, second)
		}
		m.HandleRefusalCheck(test.recorded)
		next := look(time.Minute)
		var got runner.Result
		for _, event := range m.events {
			if report, ok := event.(runner.Report); ok {
				got = report.Result
			}
		}
		if got != test.want || got == "" && next != Press || got != "" && m.Leftover != "go" {
			t.Errorf("%s: reported %q, then did %q, with the leftover %q", name, got, next, m.Leftover)
		}
	}
}

func TestAResetTimeIsInTheAgentsZone(t *testing.T) {
	m := newFullScreen(commonRecord{})
	m.zone = plugins.Zone(map[string]string{"TZ": "Asia/Tokyo"})
	now := time.Date(2027, 1, 1, 3, 0, 0, 0, time.UTC)
	report := m.reportOf(plugins.Outcome{Ending: types.EndLimited, Error: "Try again at 2:00 PM."}, now)
	if wait := report.Until.Sub(now); wait != 2*time.Hour {
		t.Errorf("parked for %s", wait)
	}
}
