package doctor

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/internal/config"
	"crux/internal/runner"
	"crux/pkg/types"
)

func TestWhatATurnShows(t *testing.T) {
	var (
		ready    = runner.Status{State: types.StateReady}
		answered = runner.Report{Result: runner.Answered, Reply: "All is well."}
		ran      = func(command string) runner.Event { return runner.ToolUse{Subject: command, Step: runner.ToolEnded} }
		crashed  = func(restartAt int64) runner.Event {
			return runner.Status{State: types.StateExited, Exit: "status 2", Obstacle: "it has exited", Until: time.Unix(restartAt, 0)}
		}
		denied = func(command string) runner.Event {
			return runner.Answer{Request: runner.Request{Summary: "Bash: " + command, CanApprove: true, CanDeny: true}}
		}
	)
	for name, test := range map[string]struct {
		events    []runner.Event
		denyAfter time.Duration
		// want has a part of each message that is sent, and then of each finding.
		want []string
	}{
		"all pass": {
			events: []runner.Event{ready, ran("make lint"), ran("make test"), answered},
			want:   []string{"make lint\n\nmake test", "ok dev runs the gates"},
		},
		"the gates after a denial get a turn of their own": {
			events: []runner.Event{ready, denied("make lint"), answered, denied("make test"), answered},
			want: []string{
				"make lint\n\nmake test", "failed.\n\nmake test",
				"failure dev asks: Bash: make lint; give the agent `sandbox: true`, or `allow: [\"make lint\"]`", "failure dev asks: Bash: make test",
			},
		},
		"deny_after would answer": {
			events: []runner.Event{ready, ran("make lint"), denied("make test"), answered}, denyAfter: time.Minute,
			want: []string{"make lint", "warning dev asks: Bash: make test; that would be denied after 1m0s"},
		},
		"a gate fails for the agent": {
			events: []runner.Event{ready, ran("make lint"), runner.ToolUse{Subject: "make test", Step: runner.ToolFailed}, answered},
			want:   []string{"make lint", "warning a gate that passes on the base fails"},
		},
		"it runs nothing": {events: []runner.Event{ready, answered}, want: []string{"make lint", "warning dev takes a turn, but was not seen"}},
		"signed out": {
			events: []runner.Event{ready, runner.Report{Result: runner.Failed, Error: "401"}},
			want:   []string{"make lint", "failure the turn of dev ended as failed: 401"},
		},
		"a limit": {events: []runner.Event{ready, runner.Report{Result: runner.Limited}}, want: []string{"make lint", "warning dev is at a usage limit"}},
		"a shell": {events: []runner.Event{runner.Status{State: types.StateReady, IsInterpreter: true}}, want: []string{"it is sent nothing"}},
		"an exit": {
			events: []runner.Event{runner.Status{State: types.StateExited, Exit: "status 2", Obstacle: "it has exited", NeedsPerson: true}},
			want:   []string{"failure dev has exited: status 2"},
		},
		"a restart helps": {
			events: []runner.Event{crashed(1), ready, ran("make lint"), ran("make test"), answered},
			want:   []string{"make lint", "warning dev exited as it started, and was restarted: status 2", "ok dev runs the gates"},
		},
		"a half-drawn screen": {
			events: []runner.Event{
				runner.Status{State: types.StateStarting, Draft: true, NeedsPerson: true, Obstacle: "no prompt yet"},
				ready, ran("make lint"), ran("make test"), answered,
			},
			want: []string{"make lint", "ok dev runs the gates"},
		},
		"a crash loop":      {events: []runner.Event{crashed(1), crashed(1), crashed(2), crashed(3)}, want: []string{"failure dev has exited"}},
		"a crash in a turn": {events: []runner.Event{ready, crashed(1)}, want: []string{"make lint", "failure dev has exited"}},
	} {
		gates := []config.Gate{{Run: "make lint"}, {Run: "make test"}}
		played := &turn{agent: types.AgentConfig{Name: "dev", Plugin: "claude", DenyAfter: test.denyAfter}, gates: gates, asked: gates}
		var got []string
		for i, event := range test.events {
			if isOver := played.handle(event); isOver != (i == len(test.events)-1) {
				t.Fatalf("%s: over is %t after %+v", name, isOver, event)
			} else if isOver {
				break
			}
			if job, ok := played.nextJob(); ok {
				got = append(got, job.Message.Text)
			}
		}
		for _, finding := range played.findings() {
			got = append(got, fmt.Sprint(finding.Level, " ", finding.Message, "; ", finding.Fix))
		}
		if !slices.EqualFunc(got, test.want, strings.Contains) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
