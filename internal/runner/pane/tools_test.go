package pane

import (
	"testing"
	"time"

	"crux/pkg/types"
)

func TestAnAgentStartsOnceItHasItsToolsOrWillNotGetThem(t *testing.T) {
	prompt := types.Observation{State: types.StateReady, Idle: true}
	for name, last := range map[string]Observation{
		"listed":    {Now: 3 * time.Second, Seen: prompt},
		"forbidden": {Now: time.Second + toolsTimeout, Seen: prompt, AwaitsTools: true},
	} {
		m := newFullScreen(commonRecord{})
		m.step(Observation{Now: time.Second, Seen: prompt, AwaitsTools: true})
		m.step(Observation{Now: 2 * time.Second, Seen: prompt, AwaitsTools: true})
		if m.status.State != types.StateStarting || m.status.Obstacle == "" || m.nextStepAt == 0 {
			t.Errorf("%s: with no tools yet, status %+v and the next look at %s", name, m.status, m.nextStepAt)
		}
		m.step(last)
		if m.status.State != types.StateReady {
			t.Errorf("%s: status %+v", name, m.status)
		}
	}
}
