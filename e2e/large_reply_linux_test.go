//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"crux/internal/project"
)

// peakMemory returns the most that the supervisor has had resident, in MB.
func (tm *team) peakMemory() int {
	tm.Helper()
	status := tm.readFile(fmt.Sprintf("/proc/%d/status", tm.status().Supervisor.PID))
	return tm.atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(status)[1]) / 1000
}

func TestAReplyOf50MB(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, fmt.Sprintf("agents: {a: {plugin: acp, command: %q}}", acpBinary()))
	tm.daemon = cruxBinary // the race detector has memory of its own
	tm.crux("up")
	const size = 50 << 20
	equal(t, len(tm.ask("a", strings.Repeat("big 10 ; ", 4)+"big 10")), size)
	tm.crux("messages")
	tm.crux("report")
	equal(t, len(tm.crux("wait", "m1")), size)
	equal(t, tm.ask("a", "say next"), "next")
	peak := tm.peakMemory()
	t.Logf("the supervisor's peak is %d MB", peak)
	if peak >= 400 {
		t.Error("that is not under 400 MB")
	}
	tm.eventually("the agent's folder to be small again", func() bool {
		kilobytes, _, _ := strings.Cut(tm.run("du", "-sk", project.Project(tm.root).State("agents")), "\t")
		return tm.atoi(kilobytes) < 1000
	})
}
