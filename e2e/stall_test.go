//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"crux/internal/api"
	"crux/internal/proc"
	"crux/pkg/types"
)

// These tests send plain messages, whose stalls crux only reports.

func isStalled(a api.Agent) bool { return a.WaitsFor != nil && a.WaitsFor.Cause == types.WaitStall }

func (tm *team) awaitStall(name string) api.Agent {
	tm.Helper()
	agent := tm.awaitAgent(name, "to stall", isStalled)
	equal(tm, agent.NeedsPerson, false)
	return agent
}

// outlastStalls fails if an agent is seen to stall while the agent "clock" does so several times.
// That one must be a fake with the same stall_timeout.
func (tm *team) outlastStalls(times int, names ...string) {
	tm.Helper()
	for range times {
		id := tm.startTurn("clock", "hold never")
		tm.awaitTeam("the clock to stall", func(status api.Team) (hasClockStalled bool) {
			for _, a := range status.Agents {
				if isStalled(a) && slices.Contains(names, a.Name) {
					tm.Fatalf("%s has stalled", a.Name)
				}
				hasClockStalled = hasClockStalled || a.Name == "clock" && isStalled(a)
			}
			return hasClockStalled
		})
		tm.crux("cancel", id)
	}
}

func TestASpinnerStallsAndWorkDoesNot(t *testing.T) {
	var config strings.Builder
	config.WriteString("agents:\n")
	for _, name := range []string{"clock", "spinner", "builder", "asker"} {
		fmt.Fprintf(&config, "  %s: {plugin: fake, stall_timeout: 2s}\n", name)
	}
	tm := startTeam(t, config.String())
	spinning := tm.startTurn("spinner", "spin")
	// As under make, each of the processes that do the work is gone in a moment.
	building := tm.startTurn("builder", "run while :; do head -c 1000000 /dev/zero | cksum >/dev/null; done")
	tm.startTurn("asker", "run "+cruxBinary+" wait "+building)
	tm.outlastStalls(2, "builder", "asker")
	tm.crux("cancel", building)

	tm.awaitStall("spinner")
	equal(t, tm.message(spinning).Status, types.StatusDelivered)
	tm.crux("cancel", spinning)
	equal(t, tm.ask("spinner", "say next"), "next")
	equal(t, tm.agent("spinner").WaitsFor, nil)
}

func TestAFrozenAgentCanBeCancelledAndRestarted(t *testing.T) {
	// tmux wakes a stopped process that is its own child, so a shell goes in between.
	tm := startTeam(t, fmt.Sprintf(`
agents: {a: {plugin: wrapped, stall_timeout: 500ms}}
generic_plugins:
  wrapped: {binary: sh, args: [-c, 'trap : INT; "$0" -dir "$PWD"; exit', %q], ready_pattern: '^> $'}`, fakeBinary))
	id := tm.startTurn("a", "hold never")
	root := tm.agent("a").PID
	for _, pid := range (proc.Family{Root: root}).Members() {
		if pid != root {
			must(t, syscall.Kill(pid, syscall.SIGSTOP))
		}
	}
	tm.awaitStall("a")
	tm.crux("cancel", id)
	next := tm.crux("send", "a", "say next")
	tm.awaitPane("a", "^C")
	tm.awaitStall("a")
	tm.crux("restart", "a")
	equal(t, tm.crux("wait", next), "next")
}

func TestAConnectorStallsOnlyWithoutUpdates(t *testing.T) {
	tm := startACP(t, "agents: {a: {$ACP, stall_timeout: 2s}, clock: {plugin: fake, stall_timeout: 2s}}")
	// The pane shows nothing more of a turn that has said this much.
	id := tm.startTurn("a", "big 1 ; "+strings.Repeat("think hm ; work 100 ; ", 1000)+"say done")
	tm.outlastStalls(2, "a")
	tm.crux("cancel", id)

	id = tm.startTurn("a", "hang")
	tm.awaitStall("a")
	tm.crux("cancel", id)
	equal(t, tm.ask("a", "say next", "--no-input"), "next")
}
