//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

func TestSupervisorKilledAtAnyMoment(t *testing.T) {
	tm := startTeam(t, `
agents:
  a: {plugin: fake}
  b: {plugin: fake, args: [-fold]}
  c: {plugin: fake, args: [-plain]}
routes: [{from: a, to: b, template: 'say {{.Reply}}'}]`)
	before := tm.status()
	const rounds, each = 20, 3
	texts := numbered("say %d", rounds*each)
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for round := range rounds {
		pid := tm.status().Supervisor.PID
		for _, text := range texts[round*each:][:each] {
			tm.crux("send", "a", text)
		}
		lines = append(lines, fmt.Sprint("say first ", round), fmt.Sprint("say second ", round))
		tm.crux("send", "c", strings.Join(lines[2*round:], "\n"))
		// This picks the moment of the kill; nothing depends on which it is.
		<-time.After(time.Duration(random.IntN(70_000)) * time.Microsecond)
		tm.kill(pid)
		tm.crux("up")
	}
	tm.crux("wait", "--idle")
	tm.expectPrompts("a", texts...)
	tm.expectPrompts("b", texts...)
	tm.expectPrompts("c", lines...)
	for _, m := range tm.messages() {
		equal(t, m.Status, types.StatusDone)
		equal(t, m.Reply, strings.ReplaceAll(m.Text, "say ", ""))
	}
	for i, agent := range tm.status().Agents {
		equal(t, agent.PID, before.Agents[i].PID)
	}
}

func TestReplyGivenMeanwhileIsCollected(t *testing.T) {
	tm := startTeam(t, oneFake)
	waiting := tm.start("", cruxBinary, "send", "a", "hold gate", "--wait")
	tm.awaitState("a", types.StateBusy)
	tm.awaitStatus("m1", types.StatusDelivered)
	pane := tm.agent("a").Pane
	tm.killSupervisor()
	tm.mustFail(1, "not running", "status")
	tm.openGate("gate")
	tm.eventually("the reply", func() bool { return strings.Contains(tm.tmux("capture-pane", "-p", "-t", pane), "released") })
	tm.crux("up")
	equal(t, tm.mustSucceed(waiting(), "send"), "released gate")
	tm.ask("a", "still\nbracketed")
	tm.expectPrompts("a", "hold gate", "still\nbracketed")
}

func TestSupervisorKilledBetweenPasteAndTaking(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, args: [-deaf, ears]}}")
	id := tm.crux("send", "a", "say once")
	tm.eventually("an ignored Enter", func() bool { return len(tm.readLog("a.ignored")) > 0 })
	tm.killSupervisor()
	tm.openGate("ears")
	tm.crux("up")
	equal(t, tm.crux("wait", id), "once")
	tm.expectPrompts("a", "say once")
}

func TestTmuxOrMachineDies(t *testing.T) {
	t.Parallel()
	for _, machine := range []bool{false, true} {
		t.Run(fmt.Sprint("machine=", machine), func(t *testing.T) {
			tm := startTeam(t, "agents: {a: {plugin: fake}, b: {plugin: fake, restart: never}}")
			running, queued := tm.startTurn("a", "hold gate"), tm.crux("send", "a", "say queued")
			server, before := tm.atoi(tm.tmux("display", "-p", "#{pid}")), tm.agent("b")
			if machine {
				tm.killSupervisor()
			}
			tm.kill(server)
			if machine {
				must(t, os.RemoveAll(project.Project(tm.root).Runtime()))
				tm.crux("up")
			}
			equal(t, tm.crux("wait", queued), "queued")
			equal(t, tm.message(running).Status, types.StatusFailed)
			tm.expectPrompts("a", "hold gate", "say queued")
			tm.awaitAgent("b", "to return", func(b api.Agent) bool { return b.State == types.StateReady && b.PID != before.PID })
		})
	}
}

func TestAgentsThatCannotRun(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "")
	tm.configure(fmt.Sprintf(`
agents: {missing: {plugin: missing}, dying: {plugin: dying}, lost: {plugin: fake, workdir: nowhere}, a: {plugin: fake}}`+fakePlugin+`
  missing: {binary: not-installed-yet, ready_pattern: '^> $', args: [-dir, %[2]q]}
  dying: {binary: sh, args: [-c, 'echo run >>runs; echo no licence found; exit 3'], ready_pattern: '^> $'}
`, fakeBinary, tm.logs))
	tm.mustFail(1, "exited", "up")
	equal(t, tm.ask("a", "say fine"), "fine")
	id := tm.crux("send", "missing", "say at last")
	contains(t, tm.awaitDetail("missing", "gave up").Detail, "cannot run not-installed-yet")
	contains(t, tm.awaitDetail("lost", "gave up").Detail, "nowhere")
	dying := tm.awaitDetail("dying", "gave up")
	contains(t, dying.Detail, "status 3: no licence found")
	equal(t, dying.State, types.StateExited)
	runs, _ := os.ReadFile(filepath.Join(tm.root, "runs"))
	equal(t, strings.Count(string(runs), "run"), dying.Restarts+1)
	tm.mustFail(4, "needs a person", "wait", id, "--no-input")

	must(t, os.Symlink(fakeBinary, filepath.Join(tm.home, "not-installed-yet")))
	tm.env["PATH"] += ":" + tm.home
	tm.mustFail(1, "exited", "up")
	equal(t, tm.crux("wait", id), "at last")
}

