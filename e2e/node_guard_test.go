//go:build e2e

package e2e

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"

	"crux/internal/api"
	"crux/internal/cluster/transport"
	"crux/internal/project"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// refusedToken has a machine join with a token that must not let it in.
func (m *machine) refusedToken(token, why string) {
	m.Helper()
	m.run(append([]string{token}, m.flags...)...)
	equal(m, m.awaitExit(), 1)
	contains(m, m.output(), why)
	must(m, os.Remove(filepath.Join(m.logs, "output")))
}

// strangers come for the name of a node that is online, and leave it in peace.
func (tr trial) strangers() {
	pid, stranger := tr.agent("a").PID, tr.newMachine("one")
	stranger.refusedToken(tr.invite("one", "--expires", "1ns"), "expired")
	token, err := transport.ParseToken(tr.invite("one"))
	must(tr, err)
	if tr.outside == nil {
		token.Pin = transport.Digest("the key of another hub")
	} else {
		token.CA, _ = selfSigned(tr)
	}
	stranger.refusedToken(token.String(), "certificate")
	twin := tr.newMachine("one")
	stored, err := os.ReadFile(project.Project(tr.one.root).State("node.json"))
	must(tr, err)
	twin.write(project.Project(twin.root).State("node.json"), string(stored))
	twin.run(twin.flags...)
	equal(tr, twin.awaitExit(), 1)
	contains(tr, twin.output(), "copy of this folder")
	equal(tr, tr.ask("a", "say still mine"), "still mine")
	equal(tr, tr.agent("a").PID, pid)
	if tr.under == nil { // the test itself has no cable to a hub in a namespace
		tr.trespass()
	}
}

