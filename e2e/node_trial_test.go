//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"crux/internal/api"
	"crux/pkg/types"
)

// trial is a hub and two nodes. Its scenes share them, since starting is what costs.
type trial struct {
	site
	one, two *machine
}

const trialTeam = `
agents:
  a: {plugin: fake, node: one, role: dev}
  b: {plugin: fake, node: two, role: dev}
  c: {plugin: fake, node: one, role: rest}
  d: {plugin: fake, node: one, role: rest}
  e: {plugin: fake, node: two, role: rest}
  f: {plugin: fake, node: two, role: rest}
`

// These take the longest. As subtests they would start after all other tests, and end alone.
func TestNodesOnLoopback(t *testing.T) { nodesKeepThePromise(t, onLoopback) }
func TestNodesOnACluster(t *testing.T) { nodesKeepThePromise(t, onCluster) }

func TestNodesInNamespaces(t *testing.T) {
	if runtime.GOOS != "linux" || os.Getuid() != 0 {
		t.Skip("only root on Linux can make network namespaces")
	}
	nodesKeepThePromise(t, inNamespaces)
}

func nodesKeepThePromise(t *testing.T, build func(testing.TB) site) {
	t.Parallel()
	s := build(t)
	if !*thorough { // the race detector multiplies the cost of a message, and the nodes' other tests have it
		s.program = cruxBinary
	}
	s.configure(trialTeam)
	s.up()
	tr := trial{s, s.newMachine("one"), s.newMachine("two")}
	for _, scene := range []struct {
		name string
		play func()
	}{
		{"joining", tr.joining},
		{"strangers", tr.strangers},
		{"a partition", tr.partition},
		{"a node is killed", tr.nodeKilled},
		{"the hub is killed", tr.hubKilled},
		{"a thousand messages", tr.thousandMessages},
		{"a node is revoked", tr.revocation},
		{"a node is replaced", tr.replacement},
		{"the largest message", tr.largestMessage}, // last, as it makes each list of messages slow
	} {
		t.Log(time.Now().Format(time.TimeOnly), scene.name)
		scene.play()
		tr.clearLogs()
	}
}

func (tr trial) clearLogs() {
	for _, m := range []*machine{tr.one, tr.two} {
		logs, _ := filepath.Glob(filepath.Join(m.logs, "?.log"))
		for _, log := range logs {
			must(tr, os.Remove(log))
		}
	}
}

func (tr trial) awaitReady() api.Team {
	tr.Helper()
	return tr.awaitTeam("all to be ready", func(status api.Team) bool {
		for _, agent := range status.Agents {
			if agent.State != types.StateReady {
				return false
			}
		}
		return true
	})
}

// awaitScreen looks at a pane on the node itself, which needs no hub.
func (node *nodeTeam) awaitScreen(pane, part string) {
	node.Helper()
	node.eventually(part, func() bool { return strings.Contains(node.tmux("capture-pane", "-p", "-t", pane), part) })
}

func (tr trial) joining() {
	for _, agent := range tr.status().Agents {
		equal(tr, agent.State, types.StateUnknown)
		contains(tr, agent.Detail, agent.Node)
	}
	early, token := tr.crux("send", "a", "say early"), tr.invite("one")
	join := func() { tr.one.run(append([]string{token}, tr.one.flags...)...) }
	if tr.outside == nil {
		join()
	} else { // these servers answer before the hub has reached them
		tr.killSupervisor()
		join()
		tr.eventually("the node to wait", func() bool { return strings.Contains(tr.one.output(), "waiting for the hub") })
		tr.up()
	}
	tr.two.join(tr.two.flags...)
	equal(tr, tr.crux("wait", early), "early")
	tr.awaitReady()
	tr.newMachine("one").refusedToken(token, "has been used")
	tr.one.expectPrompts("a", "say early")
}

func (tr trial) largestMessage() {
	// The API's JSON needs six bytes for each of these signs.
	reply := strings.Repeat(strings.Repeat("<&>", 21)+"\n", types.MaxMessageSize/64-1) + strings.Repeat("x", 60)
	equal(tr, len("say "+reply), types.MaxMessageSize)
	equal(tr, tr.ask("b", "say "+reply), reply)
	tr.two.expectPrompts("b", "say "+reply)
}

