//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
)

// writeChain writes a plan in which each task comes after the next. The last has its own text and afters.
func (tm taskTeam) writeChain(n int, last string) {
	var plan strings.Builder
	plan.WriteString("tasks:\n")
	for i := range n - 1 {
		fmt.Fprintf(&plan, "- {id: t%d, text: run put f%[1]d x, after: t%d}\n", i, i+1)
	}
	fmt.Fprintf(&plan, "- {id: t%d, %s}\n", n-1, last)
	tm.write(tm.path("plan.yaml"), plan.String())
}

const planTeam = "agents: {dev: {plugin: fake, args: [-plain], worktree: true}}\ngates: ['true']"

func TestAPlanOfThousands(t *testing.T) {
	tm := startTasks(t, planTeam)
	tm.writeChain(10_000, "text: x, after: t9998")
	tm.mustFail(2, "plan.yaml:10001: these tasks wait for each other in a cycle: t9998 after t9999 after t9998", "run", "plan.yaml")

	tm.writeChain(4000, "text: 'run echo why?'")
	tm.mustFail(4, "a person is needed", "run", "plan.yaml")
	tm.crux("task", "cancel", "t3999")
	equal(t, decode[types.Task](tm.team, "task", "show", "t0").Stranded, true)
}

// BenchmarkPlan times what a plan's length could slow.
func BenchmarkPlan(b *testing.B) {
	for _, n := range []int{10, 1000, 10_000} {
		b.Run(fmt.Sprint(n, "-tasks"), func(b *testing.B) {
			tm := withWorkers(newTeam(b, planTeam))
			tm.shell("git init -q -b main; git add -A; git commit -qm Start")
			tm.crux("up")
			tm.crux("task", "add", "--id", "first", "run put first x", "--wait")
			timed := func(unit string, times int, run func()) {
				start := time.Now()
				run()
				b.ReportMetric(time.Since(start).Seconds()*1000/float64(times), unit)
			}
			tm.writeChain(n, "text: x, after: t0")
			timed("cycle-ms", 1, func() { tm.mustFail(2, "cycle", "run", "plan.yaml") })
			tm.writeChain(n, "text: 'run echo why?'")
			timed("check-ms", 1, func() { tm.crux("run", "plan.yaml", "--dry-run") })
			timed("start-ms", 1, func() { tm.mustFail(4, "a person is needed", "run", "plan.yaml") })
			timed("message-ms", 20, func() {
				for range 20 {
					tm.ask("dev", "run true")
				}
			})
			timed("task-ms", 8, func() {
				tm.crux("task", "retry", fmt.Sprint("t", n-1), "run put last x")
				tm.crux("task", "add", "--id", fmt.Sprint("t", n-8), fmt.Sprintf("run put f%d x", n-8), "--wait")
			})
			b.ReportMetric(0, "ns/op")
		})
	}
}
