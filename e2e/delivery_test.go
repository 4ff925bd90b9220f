//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"crux/pkg/types"
)

func TestFiftySendersAtOnce(t *testing.T) {
	tm := startTeam(t, oneFake)
	texts := numbered("say %02d", 50)
	var senders []func() result
	for _, text := range texts {
		senders = append(senders, tm.start("", cruxBinary, "send", "a", text, "--wait"))
	}
	for i, sender := range senders {
		equal(t, "say "+tm.mustSucceed(sender(), texts[i]), texts[i])
	}
	equal(t, fmt.Sprint(slices.Sorted(slices.Values(tm.readLog("a")))), fmt.Sprint(texts))
}

func TestSentWhileStartingOrBusy(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {a: {plugin: fake, args: [-slow, start]}}")
	up := tm.start("", cruxBinary, "up")
	tm.eventually("the supervisor", func() bool { return tm.try("status").status == 0 })
	first := tm.crux("send", "a", "hold work")
	equal(t, tm.agent("a").State, types.StateStarting)
	equal(t, tm.message(first).Status, types.StatusQueued)
	tm.openGate("start")
	tm.mustSucceed(up(), "up")
	tm.awaitStatus(first, types.StatusDelivered)

	tm.crux("send", "a", "say low", "--priority", "low")
	tm.crux("send", "a", "say normal")
	tm.crux("send", "a", "say high", "--priority", "high")
	equal(t, tm.agent("a").Queued, 3)
	tm.openGate("work")
	tm.crux("wait", "--idle")
	tm.expectPrompts("a", "hold work", "say high", "say normal", "say low")
}

func TestTextArrivesIntact(t *testing.T) {
	t.Parallel()
	texts := []string{
		"one\ntwo\n\n  four",
		"ends like a prompt\n> ",
		"asks\nProceed? [y/n] ",
		"ends in a newline\n",
		strings.Repeat("0123456789", 10_000),
		strings.Repeat("a line of twenty ...\n", 5_000) + "end",
		strings.Repeat("m", types.MaxMessageSize),
		"tab\there 'single' \"double\" $(touch x) `id` ${HOME} ~ back\\slash \\n #{pane_id} #(id) %end 1 2 1;",
		"trailing backslash\\", ";", "-n", "日本語 👩‍👩‍👧 é", "Enter", "C-c",
	}
	for _, habit := range []string{"-fold=false", "-fold"} {
		t.Run(habit, func(t *testing.T) {
			tm := startTeam(t, "agents: {a: {plugin: fake, args: ["+habit+"]}}")
			for _, text := range texts {
				equal(t, tm.ask("a", text), fmt.Sprint("got ", len(text), " bytes"))
			}
			tm.expectPrompts("a", texts...)
		})
	}
}

func TestControlBytesStayOut(t *testing.T) {
	tm := startTeam(t, oneFake)
	tm.ask("a", "a\x1b[201~b\x03c\x00d\r\ne\u009bf")
	tm.expectPrompts("a", "a[201~bcd\nef")
}

func TestOversizeAndFullQueueAreRefused(t *testing.T) {
	tm := startTeam(t, oneFake+"\nlimits: {max_queue: 2}")
	result := tm.start(strings.Repeat("m", types.MaxMessageSize+1), cruxBinary, "send", "a", "-")()
	equal(t, result.status, 2)
	contains(t, result.err, "1 MiB")
	tm.crux("pause", "a")
	tm.crux("send", "a", "one")
	tm.crux("send", "a", "two")
	tm.mustFail(1, "queue is full", "send", "a", "three")
	tm.crux("resume", "a")
	tm.crux("wait", "--idle")
	tm.expectPrompts("a", "one", "two")
}

func TestToolThatReadsPlainLines(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, args: [-plain]}}")
	reply := tm.ask("a", "say one\nnothing\n\nsay t\two\nlines 2\n")
	equal(t, strings.Replace(reply, "       ", "\t", 1), "one\nt\two\nline 1\nline 2") // older tmux keeps a tab as spaces
	fits := strings.Repeat("x", 1023)
	equal(t, tm.ask("a", fits), "got 1023 bytes")
	tm.mustFail(1, "line 2 has 4096 bytes", "send", "a", "say first\n"+strings.Repeat("x", 4096), "--wait")
	tm.mustFail(1, "boom", "send", "a", "say Error: boom\nsay never", "--wait")
	tm.expectPrompts("a", "say one", "nothing", "say t\two", "lines 2", fits, "say Error: boom")
}

func TestSwallowedEnter(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, args: [-swallow, 1]}}")
	equal(t, tm.ask("a", "say once"), "once")
	equal(t, tm.ask("a", "two\nlines"), "got 9 bytes")
	tm.expectPrompts("a", "say once", "two\nlines")
	tm.expectPrompts("a.ignored", "say once", "two\nlines")
}

