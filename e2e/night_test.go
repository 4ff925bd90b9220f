//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"crux/e2e/fakeagent/coder"
	"crux/internal/task/report"
	"crux/pkg/types"
)

func TestANightWithNobodyInIt(t *testing.T) {
	t.Parallel()
	n := newNight(t)
	n.script.GateRuns = []coder.GateRun{coder.Sound, coder.Sound, coder.Sound, coder.Sound, coder.Flaky}
	n.add("cart", coder.Task{Faults: []coder.Fault{coder.Hang}})
	n.add("prices", coder.Task{Faults: []coder.Fault{coder.Crash}})
	n.add("users", coder.Task{})
	n.add("tax", coder.Task{}, "prices")
	n.add("login", coder.Task{}, "users")
	n.add("total", coder.Task{Faults: []coder.Fault{coder.Limit}, Limit: 3 * time.Hour}, "cart", "tax")
	n.add("wishes", coder.Task{}, "cart", "tax", "login")
	n.add("checkout", coder.Task{}, "total", "login")
	const stall = 2 * time.Second
	n.begin(fmt.Sprintf("agents: {a: %s, b: %[1]s, c: %[2]s, d: %[2]s}", n.paneCoder("one", stall), n.paneCoder("two", stall)))

	n.watch("the first merge", func(tasks []types.Task) bool { return countMerged(tasks) > 0 })
	n.crashSupervisor()

	n.end()
	equal(t, n.landed(), 8)
	printed := n.crux("report")
	contains(t, printed, "Merged (8)")
	reported := map[types.Remedy]report.Remedies{}
	for _, sum := range decode[report.Report](n.team, "report").Remedies {
		reported[sum.Remedy] = sum
		contains(t, printed, sum.Label())
	}
	for remedy, task := range map[types.Remedy]string{
		types.RemedyInterrupt: "cart", types.RemedyContinue: "prices", types.RemedyHandOver: "total",
	} {
		if !slices.Contains(reported[remedy].Tasks, task) {
			t.Errorf("the report lacks the remedy %s for %s:\n%s", remedy, task, printed)
		}
	}
	equal(t, reported[types.RemedySupervisor].Count, 1)
	equal(t, reported[types.RemedyGateRetry].Count > 0, true)
}
