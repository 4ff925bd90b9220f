//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"crux/pkg/types"
)

// BenchmarkDash reads the screen as fast as tmux starts, so each time includes one look.
func BenchmarkDash(b *testing.B) {
	tm := newTeam(b, "agents: {a: {plugin: fake, replicas: 100}}")
	tm.seedMessages(100_000)
	tm.crux("up")
	term := tm.newTerminal(false, "cat")
	shown := func(start time.Time, part string) float64 {
		for !strings.Contains(term.screen(), part) {
			if time.Since(start) > hangTimeout {
				b.Fatalf("the dashboard never showed %q", part)
			}
		}
		return time.Since(start).Seconds() * 1000
	}
	timed := func(unit, part string, command ...string) {
		start := time.Now()
		term.run(command...)
		b.ReportMetric(shown(start, part), unit)
	}
	timed("open-ms", "\n>\n", "respawn-pane", "-k", cruxBinary, "dash")
	timed("threads-ms", "Reply 100000", "send-keys", "2")
	timed("search-ms", "Reply 54321", "send-keys", "/", "54321", "Enter")
	term.press("1")

	var times []float64
	for i := range 30 {
		gate := fmt.Sprint("gate", i)
		tm.crux("send", "a-1", "hold "+gate)
		tm.awaitState("a-1", types.StateBusy)
		shown(time.Now(), "a-1 ● busy")
		tm.openGate(gate)
		shown(time.Now(), "a-1 ○ ready")
		seen := time.Now()
		times = append(times, seen.Sub(tm.agent("a-1").Since).Seconds()*1000)
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2], "change-median-ms")
	b.ReportMetric(times[len(times)-1], "change-max-ms")
}
