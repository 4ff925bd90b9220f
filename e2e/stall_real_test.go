//go:build e2e && agents

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

func TestRealAgentsStallOnlyWithoutProgress(t *testing.T) {
	t.Parallel()
	for _, k := range agentKinds {
		t.Run(k.plugin, func(t *testing.T) {
			tm := startReal(t, k, fmt.Sprintf(`
agents:
  a: {plugin: %s, hooks: %t, permission: autonomous, stall_timeout: 4s}
  b: {plugin: fake}
  clock: {plugin: fake, stall_timeout: 4s}`, k.plugin, *withHooks))
			tm.awaitState("a", types.StateReady)

			for _, text := range []string{"HOLD:never", "BASH:echo listening; sleep 1000", "BASH:read line; sleep 1000"} {
				id := tm.startTurn("a", text)
				tm.awaitStall("a")
				tm.crux("cancel", id)
				equal(t, tm.ask("a", "SAY:going on", "--no-input"), "going on")
				tm.awaitAgent("a", "to wait for nothing", func(a api.Agent) bool { return a.WaitsFor == nil })
			}

			works := func(text string, finish func()) {
				id := tm.startTurn("a", text)
				tm.outlastStalls(2, "a")
				finish()
				tm.crux("wait", id)
			}
			if *withHooks || k.plugin != "opencode" { // only its hooks see it think
				works("THINK:long", func() { tm.model.Release("long") })
			}
			works("BASH:until test -e built; do head -c 1000000 /dev/zero | cksum >/dev/null; done",
				func() { tm.write(filepath.Join(tm.root, "built"), "") })
			works(`CRUX:send {"to": "b", "text": "hold reply", "wait": true}`, func() { tm.openGate("reply") })
		})
	}
}
