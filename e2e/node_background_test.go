//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

func TestANodeInTheBackgroundComesBackUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "agents: {a: {plugin: fake, node: lab}}")
	hub.daemon = cruxBinary
	hub.crux("up")
	lab := hub.newNode("lab")
	lab.mustFail(2, "has joined no hub", "node", "join", "--background")
	started := decode[api.Team](lab.team, "node", "join", hub.invite("lab"), "--allow", "fake", "--background")
	equal(t, started.Node, "lab")
	lab.mustFail(1, "running in", "node", "join", "--background")
	id := hub.startTurn("a", "hold gate")
	agent := lab.agent("a").PID

	lab.crashSupervisor()
	lab.openGate("gate")
	equal(t, hub.crux("wait", id), "released gate")
	lab.expectPrompts("a", "hold gate")
	equal(t, lab.agent("a").PID, agent)
	hub.awaitTeam("the event of the restart", func(api.Team) bool {
		return slices.ContainsFunc(hub.events(), func(event types.Event) bool { return event.Remedy == types.RemedyNode })
	})
	contains(t, lab.readFile(project.Project(lab.root).LogFile()), "the node has crashed (signal: killed)")
	lab.expectDownKills(agent, lab.status().Supervisor.PID, lab.monitorPID())

	must(t, os.Remove(filepath.Join(lab.root, ".crux", "config.yaml"))) // a node needs none
	lab.crux("node", "join", "--background")
	monitor := lab.monitorPID()
	hub.crux("node", "revoke", "lab")
	lab.awaitEnd(monitor)
	lab.mustFail(1, "revoked", "status")
	lab.mustFail(1, "revoked", "node", "join", "--background")
	equal(t, project.Project(lab.root).HasMonitor(), false)
}
