//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"crux/internal/task/forge/forgetest"
)

// BenchmarkPullRequests times a plan of one-line tasks from `crux run` until all are proposed.
func BenchmarkPullRequests(b *testing.B) {
	for _, c := range []struct {
		name    string
		newRepo func(testing.TB) forgetest.Repo
	}{{"gitea", forgetest.NewGitea}, {"github", forgetest.NewGitHub}} {
		for _, tasks := range []int{6, 60} {
			b.Run(fmt.Sprintf("%s/%d-tasks", c.name, tasks), func(b *testing.B) {
				repo := c.newRepo(b)
				const team = "agents: {dev: {plugin: fake, args: [-plain], worktree: true, replicas: 4}}\ngates: ['true']\n" +
					"merge: pr\nforge: {kind: %s, token: '${SHOP_ACCESS}'}"
				tm := onForge(newTasks(b, fmt.Sprintf(team, repo.Kind())), repo)
				plan := "tasks:\n"
				for n := range tasks {
					plan += fmt.Sprintf("  - {id: t%d, text: run echo %[1]d >%[1]d.txt}\n", n)
				}
				tm.write(tm.path("plan.yaml"), plan)
				tm.crux("up")
				start := time.Now()
				tm.crux("run", "plan.yaml")
				took := time.Since(start)
				equal(b, len(repo.PullRequests()), tasks)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(took.Seconds()/float64(tasks), "s/task")
			})
		}
	}
}