func (tr trial) partition() {
	tr.crux("pause", "b")
	delivered, pane := tr.startTurn("dev", "hold cut"), tr.agent("a").Pane
	tr.crux("resume", "b")
	tr.one.cut()
	// These two are on their way before the hub knows of the partition.
	cancelled, late := tr.crux("send", "c", "say cancelled"), tr.crux("send", "d", "say late")
	tr.one.openGate("cut")
	tr.one.awaitScreen(pane, "released cut")
	tr.one.await(api.NodeOffline)
	tr.awaitState("a", types.StateUnknown)
	tr.crux("cancel", cancelled)
	queued := tr.crux("send", "a", "say queued")
	for _, text := range numbered("%d", 2) {
		equal(tr, tr.ask("dev", "say "+text), text)
	}
	equal(tr, tr.message(delivered).Status, types.StatusDelivered)
	equal(tr, tr.message(queued).Status, types.StatusQueued)
	tr.mustFail(1, "one", "peek", "a")

	tr.one.heal()
	equal(tr, tr.crux("wait", delivered), "released cut")
	equal(tr, tr.crux("wait", queued), "queued")
	equal(tr, tr.crux("wait", late), "late")
	equal(tr, tr.ask("c", "say next"), "next")
	equal(tr, tr.message(cancelled).Status, types.StatusCancelled)
	tr.one.expectPrompts("a", "hold cut", "say queued")
	tr.two.expectPrompts("b", "say 1", "say 2")
	tr.one.expectPrompts("c", "say next")
	tr.one.expectPrompts("d", "say late")
}

func (tr trial) nodeKilled() { tr.killedInMidTurn("node", tr.one.crash, func() { tr.one.run() }) }

func (tr trial) hubKilled() { tr.killedInMidTurn("hub", tr.killSupervisor, tr.up) }

// killedInMidTurn has one turn end while the process is gone, and one outlast its absence.
func (tr trial) killedInMidTurn(gate string, kill, revive func()) {
	before := tr.awaitReady()
	short, long := tr.startTurn("a", "hold "+gate), tr.startTurn("c", "hold long-"+gate)
	queued := tr.crux("send", "a", "say queued")
	kill()
	tr.one.openGate(gate)
	tr.one.awaitScreen(before.Agents[0].Pane, "released "+gate)
	revive()
	equal(tr, tr.crux("wait", short), "released "+gate)
	equal(tr, tr.crux("wait", queued), "queued")
	tr.awaitState("c", types.StateBusy)
	tr.one.openGate("long-" + gate)
	equal(tr, tr.crux("wait", long), "released long-"+gate)
	tr.one.expectPrompts("a", "hold "+gate, "say queued")
	tr.one.expectPrompts("c", "hold long-"+gate)
	for i, agent := range tr.awaitReady().Agents {
		equal(tr, fmt.Sprint(agent.Name, agent.PID), fmt.Sprint(agent.Name, before.Agents[i].PID))
	}
}

func (tr trial) revocation() {
	pid, running := tr.agent("b").PID, tr.startTurn("b", "hold never")
	tr.crux("node", "revoke", "two")
	equal(tr, tr.two.awaitExit(), 1)
	contains(tr, tr.two.output(), "revoked")
	equal(tr, tr.isAlive(pid), false)
	tr.awaitState("b", types.StateUnknown)
	tr.two.run()
	if tr.two.awaitExit() == 0 {
		tr.Fatal("a revoked node came back")
	}
	equal(tr, tr.ask("dev", "say alone"), "alone")
	tr.one.expectPrompts("a", "say alone")

	tr.two.join(tr.two.flags...)
	equal(tr, tr.ask("b", "say again"), "again")
	tr.two.expectPrompts("b", "hold never", "say again")
	if status := tr.message(running).Status; status != types.StatusFailed && status != types.StatusUnconfirmed {
		tr.Fatalf("the message that the revocation cut short is %s", status)
	}
}
