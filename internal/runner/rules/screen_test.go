package rules

import (
	"testing"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

func TestAnAgentStartsOnceItHasItsToolsOrWillNotGetThem(t *testing.T) {
	prompt := types.Observation{State: types.StateReady, Idle: true}
	for name, last := range map[string]Observation{
		"listed":    {Now: 3 * time.Second, Seen: prompt},
		"forbidden": {Now: time.Second + toolsTimeout, Seen: prompt, AwaitsTools: true},
	} {
		m := newFullScreen(Launch{}, nil)
		m.Step(Observation{Now: time.Second, Seen: prompt, AwaitsTools: true})
		m.Step(Observation{Now: 2 * time.Second, Seen: prompt, AwaitsTools: true})
		if m.status.State != types.StateStarting || m.status.Obstacle == "" || m.nextStepAt == 0 {
			t.Errorf("%s: with no tools yet, status %+v and the next step at %s", name, m.status, m.nextStepAt)
		}
		m.Step(last)
		if m.status.State != types.StateReady {
			t.Errorf("%s: status %+v", name, m.status)
		}
	}
}

func TestIdleAgentSetsNoTimer(t *testing.T) {
	for _, kind := range []string{"lines", "fullscreen"} {
		s := &scene{T: t}
		s.play([]string{"agent " + kind, "after 1s"})
		if s.m.nextStepAt != 0 {
			t.Errorf("%s: next step at %v", kind, s.m.nextStepAt)
		}
	}
}

func TestProgramThatStopsReadingIsNamedAndPolledSlowly(t *testing.T) {
	s := &scene{T: t}
	s.play([]string{"agent bracketed", "send m1 1 hi", "after 0s", "  paste hi"})
	s.obs.Terminal.HasUnreadInput = true
	s.play([]string{"after 1m"})
	delay := s.m.nextStepAt - s.obs.Now
	if !s.m.status.NotReading || delay != MaxPollInterval {
		t.Fatalf("status %+v, next step in %v", s.m.status, delay)
	}
	s.obs.Terminal.HasUnreadInput = false
	s.play([]string{"after 0s"})
	if s.m.status.NotReading {
		t.Errorf("once it reads, status %+v", s.m.status)
	}
}

// A restart does not help with a problem of the runner's, so the status must not lead to that advice.
func TestRunnersProblemReplacesNotReading(t *testing.T) {
	m := newFullScreen(Launch{}, nil)
	var status runner.Status
	setNotReading(&status)
	m.SetStatus(status)
	m.SetProblem("the disk is full")
	if m.sentStatus.NotReading || m.sentStatus.Detail != "the disk is full" {
		t.Errorf("with a problem, status %+v", m.sentStatus)
	}
	m.SetProblem("")
	if !m.sentStatus.NotReading {
		t.Errorf("after the problem, status %+v", m.sentStatus)
	}
}
