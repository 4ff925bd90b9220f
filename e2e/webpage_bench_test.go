//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

// afterPaint resolves to the browser's clock once the next frame is drawn.
const afterPaint = `new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`

// BenchmarkWebPage reports, for 100 agents and 100,000 stored messages, the time from
// the start of a navigation until a view is drawn, and from the supervisor's seeing a
// change of state until the card is drawn with it.
func BenchmarkWebPage(b *testing.B) {
	tm := newTeam(b, "agents: {a: {plugin: fake, replicas: 100}}")
	tm.seedMessages(100_000)
	tm.crux("up")
	p := tm.newWebPage(cruxBinary)
	number := func(expression string) float64 {
		value, err := strconv.ParseFloat(p.eval(expression), 64)
		must(b, err)
		return value
	}

	p.load("team")
	p.see(agentCard("a-1")+" .screen", ">")
	p.see(".latest", "Task 100000 of the seed")
	b.ReportMetric(number(afterPaint), "open-team-ms")
	p.load("messages")
	p.see(".thread", "Reply 100000")
	b.ReportMetric(number(afterPaint), "open-messages-ms")

	p.visit("team")
	client := api.NewClient(project.Project(tm.root))
	var delays []float64
	timeChange := func(state types.State, cause func()) {
		p.eval(fmt.Sprintf(`void (window.drawn = new Promise(done => {
			const card = document.querySelector(%q);
			new MutationObserver(() => card.dataset.state === %q && done()).observe(card, {attributes: true});
		}).then(() => %s).then(() => Date.now()))`, agentCard("a-1"), state, afterPaint))
		cause()
		drawn := time.UnixMilli(int64(number("drawn")))
		delays = append(delays, drawn.Sub(tm.awaitState("a-1", state).Since).Seconds()*1000)
	}
	p.see(agentCard("a-1")+" .screen", ">")
	for i := range 20 {
		gate := fmt.Sprint("turn", i)
		timeChange(types.StateBusy, func() {
			_, err := api.Send.Do(b.Context(), client, types.SendRequest{To: "a-1", Text: "hold " + gate})
			must(b, err)
		})
		timeChange(types.StateReady, func() { tm.openGate(gate) })
	}
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2], "median-change-ms")
	b.ReportMetric(delays[len(delays)-1], "most-change-ms")
	b.ReportMetric(0, "ns/op")
}
