//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// rig is a way to run scripted agents: crux, or a baseline.
type rig interface {
	// turn has an agent say a word, and returns once its prompt is back.
	turn(agent int, word string)
	// startAll gives every agent a command, and does not wait for its end.
	startAll(command string)
	usage() usage
}

// eachRig runs a benchmark on crux and on the two baselines.
func eachRig(b *testing.B, agents int, run func(*testing.B, rig)) {
	for _, kind := range []struct {
		name  string
		start func(*testing.B, int) rig
	}{{"crux", newCruxRig}, {"floor", newFloor}, {"poller", newPoller}} {
		b.Run(kind.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			run(b, kind.start(b, agents))
		})
	}
}

// bare is a tmux server with agents in windows of crux's size, and no crux.
type bare struct {
	*team
	socket string
	agents int
}

func newBare(b *testing.B, agents int) bare {
	t := bare{team: newTeam(b, "agents: {}"), agents: agents}
	t.socket = filepath.Join(t.home, "s")
	t.run("-f", "/dev/null", "new-session", "-d", "-x", "200", "-y", "50", fakeBinary, "-dir", t.logs)
	b.Cleanup(func() { t.run("kill-server") })
	for range agents - 1 {
		t.run("new-window", "-d", fakeBinary, "-dir", t.logs)
	}
	for agent := range agents {
		t.eventually("a prompt", func() bool { return strings.HasPrefix(t.run("capture-pane", "-p", "-t", paneOf(agent)), ">") })
	}
	return t
}

func paneOf(agent int) string { return fmt.Sprint("%", agent) }

func (t bare) command(args ...string) *exec.Cmd {
	cmd := exec.Command("tmux", append([]string{"-u", "-S", t.socket}, args...)...)
	cmd.Env = t.environ()
	return cmd
}

func (t bare) run(args ...string) string {
	out, err := t.command(args...).Output()
	must(t, err)
	return string(out)
}

// typing is the tmux command that pastes a text and presses Enter.
func typing(agent int, text string) []string {
	pane := paneOf(agent)
	return []string{"set-buffer", "-b", pane, text, ";", "paste-buffer", "-dp", "-b", pane, "-t", pane, ";", "send-keys", "-t", pane, "Enter"}
}

func (t bare) startAll(command string) {
	for agent := range t.agents {
		t.run(typing(agent, command)...)
	}
}

func (t bare) usage() usage {
	return t.usageOf(strings.Fields(t.run("display", "-p", "#{pid}", ";", "list-clients", "-F", "#{client_pid}"))...)
}

// floor is the least that tmux allows: a bare control-mode connection that types, and
// reads output until the prompt shows. It reads no screen, checks nothing and stores nothing.
type floor struct {
	bare
	stdin   io.Writer
	prompts map[string]chan struct{}
}

func newFloor(b *testing.B, agents int) rig {
	f := floor{bare: newBare(b, agents), prompts: map[string]chan struct{}{}}
	for agent := range agents {
		f.prompts[paneOf(agent)] = make(chan struct{}, 1)
	}
	client := f.command("-C", "attach", "-f", "ignore-size")
	stdout, _ := client.StdoutPipe()
	f.stdin, _ = client.StdinPipe()
	must(b, client.Start())
	b.Cleanup(func() { _, _ = client.Process.Kill(), client.Wait() })
	lines := bufio.NewScanner(stdout)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "%session-changed") {
		continue
	}
	go func() {
		for lines.Scan() {
			if rest, output := strings.CutPrefix(lines.Text(), "%output "); output && strings.HasSuffix(rest, "> ") {
				pane, _, _ := strings.Cut(rest, " ")
				f.prompts[pane] <- struct{}{}
			}
		}
	}()
	return f
}

func (f floor) turn(agent int, word string) {
	_, err := io.WriteString(f.stdin, strings.ReplaceAll("'"+strings.Join(typing(agent, "say "+word), "' '")+"'\n", "';'", ";"))
	must(f, err)
	<-f.prompts[paneOf(agent)]
}

const pollInterval = 200 * time.Millisecond

// poller forks capture-pane for each agent every 200 ms, and forks tmux to type.
type poller struct {
	bare
	screens []chan string
	// forked is the CPU time of the ended tmux clients.
	forked *atomic.Int64
}

func newPoller(b *testing.B, agents int) rig {
	p := poller{bare: newBare(b, agents), screens: make([]chan string, agents), forked: &atomic.Int64{}}
	var polling sync.WaitGroup
	b.Cleanup(polling.Wait)
	for agent := range agents {
		p.screens[agent] = make(chan string)
		polling.Go(func() {
			for tick := time.Tick(pollInterval); b.Context().Err() == nil; <-tick {
				select {
				case p.screens[agent] <- p.fork("capture-pane", "-p", "-t", paneOf(agent)):
				default:
				}
			}
		})
	}
	return p
}

func (p poller) fork(args ...string) string {
	cmd := p.command(args...)
	out, err := cmd.Output()
	if err != nil {
		p.Error(err)
		return ""
	}
	p.forked.Add(int64(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()))
	return string(out)
}

func (p poller) turn(agent int, word string) {
	p.fork(typing(agent, "say "+word)...)
	for !strings.Contains(<-p.screens[agent], "\n"+word+"\n>") {
		continue
	}
}

func (p poller) usage() usage {
	total := p.bare.usage()
	total.cpu += time.Duration(p.forked.Load())
	return total
}
