package rules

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
		sent.Input = "go"
		sent.EnterCount = 1
		sent.SawActivity = test.phase == phaseRunning
		m := newFullScreen(Launch{HasStarted: true}, sent)
		m.settings.Traits.ReturnsPrompts = true
		m.phaseSince = time.Second
		stepAt := func(now time.Duration) ActionKind {
			return m.Step(Observation{Now: now, Wall: time.Unix(1e9, 0), Seen: back, Stamp: m.obs.Stamp}).Kind
		}
		m.obs.Stamp = m.stampFor(phaseEntered)
		first := stepAt(time.Second)
		second := stepAt(time.Second + refusalGrace)
		if first != Wait || second != CheckRefusal {
			t.Fatalf("%s: it did %q and then %q", name, first, second)
		}
		m.HandleRefusalCheck(test.recorded)
		next := stepAt(time.Minute)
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
