//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/internal/project"
)

// BenchmarkHistory gives ten agents the same work on top of a history of each size.
func BenchmarkHistory(b *testing.B) {
	for _, messages := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(messages), func(b *testing.B) {
			tm := newTeam(b, "agents: {a0: {plugin: fake}, "+strings.Join(numbered("a%d: {plugin: fake}", 9), ", ")+"}")
			tm.seedMessages(messages)
			b.ReportMetric(timed(func(string) { tm.crux("up") })("").Seconds(), "up-s")
			equal(b, tm.crux("send", "a0", "nothing"), fmt.Sprint("m", messages+1))
			tm.ask("@all", "nothing")
			reportTimes(b, "status", 100, timed(func(string) { tm.crux("status") }))
			reportLoad(b, cruxRig{tm, api.NewClient(project.Project(tm.root))}, 10)
		})
	}
}