func TestEnterThatNeverWorks(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, args: [-deaf, ears]}}")
	tm.mustFail(1, "unconfirmed", "send", "a", "say lost", "--wait")
	tm.openGate("ears")
	equal(t, tm.ask("a", "say next"), "next")
	tm.crux("retry", "m1")
	equal(t, tm.crux("wait", "m1"), "lost")
	tm.expectPrompts("a", "say next", "say lost")
}

func TestEachTurnHasItsOwnWholeReply(t *testing.T) {
	tm := startTeam(t, oneFake)
	for _, turn := range [][2]string{
		{"say same", "same"}, {"say same", "same"}, {"nothing", ""}, {"nothing", ""},
		{"lines 3000", strings.Join(numbered("line %d", 3000), "\n")},
		{"say say same", "say same"}, {"say   indented", "  indented"},
	} {
		equal(t, tm.ask("a", turn[0]), turn[1])
		equal(t, tm.agent("a").State, types.StateReady)
	}
}

func TestReplyBeyondTheScrollbackSaysSo(t *testing.T) {
	tm := startTeam(t, oneFake)
	reply := tm.ask("a", "lines 60000")
	equal(t, strings.HasPrefix(reply, "[crux: the start of this reply was cut"), true)
	equal(t, strings.HasSuffix(reply, "line 59999\nline 60000"), true)
	equal(t, tm.ask("a", "lines 20000"), strings.Join(numbered("line %d", 20000), "\n"))
}

func TestRolesAndBroadcasts(t *testing.T) {
	tm := startTeam(t, "agents: {w: {plugin: fake, replicas: 2}, x: {plugin: fake}}")
	first, second := tm.startTurn("w", "hold gate"), tm.startTurn("w", "hold gate")
	equal(t, tm.message(first).Agent != tm.message(second).Agent, true)
	tm.openGate("gate")
	equal(t, tm.ask("@w", "env CRUX_AGENT"), "w-1:\nw-1\nw-2:\nw-2")
	equal(t, len(decode[[]types.Message](tm, "send", "@all", "nothing", "--wait")), 3)
	tm.expectPrompts("x", "nothing")
	tm.mustFail(2, "use one of w, w-1, w-2, x", "send", "nobody", "hello")
}

func TestKeyMakesASendRepeatable(t *testing.T) {
	tm := startTeam(t, oneFake)
	equal(t, tm.ask("a", "say once", "--key", "k"), "once")
	tm.killSupervisor()
	tm.crux("up")
	equal(t, tm.ask("a", "say once", "--key", "k"), "once")
	tm.expectPrompts("a", "say once")
}

func TestLoopStopsAtMaxHops(t *testing.T) {
	tm := startTeam(t, `
agents: {a: {plugin: fake}, b: {plugin: fake}}
routes: [{from: a, to: b}, {from: b, to: a}]
limits: {max_hops: 5}`)
	tm.crux("send", "a", "start")
	tm.crux("wait", "--idle")
	equal(t, len(tm.readLog("a"))+len(tm.readLog("b")), 6)
	contains(t, tm.crux("status"), "max_hops")
	contains(t, tm.crux("events"), "max_hops")
}

const shellPlugin = `
  sh: {binary: sh, args: [-i], ready_pattern: '^sh> $'}
`

// withShell adds a real shell as a member, which can run crux as an agent does.
func (tm *team) withShell(agents, rest string) {
	tm.configure(fmt.Sprintf("agents: {lead: {plugin: sh, env: {PS1: 'sh> ', CRUX: %q}}, %s}\n%s"+fakePlugin+shellPlugin,
		cruxBinary, agents, rest, fakeBinary, tm.logs))
}

func TestFanOutIsNoLoop(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "")
	tm.withShell("w: {plugin: fake}", "limits: {max_hops: 2}")
	tm.crux("up")
	tm.ask("lead", `for i in $(seq 50); do "$CRUX" send w "say $i" --type status >/dev/null; done`)
	tm.crux("wait", "--idle")
	tm.expectPrompts("w", numbered("say %d", 50)...)
	last := tm.message("m51")
	equal(t, fmt.Sprint(last.From, " ", last.Thread, " ", last.Hops), "lead m1 1")
}

func TestAnAgentCannotManage(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "")
	tm.withShell("w: {plugin: fake}", "")
	tm.crux("up")
	for _, command := range []string{"down", "up", "reload", "restart w", "pause w", "send w /x --raw"} {
		contains(t, tm.ask("lead", `cd /; "$CRUX" -C "$CRUX_ROOT" `+command), "only the user")
	}
	contains(t, tm.ask("lead", `"$CRUX" status`), "busy")
}