func TestRestartPolicies(t *testing.T) {
	tm := startTeam(t, "agents: {failure: {plugin: fake}, always: {plugin: fake, restart: always}, never: {plugin: fake, restart: never}}")
	for _, exit := range [][2]string{{"failure", "exit 1"}, {"always", "exit 0"}} {
		tm.mustFail(1, "during this message", "send", exit[0], exit[1], "--wait")
		equal(t, tm.ask(exit[0], "say back"), "back")
		tm.expectPrompts(exit[0], exit[1], "say back")
		equal(t, tm.agent(exit[0]).Restarts, 1)
	}
	tm.crux("send", "failure", "exit 0")
	tm.crux("send", "never", "exit 1")
	tm.awaitDetail("failure", "restart is on-failure")
	tm.awaitDetail("never", "restart is never")
	tm.crux("restart", "never")
	equal(t, tm.ask("never", "say asked"), "asked")
}

func TestOneSupervisor(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	p := project.Project(tm.root)
	must(t, p.Prepare())
	tm.write(p.State("lock"), "1\n")
	tm.write(p.Socket(), "stale")
	for range 2 { // the second time over the socket of a killed supervisor
		var ups []func() result
		for range 4 {
			ups = append(ups, tm.start("", cruxBinary, "up", "--json"))
		}
		var outputs []string
		for _, up := range ups {
			outputs = append(outputs, tm.mustSucceed(up(), "up"))
		}
		for _, output := range outputs {
			contains(t, output, fmt.Sprintf(`"supervisor":{"pid":%d}`, tm.status().Supervisor.PID))
		}
		equal(t, tm.tmux("list-panes", "-a", "-F", "#{window_name}"), "a")
		tm.killSupervisor()
	}
}

func TestNoProcessIsLeftAndNoOtherTouched(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"restart", "down", "down after a crash", "down with tmux stopped"} {
		t.Run(way, func(t *testing.T) {
			tm := startTeam(t, "agents: {a: {plugin: fake, args: [-stubborn]}}")
			outside := exec.Command(fakeBinary, "-child", "-dir", t.TempDir())
			must(t, outside.Start())
			defer func() { _, _ = outside.Process.Kill(), outside.Wait() }()
			tm.eventually("the children", func() bool { return len(tm.readLog("pids")) == 4 })
			pids := tm.readLog("pids")
			if way == "restart" {
				tm.crux("restart", "a")
			} else {
				server := tm.tmux("display", "-p", "#{pid}")
				pids = append(pids, server, tm.tmux("list-clients", "-F", "#{client_pid}"), fmt.Sprint(tm.status().Supervisor.PID))
				if strings.Contains(way, "crash") {
					tm.killSupervisor()
				} else if strings.Contains(way, "stopped") {
					must(t, syscall.Kill(tm.atoi(server), syscall.SIGSTOP))
				}
				tm.crux("down")
			}
			for _, pid := range pids {
				if tm.isAlive(tm.atoi(pid)) {
					t.Errorf("process %s is left", pid)
				}
			}
			equal(t, tm.isAlive(outside.Process.Pid), true)
		})
	}
}

func TestDownKeepsQueues(t *testing.T) {
	tm := startTeam(t, oneFake)
	running, queued := tm.startTurn("a", "hold gate"), tm.crux("send", "a", "say queued")
	tm.crux("down")
	tm.mustFail(1, "not running", "send", "a", "hello")
	tm.crux("up")
	equal(t, tm.crux("wait", queued), "queued")
	tm.mustFail(1, "stopped by crux down", "wait", running)
	tm.expectPrompts("a", "hold gate", "say queued")
}

func TestAgentDiesAroundAPaste(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, args: [-fragile, mended]}}")
	server := tm.tmux("display", "-p", "#{pid}")
	equal(t, tm.ask("a", "say survived"), "survived")
	equal(t, tm.agent("a").Restarts, 1)

	// The message is already on its way when crux learns of the death.
	tm.crux("pause", "a")
	id, pid := tm.crux("send", "a", "say again"), tm.agent("a").PID
	tm.kill(pid)
	tm.crux("resume", "a")
	equal(t, tm.crux("wait", id), "again")
	tm.expectPrompts("a", "say survived", "say again")
	equal(t, tm.tmux("display", "-p", "#{pid}"), server)
}

func TestFlood(t *testing.T) {
	tm := startTeam(t, "agents: {loud: {plugin: fake}, a: {plugin: fake}}")
	flood, quiet := tm.startTurn("loud", "flood"), tm.agent("a").Pane
	for _, text := range numbered("%d", 20) {
		equal(t, tm.ask("a", "say "+text), text)
	}
	equal(t, tm.agent("loud").State, types.StateBusy)

	tm.killSupervisor()
	tm.tmux("send-keys", "-t", quiet, "say not-frozen", "Enter")
	tm.eventually("the quiet pane to answer", func() bool { return strings.Contains(tm.tmux("capture-pane", "-p", "-t", quiet), "\nnot-frozen") })
	tm.crux("up")
	equal(t, tm.ask("a", "say adopted"), "adopted")
	tm.crux("cancel", flood)
	equal(t, tm.ask("loud", "say calm"), "calm")
}