// trespass uses the credentials of two on all that is one's.
func (tr trial) trespass() {
	stored, err := os.ReadFile(project.Project(tr.two.root).State("node.json"))
	must(tr, err)
	two := unmarshal[transport.Token](tr.team, string(stored))
	options := []nats.Option{nats.Secure(&tls.Config{InsecureSkipVerify: true}), nats.UserInfo(two.Node, two.Secret)}
	if tr.outside != nil {
		options[1], err = nats.NkeyOptionFromSeed(tr.outside.file("two.nk"))
		must(tr, err)
	}
	conn, err := nats.Connect(two.URL, append(options, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...)
	must(tr, err)
	defer conn.Close()
	refused := func(subject string, err error) {
		must(tr, errors.Join(err, conn.Flush()))
		contains(tr, fmt.Sprint(conn.LastError()), fmt.Sprintf("to %q", subject))
	}
	for _, subject := range []string{
		"crux.shop.one.news", "crux.shop.one.orders", "crux.shop.two.orders", "crux.shop.one.hub.call.api.1", "crux.shop.one.node.call.scripts.1",
		"$KV.crux_shop_one.lease", "$O.crux_shop_one.C.1", "$JS.ACK.crux_shop_one.node.1.1.1.1.0", "$JS.API.STREAM.LIST",
		"$JS.API.CONSUMER.MSG.NEXT.crux_shop_one.node", "$JS.API.CONSUMER.MSG.NEXT.crux_shop_two.hub", "$JS.API.CONSUMER.CREATE.OBJ_crux_shop_one.x",
		"$JS.API.DIRECT.GET.KV_crux_shop_one.x", "$JS.API.STREAM.MSG.GET.crux_shop_one", "$JS.API.STREAM.PURGE.OBJ_crux_shop_one",
		"$JS.API.STREAM.DELETE.crux_shop_one", "$JS.API.STREAM.UPDATE.OBJ_crux_shop_two",
	} {
		refused(subject, conn.Publish(subject, nil))
	}
	for _, subject := range []string{">", "crux.shop.*.orders", "crux.shop.one.node.>", "crux.shop.one.inbox.>", "crux.shop._inbox.>", "$KV.>"} {
		_, err := conn.SubscribeSync(subject)
		refused(subject, err)
	}
}

// replacement gives a node's name to another machine while the first is cut off. Back in
// reach, the first must leave, and take none of the other's orders with it.
func (tr trial) replacement() {
	pid, successor := tr.awaitState("a", types.StateReady).PID, tr.newMachine("one")
	tr.one.cut()
	successor.run(append([]string{tr.invite("one")}, successor.flags...)...)
	tr.awaitAgent("a", "to move", func(a api.Agent) bool { return a.State == types.StateReady && a.PID != pid })
	tr.one.heal()
	var texts []string
	askUntilItEnds := func() {
		tr.eventually("the first machine to leave", func() bool {
			texts = append(texts, fmt.Sprint("say ", len(texts)))
			tr.ask("a", texts[len(texts)-1])
			return !tr.isAlive(tr.one.process.Process.Pid)
		})
		equal(tr, tr.one.awaitExit(), 1)
	}
	askUntilItEnds()
	contains(tr, tr.one.output(), "another machine")
	equal(tr, tr.isAlive(pid), false)
	tr.one.run()
	askUntilItEnds()
	successor.expectPrompts("a", texts...)
	tr.one.expectPrompts("a")
}

// The hub has never heard that the agent took the message, and offers it again.
func TestJournalOfAStoppedNodeCatchesARepeat(t *testing.T) {
	t.Parallel()
	s := onLoopback(t)
	s.configure("agents: {a: {plugin: fake, node: one, args: [-deaf, ears]}}")
	s.up()
	one := s.newMachine("one")
	one.join(append(one.flags, "--allow-arg=-deaf", "--allow-arg=ears")...)
	id := s.crux("send", "a", "say once")
	s.eventually("an ignored Enter", func() bool { return len(one.readLog("a.ignored")) > 0 })
	one.cut()
	one.openGate("ears")
	s.eventually("the turn's end", func() bool { return len(one.readLog("a")) > 0 && one.status().Agents[0].State == types.StateReady })
	one.drop()
	one.stop()
	equal(t, s.message(id).Status, types.StatusDelivering)
	one.heal()
	one.run()
	equal(t, s.crux("wait", id), "once")
	one.expectPrompts("a", "say once")
}

// The same, but the agent is elsewhere by then, with another journal.
func TestMoveBehindTheHubsBackRepeatsNothing(t *testing.T) {
	t.Parallel()
	hub := newHub(t, "agents: {a: {plugin: fake, node: one, args: [-deaf, ears]}}")
	hub.crux("up")
	one := hub.joinNewNode("one", "--allow", "fake", "--allow-arg=-deaf", "--allow-arg=ears")
	id := hub.crux("send", "a", "say once")
	hub.eventually("an ignored Enter", func() bool { return len(one.readLog("a.ignored")) > 0 })
	hub.killSupervisor()
	one.openGate("ears")
	hub.eventually("the turn", func() bool { return len(one.readLog("a")) > 0 })
	hub.configure(oneFake)
	must(t, os.Remove(project.Project(hub.root).State("applied.json"))) // as if it had crashed in the middle of a reload
	hub.crux("up")
	equal(t, hub.ask("a", "say next"), "next")
	equal(t, hub.crux("wait", id), "once")
	hub.expectPrompts("a", "say next")
}

func TestHubThatStartsSlowlyLosesNoReplyAndNoAgent(t *testing.T) {
	hub := startHub(t, "agents: {a: {plugin: fake, node: one}}")
	node := hub.joinNewNode("one")
	id, before := hub.startTurn("a", "hold gate"), hub.agent("a")
	socket := hub.status().Tmux.Socket
	hub.killSupervisor()
	// The next hub is open to nodes, and then waits for tmux before it knows its agents.
	must(t, tmux.Kill(socket))
	hub.write(filepath.Join(hub.home, ".tmux.conf"), "run-shell 'sleep 4'")
	node.openGate("gate")
	node.awaitScreen(before.Pane, "released gate")
	hub.crux("up")
	equal(t, hub.crux("wait", id), "released gate")
	equal(t, hub.awaitState("a", types.StateReady).PID, before.PID)
}
