//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"crux/internal/connector"
)

// scanBesideVersions reports the medians of a scan, and of the slowest `--version` alone.
func scanBesideVersions(b *testing.B, tm *team, agents int) {
	median := func(program string, args ...string) float64 {
		var times []time.Duration
		for range 5 {
			start := time.Now()
			tm.mustSucceed(tm.start("", program, args...)(), program)
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	found := slices.DeleteFunc(decode[[]connector.ScanResult](tm, "scan"), func(s connector.ScanResult) bool { return !s.Available })
	equal(b, len(found), agents)
	var slowest float64
	for _, agent := range found {
		slowest = max(slowest, median(agent.ProcessPath, "--version"))
	}
	scan := median(cruxBinary, "scan", "--fresh")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowest, "slowest-ms")
	b.ReportMetric(scan, "scan-ms")
	b.ReportMetric(100*(scan/slowest-1), "%more")
	b.ReportMetric(median(cruxBinary, "scan"), "cached-ms")
}

func BenchmarkScanOfStandIns(b *testing.B) {
	tm := newTeam(b, "agents: {}")
	bin := filepath.Join(tm.home, "bin")
	tm.confine(bin, "sleep")
	for i, name := range []string{"claude", "codex", "cursor-agent", "opencode", "gemini"} {
		tm.write(filepath.Join(bin, name), fmt.Sprintf("#!/bin/sh\nsleep 0.%d\necho %s 1.2.3\n", i+1, name))
	}
	scanBesideVersions(b, tm, 5)
}
