//go:build e2e && linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

// BenchmarkRemoteRoundTrip asks a local and a remote agent by turns, so that both
// meet the same machine.
func BenchmarkRemoteRoundTrip(b *testing.B) {
	hub := newHub(b, "agents: {here: {plugin: fake}, there: {plugin: fake, node: one}}")
	hub.crux("up")
	hub.joinNewNode("one")
	hub.ask("@all", "nothing")
	times := map[string][]float64{}
	for _, text := range numbered("%d", 300) {
		for _, agent := range []string{"here", "there"} {
			start := time.Now()
			equal(b, hub.crux("send", agent, "say "+text, "--wait"), text)
			times[agent] = append(times[agent], time.Since(start).Seconds()*1000)
		}
	}
	here, there := slices.Sorted(slices.Values(times["here"])), slices.Sorted(slices.Values(times["there"]))
	median, p99 := len(here)/2, len(here)*99/100
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(here[median], "local-ms")
	b.ReportMetric(there[median], "remote-ms")
	b.ReportMetric(there[median]-here[median], "added-ms")
	b.ReportMetric(there[p99]-here[p99], "added-p99-ms")
}

// BenchmarkTenNodes measures the hub's supervisor, with its NATS server. The nodes and
// their agents share its machine, so turns/s is the least that a hub can do, and
// cpu-ms/turn says where it ends.
func BenchmarkTenNodes(b *testing.B) {
	const nodes, each, rounds, span = 10, 30, 10, 20 * time.Second
	var config strings.Builder
	for _, name := range numbered("n%d", nodes) {
		fmt.Fprintf(&config, "\n  %s: {plugin: fake, node: %[1]s, replicas: %d}", name, each)
	}
	hub := newHub(b, "agents:"+config.String())
	hub.crux("up")
	start := time.Now()
	for _, name := range numbered("n%d", nodes) {
		hub.joinNewNode(name)
	}
	hub.ask("@all", "nothing")
	b.ReportMetric(time.Since(start).Seconds(), "up-s")

	pid := fmt.Sprint(hub.status().Supervisor.PID)
	before := hub.usageOf(pid)
	<-time.After(span)
	idle := hub.usageOf(pid)
	b.ReportMetric(100*(idle.cpu-before.cpu).Seconds()/span.Seconds(), "idle-%core")
	b.ReportMetric(idle.megabytes, "idle-MB")

	client := api.NewClient(project.Project(hub.root))
	start = time.Now()
	for _, text := range numbered("say %d", rounds) {
		hub.post(client, "@all", text)
	}
	hub.crux("wait", "--idle")
	took, loaded := time.Since(start), hub.usageOf(pid)
	const turns = nodes * each * rounds
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(turns/took.Seconds(), "turns/s")
	b.ReportMetric(100*(loaded.cpu-idle.cpu).Seconds()/took.Seconds(), "load-%core")
	b.ReportMetric((loaded.cpu-idle.cpu).Seconds()*1000/turns, "cpu-ms/turn")
	b.ReportMetric(loaded.megabytes, "load-MB")
	for _, m := range hub.messages() {
		equal(b, m.Status, types.StatusDone)
	}
}
