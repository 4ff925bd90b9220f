//go:build e2e && agents

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"crux/internal/proc"
	"crux/pkg/types"
)

// A task goes on with only a short prompt unless its agent says that it has lost its conversation.
func TestARealAgentKilledInAToolCallKeepsItsConversationOrSaysSo(t *testing.T) {
	t.Parallel()
	for _, k := range agentKinds {
		t.Run(k.plugin, func(t *testing.T) {
			tm := startReal(t, k, fmt.Sprintf("agents: {a: {plugin: %s, hooks: %t, permission: autonomous}}", k.plugin, *withHooks))
			countLosses := func() int {
				isOther := func(e types.Event) bool { return !strings.Contains(e.Detail, "could not be resumed") }
				return len(slices.DeleteFunc(tm.events(), isOther))
			}
			killAgent := func() {
				for _, pid := range (proc.Family{Root: tm.agent("a").PID}).Members() {
					_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended with its parent
				}
			}
			killTmux := func() { tm.kill(tm.atoi(tm.tmux("display", "-p", "#{pid}"))) }
			// The first of these comes in the conversation's first turn.
			for i, kill := range []func(){killAgent, killAgent, killTmux} {
				before := countLosses()
				started := fmt.Sprint("started", i)
				id := tm.crux("send", "a", "BASH:touch "+started+"; sleep 1000")
				tm.eventually("the command", func() bool { return tm.exists(started) })
				kill()
				tm.awaitStatus(id, types.StatusFailed)
				equal(t, tm.message(id).Failure, types.FailureCrash)
				tm.awaitState("a", types.StateReady)
				isLost := countLosses() > before
				next := fmt.Sprint("going on ", i)
				tm.ask("a", next)
				remembers := historyContains(tm.request(next), "BASH:touch "+started)
				t.Logf("kill %d: lost %t, remembers %t", i, isLost, remembers)
				if remembers == isLost {
					t.Errorf("after kill %d, it remembers the message: %t, and reported a loss: %t", i, remembers, isLost)
				}
			}
		})
	}
}
