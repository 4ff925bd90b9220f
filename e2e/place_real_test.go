//go:build e2e && agents

package e2e

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"crux/e2e/realagent"
	"crux/pkg/types"
)

func TestClaudeOutlivesTheMovesOfItsStateAndItsProject(t *testing.T) {
	tm := newRealTeam(t, oneClaude)
	moved := filepath.Join(filepath.Dir(tm.root), "store")
	must(t, os.Mkdir(moved, 0o700))
	agent, err := realagent.Claude(tm.home, tm.model.URL, tm.root, moved) // it trusts both places
	must(t, errors.Join(err, os.Remove(moved)))
	agent.Tune()
	maps.Copy(tm.env, agent.Env)
	tm.crux("up")
	// Only the hook has this reply as it was written: the screen shows no asterisks.
	id := tm.startTurn("a", "HOLD:upgrade SAY:**hooked**")
	tm.request("HOLD:upgrade")
	pid := tm.agent("a").PID
	tm.leaveAsTheReleaseDid()
	tm.crux("up")
	tm.model.Release("upgrade")
	equal(t, tm.crux("wait", id), "**hooked**")
	equal(t, tm.agent("a").PID, pid)
	tm.awaitNoCopyOf("hooked")

	tm.crux("down")
	tm.crux("up")
	_, err = os.Stat(filepath.Join(tm.root, ".crux", "state"))
	equal(t, os.IsNotExist(err), true)
	id = tm.startTurn("a", "HOLD:move SAY:meanwhile")
	equal(t, historyContains(tm.request("HOLD:move"), "HOLD:upgrade"), true)
	before := tm.processes()
	tm.killSupervisor()
	tm.move("store")
	tm.crux("up")
	tm.model.Release("move")
	contains(t, tm.crux("wait", id), "meanwhile")
	equal(t, tm.ask("a", "SAY:**again**"), "**again**")
	equal(t, tm.countRequests("HOLD:move"), 1)
	equal(t, tm.agent("a").State, types.StateReady)
	tm.expectDownKills(append(before, tm.processes()...)...)
}
