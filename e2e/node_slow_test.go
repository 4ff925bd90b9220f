//go:build e2e

package e2e

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

const slowRate = 64_000

// slowLink is a hub and one node, with slowRate between them.
type slowLink struct {
	site
	one *machine
	// staysSlow is false in a short test, which lifts the limit once it has seen what passes a transfer.
	staysSlow bool
}

func startSlowLink(t *testing.T, build func(testing.TB) site, staysSlow bool) slowLink {
	t.Parallel()
	s := build(t)
	if !*thorough {
		s.program = cruxBinary
	}
	s.configure("agents: {a: {plugin: fake, node: one, args: [-fold]}, b: {plugin: fake, node: one}}")
	s.up()
	one := s.newMachine("one")
	one.join(append(one.flags, "--allow-arg=-fold")...)
	s.awaitState("a", types.StateReady)
	s.awaitState("b", types.StateReady)
	return slowLink{s, one, staysSlow}
}

func TestSmallThingsPassALongTransfer(t *testing.T) {
	l := startSlowLink(t, onLoopback, false)
	l.cancelledMessage()
	l.longMessage()
	l.longReply()
}

func TestASlowLinkOnLoopback(t *testing.T) { everythingCrossesSlowly(t, onLoopback) }
func TestASlowLinkToACluster(t *testing.T) { everythingCrossesSlowly(t, onCluster) }

func everythingCrossesSlowly(t *testing.T, build func(testing.TB) site) {
	l := startSlowLink(t, build, true)
	l.cancelledMessage()
	l.longMessage()
	l.longReply()

	// With nothing in its way, a transfer leaves the node online.
	since := l.status().Nodes[0].Since
	crossed := l.measure(&l.one.meter.fromNode)
	text := randomLines(240_000)
	equal(t, l.ask("a", l.printing(text)), text)
	l.crossedOnce(crossed(), len(text))
	equal(t, l.status().Nodes[0].Since, since)
}

func TestASlowTransferOutlastsKills(t *testing.T) {
	l := startSlowLink(t, onLoopback, true)
	killHub := func() {
		l.killSupervisor()
		up := l.start("", "env", l.program, "up") // it returns only once a has its message
		t.Cleanup(func() { up() })
		l.eventually("the node", func() bool { return strings.Contains(l.try("node", "list").out, "online") })
	}
	crossed := l.measure(&l.one.meter.toNode)
	text := randomLines(1_000_000)
	id := l.send(text)
	l.eventually("a third of the transfer", func() bool { return crossed() > len(text)/3 })
	killHub()
	equal(t, l.ask("b", "say passing"), "passing")
	l.eventually("two thirds of it", func() bool { return crossed() > len(text)*2/3 })
	l.one.crash()
	l.one.run()
	l.crux("wait", id)
	l.crossedOnce(crossed(), len(text))

	// The new hub cannot tell whether the node has the message, and offers it again.
	crossed = l.measure(&l.one.meter.toNode)
	id = l.send(randomLines(1_000_000))
	l.awaitTransfer(crossed)
	killHub()
	l.crux("cancel", id)
	equal(t, l.ask("a", "say instead"), "instead")
	l.one.expectPrompts("a", text, "say instead")
}

func TestScriptsAndCommitsCrossASlowLink(t *testing.T) {
	const size = 600_000
	tm := startTaskNode(t, nodeWorker+"gates: [check]", "")
	tm.awaitState("dev", types.StateReady)
	tm.node.stop()
	tm.node.await(api.NodeOffline)
	one := &machine{nodeTeam: tm.node}
	one.reach(tm.hub.address)
	l := slowLink{site: site{hubTeam: tm.hub}, one: one}

	script := tm.path(".crux/agents/worker.lua")
	original := tm.readFile(script)
	tm.write(script, "--[[\n"+randomLines(size*3/4)+"\n]]"+original) // it crosses as base64
	crossed := l.measure(&one.meter.toNode)
	one.run(append(one.flags, "--accept-connectors")...)
	one.await(api.NodeOnline)
	l.crossedOnce(crossed(), size)

	noise := fmt.Sprintf("head -c %d /dev/urandom", size)
	tm.shell(noise + " >base.bin; git add base.bin; git commit -qm Noise")
	toNode := l.measure(&one.meter.toNode)
	fromNode := l.measure(&one.meter.fromNode)
	tm.taskTeam.addTask("big", noise+" >task.bin")
	for _, crossed := range []func() int{toNode, fromNode} {
		l.eventually("half of a bundle", func() bool { return crossed() > size/2 })
		one.drop()
	}
	tm.awaitTask("big", types.TaskMerged)
	l.crossedOnce(toNode(), size)
	l.crossedOnce(fromNode(), size)
}

