//go:build e2e

package e2e

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"crux/e2e/chatpage"
	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

// BenchmarkBrowserTurn reports what a turn takes, from the send to the reply on the
// supervisor's socket, beyond the time that the page says it took to answer.
func BenchmarkBrowserTurn(b *testing.B) {
	tm := newTeam(b, "agents: {web: "+launching(chatpage.Start(b).URL, plainPage)+"}")
	tm.crux("up")
	client := api.NewClient(project.Project(tm.root))
	added := make([]float64, 30)
	for i := range added {
		start := time.Now()
		sent, err := api.Send.Do(b.Context(), client, types.SendRequest{To: "web", Text: "timed"})
		must(b, err)
		done, err := api.Wait.Do(b.Context(), client, api.WaitRequest{ID: sent[0].ID})
		must(b, err)
		own, err := strconv.ParseFloat(done.Message.Reply, 64)
		must(b, err)
		added[i] = time.Since(start).Seconds()*1000 - own
	}
	slices.Sort(added)
	b.ReportMetric(added[len(added)/2], "median-added-ms")
	b.ReportMetric(added[len(added)-1], "most-added-ms")
	b.ReportMetric(0, "ns/op")
}
