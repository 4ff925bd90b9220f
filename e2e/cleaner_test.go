//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"crux/internal/api"
	"crux/internal/project"
)

// cleanOut removes a path as a cleaner does. crux may fill a folder again before it has gone.
func cleanOut(t *testing.T, path string) {
	t.Helper()
	if err := os.RemoveAll(path); !errors.Is(err, syscall.ENOTEMPTY) {
		must(t, err)
	}
}

func TestACleanerRemovesTheSockets(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake}, b: {plugin: fake}}")
	p, before := project.Project(tm.root), tm.processes()
	var sent []string
	for i, path := range []string{p.TmuxSocket(), p.Socket(), p.Runtime()} {
		for _, crashed := range []bool{false, true} {
			gate := fmt.Sprint("gate-", i, "-", crashed)
			sent = append(sent, "hold "+gate)
			id := tm.startTurn("a", "hold "+gate)
			if crashed {
				tm.killSupervisor()
			}
			cleanOut(t, path)
			tm.openGate(gate)
			if crashed {
				tm.crux("up")
			}
			equal(t, tm.crux("wait", id), "released "+gate)
			tm.eventually("tmux's socket", func() bool { _, err := os.Stat(p.TmuxSocket()); return err == nil })
			equal(t, fmt.Sprint(tm.processes()), fmt.Sprint(before))
		}
	}
	tm.expectPrompts("a", sent...)

	// What needs a socket at once: an agent's own call, attach, and a launch.
	contains(t, tm.ask("a", fmt.Sprintf("run rm -r %q; %q send b 'say called' --wait", p.Runtime(), cruxBinary)), "called")
	term := tm.newTerminal(false, "sh", "-c", `rm "$1"; exec "$0" attach b`, cruxBinary, p.TmuxSocket())
	term.awaitScreen("called")
	// A long paste goes through a file there.
	long := "nothing " + strings.Repeat("x", 9000)
	tm.startTurn("a", "hold last")
	queued := tm.crux("send", "a", long)
	cleanOut(t, p.Runtime())
	tm.openGate("last")
	equal(t, tm.crux("wait", queued), "")
	equal(t, strings.Count(strings.Join(tm.readLog("a"), "\n"), long), 1)
	cleanOut(t, p.Runtime())
	tm.kill(before[2])
	equal(t, tm.ask("b", "say back"), "back")
	equal(t, tm.agent("b").Restarts, 1)

	for _, crashed := range []bool{false, true} {
		tm.crux("up")
		pids := append(tm.processes(), tm.status().Supervisor.PID)
		if crashed {
			tm.killSupervisor()
		}
		cleanOut(t, p.Runtime())
		tm.expectDownKills(pids...)
		if _, err := os.Stat(p.Runtime()); err == nil {
			t.Error("the runtime folder is left")
		}
	}
}

func TestACleanerAndAnUpgradeOnANode(t *testing.T) {
	hub := startHub(t, "agents: {far: {plugin: fake, node: box}}")
	hub.program = hub.installCrux("1.0")
	node := hub.joinNewNode("box")
	equal(t, hub.ask("far", "say first"), "first")
	before := node.processes()
	must(t, os.Remove(hub.program))
	cleanOut(t, project.Project(node.root).Runtime())
	equal(t, node.status().Nodes[0].State, api.NodeOnline)
	hub.crux("restart", "far")
	equal(t, hub.ask("far", "say second"), "second")
	node.expectPrompts("far", "say first", "say second")
	cleanOut(t, project.Project(node.root).Runtime())
	node.expectDownKills(before...)
}