// randomLines returns a text of about that size, which no other test's text has already carried across.
func randomLines(size int) string {
	var lines []string
	for range size / 79 {
		lines = append(lines, rand.Text()+rand.Text()+rand.Text())
	}
	return strings.Join(lines, "\n")
}

// printing returns a prompt whose reply is a text.
func (l slowLink) printing(text string) string {
	file := filepath.Join(l.one.logs, "reply")
	l.write(file, text+"\n")
	return "run cat " + file
}

// measure slows the link down, and returns a function that tells how many bytes have crossed since.
func (l slowLink) measure(count *atomic.Int64) func() int {
	l.one.meter.rate.Store(slowRate)
	before := count.Load()
	return func() int { return int(count.Load() - before) }
}

func (l slowLink) send(text string) string {
	return l.mustSucceed(l.start(text, cruxBinary, "send", "a", "-")(), "send")
}

func (l slowLink) awaitTransfer(crossed func() int) {
	l.eventually("the transfer to begin", func() bool { return crossed() > 30_000 })
}

func (l slowLink) crossedOnce(crossed, size int) {
	l.Helper()
	l.Logf("%d bytes crossed for %d", crossed, size)
	if crossed > size*5/4 {
		l.Fatal("that is more than once")
	}
}

// passAndBreak has small things pass a transfer of some size, and then breaks the link in its middle.
func (l slowLink) passAndBreak(crossed func() int, size int) {
	l.Helper()
	l.awaitTransfer(crossed)
	l.crux("peek", "a")
	asking := l.crux("send", "b", "ask")
	l.crux("approve", l.awaitApproval("b").ID)
	contains(l, l.crux("wait", asking), `answer "y"`)
	if crossed() >= size {
		l.Fatal("the small things have waited for the transfer")
	}
	if !l.staysSlow {
		l.one.meter.rate.Store(8 * slowRate)
	}
	l.eventually("half of the transfer", func() bool { return crossed() > size/2 })
	l.one.drop()
}

func (l slowLink) cancelledMessage() {
	crossed := l.measure(&l.one.meter.toNode)
	text := randomLines(1_000_000)
	id := l.send(text)
	l.awaitTransfer(crossed)
	l.crux("cancel", id)
	equal(l, l.ask("a", "say instead"), "instead")
	l.one.expectPrompts("a", "say instead")
	if crossed() >= len(text) {
		l.Fatal("the cancelled message has crossed")
	}
}

func (l slowLink) longMessage() {
	crossed := l.measure(&l.one.meter.toNode)
	text := randomLines(1_000_000)
	long := l.send(text)
	next := l.send("say next")
	l.passAndBreak(crossed, len(text))
	equal(l, l.crux("wait", long), fmt.Sprintf("got %d bytes", len(text)))
	equal(l, l.crux("wait", next), "next")
	l.one.expectPrompts("a", "say instead", text, "say next")
	l.crossedOnce(crossed(), len(text))
}

func (l slowLink) longReply() {
	crossed := l.measure(&l.one.meter.fromNode)
	text := randomLines(1_000_000)
	id := l.send(l.printing(text))
	l.passAndBreak(crossed, len(text))
	equal(l, l.crux("wait", id), text)
	equal(l, l.ask("a", "say last"), "last") // it comes after any repeat of the reply
	l.crossedOnce(crossed(), len(text))
}
