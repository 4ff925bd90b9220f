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
		"blocked at once":    {entered, blocked, runner.Failed},
		"blocked in a while": {running, blocked, runner.Failed},
		"a lost Enter":       {entered, nil, ""},
		"an interrupt":       {running, nil, runner.Interrupted},
	} {
		sent := &turn{ID: "m1", Phase: test.phase}
		sent.Input, sent.Enters, sent.Active = "go", 1, test.phase == running
		m := newFullScreen(commonRecord{Started: true, Turn: sent})
		m.traits.ReturnsPrompts, m.phaseSince = true, time.Second
		look := func(now time.Duration) verb {
			return m.step(observation{now: now, wall: time.Unix(1e9, 0), seen: back, stamp: m.obs.stamp}).verb
		}
		m.obs.stamp = m.stamp(entered)
		if first, second := look(time.Second), look(time.Second+refusalGrace); first != wait || second != verify {
			t.Fatalf("%s: it did %q and then %q", name, first, second)
		}
		m.verified(test.recorded)
		next := look(time.Minute)
		var got runner.Result
		for _, event := range m.outbox {
			if report, ok := event.(runner.Report); ok {
				got = report.Result
			}
		}
		if got != test.want || got == "" && next != press || got != "" && m.Leftover != "go" {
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
