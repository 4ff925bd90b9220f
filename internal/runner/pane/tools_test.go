package pane

import (
	"testing"
	"time"

	"crux/pkg/types"
)

func TestAnAgentStartsOnceItHasItsToolsOrWillNotGetThem(t *testing.T) {
	prompt := types.Observation{State: types.StateReady, Idle: true}
	for name, last := range map[string]observation{
		"listed":    {now: 3 * time.Second, seen: prompt},
		"forbidden": {now: time.Second + toolsPatience, seen: prompt, toolsPending: true},
	} {
		m := newFullScreen(commonRecord{})
		m.step(observation{now: time.Second, seen: prompt, toolsPending: true})
		m.step(observation{now: 2 * time.Second, seen: prompt, toolsPending: true})
		if m.status.State != types.StateStarting || m.status.Obstacle == "" || m.alarm == 0 {
			t.Errorf("%s: with no tools yet, status %+v and the next look at %s", name, m.status, m.alarm)
		}
		m.step(last)
		if m.status.State != types.StateReady {
			t.Errorf("%s: status %+v", name, m.status)
		}
	}
}
