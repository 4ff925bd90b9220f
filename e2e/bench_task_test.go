//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
)

// BenchmarkTask times a one-line task, with an agent and a gate that answer at once, from
// `crux task add` to its merge. The first task makes the pool's worktree, and is not counted.
func BenchmarkTask(b *testing.B) {
	for _, files := range []int{100, 50_000, 200_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			tm := withWorkers(newTeam(b, "agents: {dev: {plugin: fake, args: [-plain], worktree: true}}\ngates: ['true']"))
			for n := range files {
				dir := tm.path(fmt.Sprintf("src/%d/%d", n/1000, n/25))
				must(b, os.MkdirAll(dir, 0o755))
				must(b, os.WriteFile(fmt.Sprintf("%s/%d.txt", dir, n), fmt.Appendln(nil, n), 0o644))
			}
			tm.shell("git init -q -b main; git add -A; git -c gc.auto=0 commit -qm Start; git gc -q")
			tm.crux("up")
			var tasks, statuses []float64
			timed := func(run func()) float64 {
				start := time.Now()
				run()
				return time.Since(start).Seconds() * 1000
			}
			for n := range 10 { // by turns, so that both meet the same machine
				tasks = append(tasks, timed(func() { tm.crux("task", "add", fmt.Sprint("run put src/0/0/0.txt line-", n), "--wait") }))
				statuses = append(statuses, timed(func() { tm.git("status") }))
			}
			task, status := slices.Sorted(slices.Values(tasks[1:]))[4], slices.Sorted(slices.Values(statuses[1:]))[4]
			equal(b, tm.landed(), 10)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(task, "task-ms")
			b.ReportMetric(status, "status-ms")
			b.ReportMetric(task/status, "statuses/task")
		})
	}
}

// BenchmarkMerges times a plan of independent tasks for four agents that answer at once, with a gate that
// sleeps. Ideally, each agent's tasks take one gate each, and the last merges take one more.
func BenchmarkMerges(b *testing.B) {
	const workers = 4
	for _, c := range []struct {
		name, settings string
		tasks          int
		gate           time.Duration
	}{
		{"12-tasks/4-at-once", "tasks: {parallel_merges: 4}", 12, 3 * time.Second},
		{"12-tasks/default", "", 12, 3 * time.Second},
		{"120-tasks/4-at-once", "tasks: {parallel_merges: 4}", 120, 300 * time.Millisecond},
	} {
		b.Run(c.name, func(b *testing.B) {
			const team = "agents: {dev: {plugin: fake, args: [-plain], worktree: true, replicas: %d}}\ngates: ['echo >>~/gates; sleep %g']\n%s"
			tm := withWorkers(newTeam(b, fmt.Sprintf(team, workers, c.gate.Seconds(), c.settings)))
			plan := "tasks:\n"
			for n := range c.tasks {
				plan += fmt.Sprintf("  - {id: t%d, text: run put %[1]d.txt line}\n", n)
			}
			tm.write(tm.path("plan.yaml"), plan)
			tm.shell("git init -q -b main; git add -A; git commit -qm Start")
			tm.crux("up")
			start := time.Now()
			tm.crux("run", "plan.yaml")
			took := time.Since(start)
			equal(b, tm.landed(), c.tasks)
			ideal := time.Duration(c.tasks/workers+1) * c.gate
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took.Seconds(), "s")
			b.ReportMetric(float64(took)/float64(ideal), "x-ideal")
			b.ReportMetric(float64(tm.atoi(tm.shell("grep -c '' ~/gates")))/float64(c.tasks), "gates/task")
		})
	}
}
