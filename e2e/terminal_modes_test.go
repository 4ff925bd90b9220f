//go:build e2e

package e2e

import (
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

const oneBash = `
agents: {a: {plugin: bash}}
generic_plugins:
  bash: {binary: bash, args: [--norc], ready_pattern: '[$#] $'}`

// Codex, like many editors, asks to be told of the focus.
func TestAWatchedAgentThatAsksForTheFocusEndsAlone(t *testing.T) {
	tm := startTeam(t, oneBash)
	tm.newTerminal(false, cruxBinary, "attach", "a").awaitScreen("bash")
	server := tm.tmux("display", "-p", "#{pid}")
	for restarts, end := range []func(){
		func() { tm.crux("restart", "a") },
		func() { tm.kill(tm.agent("a").PID) },
	} {
		tm.ask("a", `printf '\033[?1004h'`)
		end()
		tm.awaitAgent("a", "to be back", func(a api.Agent) bool { return a.Restarts > restarts && a.State == types.StateReady })
		equal(t, tm.tmux("display", "-p", "#{pid}"), server)
	}
}

func TestAReplyAfterAClearKeepsItsFirstLine(t *testing.T) {
	tm := startTeam(t, oneBash)
	tm.ask("a", "seq 5")
	equal(t, tm.ask("a", "clear; echo first"), "first")
}
