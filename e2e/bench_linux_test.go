package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// roundTrips reports the time of whole `crux send --wait` commands.
func roundTrips(b *testing.B, tm *team) {
	var times []time.Duration
	for _, text := range numbered("%d", 300) {
		start := time.Now()
		equal(b, tm.crux("send", "a", "say "+text, "--wait"), text)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}

func BenchmarkRoundTrip(b *testing.B) {
	tm := newTeam(b, oneFake)
	tm.crux("up")
	roundTrips(b, tm)
}

func BenchmarkRoundTripBesideAFlood(b *testing.B) {
	tm := newTeam(b, "agents: {a: {plugin: fake}, loud: {plugin: fake}}")
	tm.crux("up")
	tm.running("loud", "flood")
	roundTrips(b, tm)
	before := tm.usage().megabytes
	roundTrips(b, tm)
	b.ReportMetric(before, "MB-before")
	b.ReportMetric(tm.usage().megabytes, "MB-after")
}

func BenchmarkHundredIdleAgents(b *testing.B) {
	const span = 20 * time.Second
	tm := newTeam(b, "agents: {a: {plugin: fake, replicas: 100}}")
	start := time.Now()
	tm.crux("up")
	b.ReportMetric(time.Since(start).Seconds(), "up-s")
	tm.ask("@all", "nothing")
	before := tm.usage()
	<-time.After(span)
	after := tm.usage()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*(after.cpu-before.cpu).Seconds()/span.Seconds(), "%core")
	b.ReportMetric(after.megabytes, "MB")
}

type usage struct {
	cpu       time.Duration
	megabytes float64
}

// usage sums the CPU time and the resident memory of the supervisor, the tmux
// server and the control client.
func (tm *team) usage() usage {
	return tm.usageOf(strings.Fields(fmt.Sprint(tm.status().Supervisor.PID, " ", tm.tmux("list-clients", "-F", "#{pid} #{client_pid}")))...)
}

func (tm *team) usageOf(pids ...string) (total usage) {
	for _, pid := range pids {
		threads, _ := filepath.Glob("/proc/" + pid + "/task/*/schedstat")
		if len(threads) == 0 {
			tm.Fatal("this kernel has no scheduler statistics")
		}
		for _, thread := range threads {
			total.cpu += time.Duration(tm.field(thread, 0))
		}
		total.megabytes += float64(tm.field("/proc/"+pid+"/statm", 1)*os.Getpagesize()) / 1e6
	}
	return total
}

func (tm *team) field(file string, index int) int {
	data, err := os.ReadFile(file)
	must(tm, err)
	return tm.number(strings.Fields(string(data))[index])
}
