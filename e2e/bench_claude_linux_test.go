//go:build e2e && agents

package e2e

import (
	"bufio"
	"io"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/e2e/mockapi"
)

const (
	claudeTurns = 40
	// turnGap lets Claude Code finish the work that follows a turn, which is no part of the next.
	turnGap = 500 * time.Millisecond
)

// BenchmarkClaudeTurn times a turn of the real Claude Code from send to reply: through
// `crux send --wait` with and without a sandbox, and by a bare paste with a watch on the pane's output.
func BenchmarkClaudeTurn(b *testing.B) {
	for name, start := range map[string]func(*team) func(string){"crux": claudeInCrux, "confined": confinedClaude, "bare": claudeInBareTmux} {
		b.Run(name, func(b *testing.B) {
			model := mockapi.Start()
			b.Cleanup(model.Close)
			tm := newTeam(b, oneClaude)
			agent, err := claudeCode.prepare(tm.home, model.URL, tm.root)
			must(b, err)
			maps.Copy(tm.env, agent.Env)
			turn := start(tm)
			turn("first")
			reportTimes(b, "turn", claudeTurns, func(word string) time.Duration {
				<-time.After(turnGap)
				return timed(turn)(word)
			})
		})
	}
}

// claudeTurn returns a prompt, and a reply that is no part of its echo.
func claudeTurn(word string) (prompt, reply string) {
	return `SAY:reply\n` + word + "done", word + "done"
}

func claudeInCrux(tm *team) func(string) {
	tm.mustSucceed(tm.start("", "env", cruxBinary, "up")(), "up")
	return func(word string) {
		prompt, reply := claudeTurn(word)
		contains(tm, tm.crux("send", "a", prompt, "--wait"), reply)
	}
}

func confinedClaude(tm *team) func(string) {
	tm.configure("agents: {a: {plugin: claude, permission: readonly, sandbox: true}}")
	return claudeInCrux(tm)
}

func claudeInBareTmux(tm *team) func(string) {
	t := bare{team: tm, socket: filepath.Join(tm.home, "s")}
	t.run("-f", "/dev/null", "new-session", "-d", "-x", "200", "-y", "50", "-c", tm.root, "claude", "--permission-mode", "acceptEdits")
	// Its end takes the server along. At a hang-up it would still write to its home.
	tm.Cleanup(func() { tm.kill(tm.atoi(t.run("display", "-p", "#{pane_pid}"))) })
	tm.eventually("a prompt", func() bool { return strings.Contains(t.run("capture-pane", "-p"), "accept edits") })
	client := t.command("-C", "attach", "-f", "ignore-size")
	stdout, _ := client.StdoutPipe()
	stdin, _ := client.StdinPipe()
	must(tm, client.Start())
	tm.Cleanup(func() { _, _ = client.Process.Kill(), client.Wait() })
	lines := bufio.NewScanner(stdout)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "%session-changed") {
		continue
	}
	tell := func(command string) {
		_, err := io.WriteString(stdin, command+"\n")
		must(tm, err)
	}
	return func(word string) {
		prompt, reply := claudeTurn(word)
		tell(strings.ReplaceAll("'"+strings.Join(typing(0, prompt), "' '")+"'", "';'", ";"))
		for lines.Scan() && strings.TrimSpace(lines.Text()) != reply {
			if strings.HasPrefix(lines.Text(), "%output") {
				tell("capture-pane -p -t " + paneOf(0))
			}
		}
	}
}
