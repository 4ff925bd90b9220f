package pane

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"crux/internal/proc"
	"crux/internal/runner"
	"crux/internal/runner/rules"
	"crux/pkg/types"
	"crux/plugins"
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
	m := newFullScreen(types.AgentConfig{TurnTimeout: time.Minute})
	m.HasStarted = true
	isOverdueAfter := func(gap time.Duration) bool {
		awake.last = time.Now().Add(-gap)
		m.Step(rules.Observation{Now: awake.now(), Seen: types.Observation{State: types.StateBusy}})
		return m.Status().IsOverdue
	}
	isOverdueAfter(time.Second) // a person's turn begins
	if isOverdueAfter(8 * time.Hour) {
		t.Fatal("overdue after a night's sleep")
	}
	for range time.Minute / rules.MaxPollInterval {
		isOverdueAfter(rules.MaxPollInterval)
	}
	if !m.Status().IsOverdue {
		t.Fatal("not overdue after a minute awake")
	}
}

func TestRulesMirrorTheActivitiesOfProc(t *testing.T) {
	for theirs, ours := range map[proc.Activity]rules.Activity{
		proc.Working: rules.Working, proc.Unknown: rules.Unknown, proc.Listening: rules.Listening, proc.Reading: rules.Reading,
	} {
		if rules.Activity(theirs) != ours {
			t.Errorf("proc has %q, and rules %q", theirs, ours)
		}
	}
}

func TestUnwritableJournalIsOneSteadyState(t *testing.T) {
	path := filepath.Join(t.TempDir(), journalFile)
	must(t, os.Mkdir(path, 0o700))
	var states []types.State
	r := &Runner{agent: rules.NewAgent(rules.Record{}), journal: &journal{dir: openParent(t, path)}, process: processState{staysDown: true}}
	r.send = func(events ...runner.Event) {
		for _, event := range events {
			states = append(states, event.(runner.Status).State)
		}
	}
	exited := runner.Status{State: types.StateExited}
	for range 3 {
		r.agent.SetStatus(exited) // as each step does
		r.step()
	}
	must(t, os.Remove(path))
	r.step()
	if want := []types.State{types.StateExited, types.StateUnknown, types.StateExited}; !slices.Equal(states, want) {
		t.Fatalf("got %v, want %v", states, want)
	}
}

func newFullScreen(config types.AgentConfig) *rules.FullScreenMachine {
	agent := rules.NewAgent(rules.Record{})
	agent.Configure(rules.Settings{
		Config:        config,
		Traits:        plugins.Traits{FullScreen: true},
		FormatMessage: func(message types.Message) string { return message.Text },
	})
	agent.Start(time.Now())
	return agent.Machine().(*rules.FullScreenMachine)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
