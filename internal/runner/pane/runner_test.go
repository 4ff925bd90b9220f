package pane

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

func TestRestartPolicy(t *testing.T) {
	const staysDown = 0
	for _, c := range []struct {
		policy  types.RestartPolicy
		success bool
		crashes int
		want    time.Duration
	}{
		{types.RestartNever, true, 1, staysDown},
		{types.RestartNever, false, 1, staysDown},
		{types.RestartOnFailure, true, 1, staysDown},
		{types.RestartOnFailure, false, 1, firstRestartDelay},
		{types.RestartOnFailure, false, 3, 4 * firstRestartDelay},
		{types.RestartOnFailure, false, maxCrashes, staysDown},
		{types.RestartAlways, true, 1, firstRestartDelay},
		{types.RestartAlways, false, 2, 2 * firstRestartDelay},
		{types.RestartAlways, true, maxCrashes, staysDown},
	} {
		if wait, why := restartDelay(c.policy, c.success, c.crashes); wait != c.want || (why != "") != (c.want == staysDown) {
			t.Errorf("%+v: got %v, %q", c, wait, why)
		}
	}
}

func TestTimeAsleepDoesNotCountForTurnTimeout(t *testing.T) {
	var awake clock
	m := newFullScreen(commonRecord{HasStarted: true, Turn: &turn{Phase: phaseRunning}})
	m.config.TurnTimeout = time.Minute
	m.phaseSince = awake.now()
	tick := func(gap time.Duration) bool {
		awake.last = time.Now().Add(-gap)
		m.step(Observation{Now: awake.now()})
		return m.status.Overdue
	}
	if tick(8 * time.Hour) {
		t.Fatal("overdue after a night's sleep")
	}
	for range time.Minute / MaxPollInterval {
		tick(MaxPollInterval)
	}
	if !m.status.Overdue {
		t.Fatal("not overdue after a minute awake")
	}
}

func TestIdleAgentSetsNoTimer(t *testing.T) {
	for _, kind := range []string{"lines", "fullscreen"} {
		s := &scene{T: t}
		s.play([]string{"agent " + kind, "after 1s"})
		if s.m.nextStepAt != 0 {
			t.Errorf("%s: alarm at %v", kind, s.m.nextStepAt)
		}
	}
}

func TestProgramThatStopsReadingIsNamedAndPolledSlowly(t *testing.T) {
	s := &scene{T: t}
	s.play([]string{"agent bracketed", "send m1 1 hi", "after 0s", "  paste hi"})
	s.obs.Terminal.Unread = true
	s.play([]string{"after 1m"})
	if next := s.m.nextStepAt - s.obs.Now; s.m.status.Detail != notReadingDetail || next != MaxPollInterval {
		t.Fatalf("status %+v, next look in %v", s.m.status, next)
	}
}

func TestUnwritableJournalIsOneSteadyState(t *testing.T) {
	path := filepath.Join(t.TempDir(), journalFile)
	must(t, os.Mkdir(path, 0o700))
	var states []types.State
	r := &Runner{journal: &journal{dir: openParent(t, path)}, process: processState{staysDown: true}}
	r.send = func(events ...runner.Event) {
		for _, event := range events {
			states = append(states, event.(runner.Status).State)
		}
	}
	exited := runner.Status{State: types.StateExited}
	for range 3 {
		r.setStatus(exited) // as each look does
		r.step()
	}
	must(t, os.Remove(path))
	r.step()
	if want := []types.State{types.StateExited, types.StateUnknown, types.StateExited}; !slices.Equal(states, want) {
		t.Fatalf("got %v, want %v", states, want)
	}
}
