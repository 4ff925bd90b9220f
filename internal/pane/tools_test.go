package pane

import (
	"testing"
	"time"

	"crux/pkg/types"
	"crux/plugins"
)

func TestAnAgentStartsOnceItHasItsToolsOrWillNotGetThem(t *testing.T) {
	prompt := types.Observation{State: types.StateReady, Idle: true}
	for name, last := range map[string]sight{
		"listed":    {now: 3 * time.Second, seen: prompt},
		"forbidden": {now: time.Second + toolsPatience, seen: prompt, toolsPending: true},
	} {
		m := machine{agent: types.AgentConfig{StartTimeout: time.Minute}, traits: plugins.Traits{FullScreen: true}}
		m.step(sight{now: time.Second, seen: prompt, toolsPending: true})
		m.step(sight{now: 2 * time.Second, seen: prompt, toolsPending: true})
		if m.status.State != types.StateStarting || m.status.Obstacle == "" || m.alarm == 0 {
			t.Errorf("%s: with no tools yet, status %+v and the next look at %s", name, m.status, m.alarm)
		}
		if m.step(last); m.status.State != types.StateReady {
			t.Errorf("%s: status %+v", name, m.status)
		}
	}
}
