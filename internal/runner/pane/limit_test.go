package pane

import (
	"testing"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

func TestALimitDialogCountsOnlyForATurnThatHasBegun(t *testing.T) {
	for at, want := range map[phase]string{waiting: "", pasted: "", entered: "", running: "usage limit"} {
		m := newFullScreen(commonRecord{Turn: &turn{ID: "m1", Phase: at}})
		m.Hooked, m.now = true, time.Minute
		m.obs = observation{seen: types.Observation{State: types.StateRateLimited, WaitKeys: []string{"Enter"}}}
		if next := m.decide(); next.verb != press || m.Turn.Limit != want {
			t.Errorf("%s: %+v, with the limit %q", at, next, m.Turn.Limit)
		}
	}
}

func TestALateLimitDialogIsClosedAndIsNobodysTurn(t *testing.T) {
	m := newFullScreen(commonRecord{Started: true, Last: ending{Ending: types.EndLimited}})
	dialog := types.Observation{State: types.StateRateLimited, WaitKeys: []string{"Enter"}}
	m.step(observation{now: time.Second, seen: dialog})
	if next := m.step(observation{now: time.Minute, seen: dialog}); next.verb != press || m.Turn != nil {
		t.Errorf("%+v, with the turn %+v", next, m.Turn)
	}
}

func TestAPasteThatALateLimitDialogDropsIsGivenBack(t *testing.T) {
	m := newFullScreen(commonRecord{Started: true, Turn: &turn{ID: "m1", Phase: pasted}})
	stamp := m.stamp(pasted)
	m.step(observation{now: time.Second, stamp: stamp, seen: types.Observation{State: types.StateRateLimited, WaitKeys: []string{"Enter"}}})
	m.step(observation{now: time.Minute, stamp: stamp, seen: types.Observation{State: types.StateReady, Idle: true}})
	if m.Done == nil || m.Done.Result != runner.Returned {
		t.Errorf("the report is %+v", m.Done)
	}
}
