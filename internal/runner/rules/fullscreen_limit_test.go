package rules

import (
	"testing"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

func TestALimitDialogCountsOnlyForATurnThatHasBegun(t *testing.T) {
	for at, want := range map[phase]string{phaseWaiting: "", phasePasted: "", phaseEntered: "", phaseRunning: "usage limit"} {
		m := newFullScreen(Launch{}, &turn{ID: "m1", Phase: at})
		m.HasHooks = true
		m.now = time.Minute
		m.obs = Observation{Seen: types.Observation{State: types.StateRateLimited, WaitKeys: []string{"Enter"}}}
		if next := m.decide(); next.Kind != Press || m.Turn.LimitText != want {
			t.Errorf("%s: %+v, with the limit %q", at, next, m.Turn.LimitText)
		}
	}
}

func TestALateLimitDialogIsClosedAndIsNobodysTurn(t *testing.T) {
	m := newFullScreen(Launch{HasStarted: true}, nil)
	m.LastEnding.Ending = types.EndLimited
	dialog := types.Observation{State: types.StateRateLimited, WaitKeys: []string{"Enter"}}
	m.Step(Observation{Now: time.Second, Seen: dialog})
	if next := m.Step(Observation{Now: time.Minute, Seen: dialog}); next.Kind != Press || m.Turn != nil {
		t.Errorf("%+v, with the turn %+v", next, m.Turn)
	}
}

func TestAPasteThatALateLimitDialogDropsIsReturned(t *testing.T) {
	m := newFullScreen(Launch{HasStarted: true}, &turn{ID: "m1", Phase: phasePasted})
	stamp := m.stampFor(phasePasted)
	m.Step(Observation{Now: time.Second, Stamp: stamp, Seen: types.Observation{State: types.StateRateLimited, WaitKeys: []string{"Enter"}}})
	m.Step(Observation{Now: time.Minute, Stamp: stamp, Seen: types.Observation{State: types.StateReady, Idle: true}})
	if m.FinalReport == nil || m.FinalReport.Result != runner.Returned {
		t.Errorf("the report is %+v", m.FinalReport)
	}
}
