package waits

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	"crux/internal/runner"
	"crux/pkg/types"
)

func TestWhatAnAgentWaitsFor(t *testing.T) {
	const ready, busy, blocked = types.StateReady, types.StateBusy, types.StateBlocked
	approval := runner.Status{State: blocked, NeedsPerson: true, Request: runner.Request{ID: "a1", Summary: "rm x", CanApprove: true, CanDeny: true}}
	exited := runner.Status{State: types.StateExited, Detail: "exit status 1", NeedsPerson: true}
	for _, test := range []struct {
		name  string
		agent Agent
		// want is the cause, whether a person is needed, the command and the text.
		want string
	}{
		{"idle", Agent{Status: runner.Status{State: ready}}, ""},
		{"working, with a queue", Agent{Status: runner.Status{State: busy, Obstacle: "a turn is running"}, HasMessages: true}, ""},
		{"an approval", Agent{Status: approval}, "approval|true|crux approve a1|asks (a1): rm x"},
		{"deny_after", Agent{Status: approval, HasDenyAfter: true}, "approval|false|crux approve a1|asks (a1): rm x"},
		{"a question", Agent{Status: runner.Status{State: blocked, NeedsPerson: true, Request: runner.Request{ID: "a2", Summary: "Which?", CanDeny: true}}},
			"question|true|crux attach dev|asks (a2): Which?"},
		{"a trust dialog", Agent{Status: runner.Status{State: blocked, NeedsPerson: true, Detail: "Trust?"}}, "dialog|true|crux attach dev|Trust?"},
		{"a draft after an error", Agent{Status: runner.Status{State: types.StateError, Detail: "500", Draft: true, NeedsPerson: true, Obstacle: "a draft"}},
			"draft|true|crux attach dev|500; a draft"},
		{"copy mode", Agent{Status: runner.Status{State: ready, NeedsPerson: true, Obstacle: "copy mode"}, HasMessages: true},
			"pane|true|crux attach dev|messages wait: copy mode"},
		{"no prompt", Agent{Status: runner.Status{State: types.StateUnknown, NeedsPerson: true, Detail: "no prompt"}}, "stall|true|crux attach dev|no prompt"},
		{"not reading", Agent{Status: runner.Status{State: busy, NotReading: true, Detail: "deaf"}}, "stall|false|crux restart dev|deaf"},
		{"stalled", Agent{Status: runner.Status{State: busy, StalledAt: time.Unix(1, 0)}}, "stall|false|crux restart dev|no progress (stall_timeout)"},
		{"about to restart", Agent{Status: runner.Status{State: types.StateExited, Detail: "exit status 1"}}, "exit|false||exit status 1"},
		{"its node is offline", Agent{Status: runner.Status{State: types.StateUnknown, IsOffline: true, Detail: "offline"}}, "node|false||offline"},
		{"paused", Agent{Status: runner.Status{State: ready}, Hold: Paused("dev")}, "pause|true|crux resume dev|paused"},
		{"a pause lets the turn end", Agent{Status: runner.Status{State: busy}, Hold: Paused("dev")}, "pause|false|crux resume dev|paused"},
		{"so does a budget", Agent{Status: runner.Status{State: busy}, Hold: BudgetSpent("spent")}, "budget|false|crux reload|spent"},
		{"a restart comes before a resume", Agent{Status: exited, Hold: Paused("dev")}, "exit|true|crux restart dev|exit status 1; paused"},
		{"so does a dialog", Agent{Status: approval, Hold: Paused("dev")}, "approval|true|crux approve a1|asks (a1): rm x; paused"},
		{"its node has not joined", Agent{Node: "box", Status: runner.Status{IsOffline: true, NeedsPerson: true, NeedsInvitation: true, Detail: "not joined"}},
			"node|true|crux node invite box|not joined"},
		{"a fresh restart does for both", Agent{Status: exited, Hold: ContextFull("dev")},
			"context|true|crux restart dev --fresh|exit status 1; held, as its conversation is too long for the model"},
		{"a dialog comes before a hold that ends by itself", Agent{Status: approval, Hold: Reserved("checking")},
			"approval|true|crux approve a1|asks (a1): rm x; checking"},
		{"an agent's own words decide nothing", Agent{Status: runner.Status{State: blocked, NeedsPerson: true, Detail: "budget interrupted; crux reload"}},
			"dialog|true|crux attach dev|budget interrupted; crux reload"},
	} {
		test.agent.Name = "dev"
		test.agent.State = test.agent.Status.State
		got := ""
		if _, w := test.agent.Describe(); w != nil {
			got = fmt.Sprint(w.Cause, "|", w.Person, "|", w.Command, "|", w.Text)
		}
		if got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestTheDetailHasTheAdviceAndTheTextDoesNot(t *testing.T) {
	detail, w := Agent{Name: "dev", Hold: Interrupted("dev", "m3", false)}.Describe()
	const advice = "type the next turn in its pane, or run `crux resume dev` to cancel m3"
	if detail != "held after an interrupt; "+advice || w.Text != "held after an interrupt" {
		t.Errorf("the detail is %q, and the text %q", detail, w.Text)
	}
}

func TestEveryCauseIsInTheManual(t *testing.T) {
	source, sourceErr := os.ReadFile("../../pkg/types/wait.go")
	manual, manualErr := os.ReadFile("../../docs/commands.md")
	causes := regexp.MustCompile(`WaitCause = "(\w+)"`).FindAllSubmatch(source, -1)
	if err := errors.Join(sourceErr, manualErr); err != nil || len(causes) == 0 {
		t.Fatalf("found %d causes: %v", len(causes), err)
	}
	_, table, _ := bytes.Cut(manual, []byte("| `cause` | Of |"))
	table, _, _ = bytes.Cut(table, []byte("\n\n"))
	for _, cause := range causes {
		if !bytes.Contains(table, fmt.Appendf(nil, "\n| `%s` |", cause[1])) {
			t.Errorf("docs/commands.md needs a row for the cause %s, under \"Why something waits\"", cause[1])
		}
	}
}
