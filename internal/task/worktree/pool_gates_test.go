package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"crux/internal/config"
)

func TestAFailedGateIsRunAgainOnACleanTree(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	run := func(gates ...config.Gate) string {
		f.user("rm -f runs; git commit -q --allow-empty -m next; touch runs")
		for i := range gates {
			gates[i].Run = `echo ` + gates[i].Name + ` >>"$CRUX_ROOT/runs"; ` + gates[i].Run
			gates[i].Timeout = cmp.Or(gates[i].Timeout, time.Minute)
		}
		f.work.Gates = gates
		result := must(f.RunGates(t.Context(), f.task("t"), "main", f.work))
		summary := fmt.Sprint("passed: ", result.Failure == nil)
		for _, retry := range result.Retries {
			summary += fmt.Sprintf(", %s flaky: %t", retry.Gate, retry.IsFlaky)
		}
		return summary
	}
	build := config.Gate{Name: "build", Run: "touch built"}
	third := config.Gate{Name: "test", Run: `test -e built && test $(grep -c test "$CRUX_ROOT/runs") = 3`, Retries: 2}
	f.want(run(build, third), "passed: true, test flaky: true, test flaky: true")
	f.want(f.user("cat runs"), "build test build test build test")

	// Each of these would pass the second time in the same folder.
	leftovers := config.Gate{Name: "test", Retries: 1, Run: `test -e cache || test -e node_modules/x || grep fixed a ||
		ps -o stat= -p "$(cat "$CRUX_ROOT/pid")" | grep -v Z ||
		{ mkdir node_modules; touch cache node_modules/x; echo fixed >a; sleep 600 & echo $! >"$CRUX_ROOT/pid"; false; }`}
	f.want(run(leftovers), "passed: false, test flaky: false")

	f.want(run(config.Gate{Name: "slow", Run: "sleep 600", Retries: 1, Timeout: time.Millisecond}), "passed: false")
}

func TestAnExclusiveGateWaitsOutsideItsTimeout(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "")
	w, _ := f.load(poolPrefix + "1")
	must(0, os.MkdirAll(w.git.Dir, 0o755))
	gate := config.Gate{Name: "test", Run: "true", Timeout: time.Nanosecond, IsExclusive: true}
	unlock := must(f.tryLock(gateLock))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := w.runGateInTurn(ctx, "t", gate)
	f.wantError(err, "deadline exceeded") // it has neither run nor timed out

	gate.IsExclusive = false
	gate.Timeout = time.Minute
	if failure := must(w.runGateInTurn(t.Context(), "t", gate)); failure != nil {
		t.Fatal(failure)
	}
	unlock()
}
