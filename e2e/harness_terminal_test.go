//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"crux/internal/project"
)

// terminal is a tmux server of the test's own. It stands in for the user's
// terminal, or for the tmux that they work in.
type terminal struct {
	*team
	socket string
}

// newTerminal runs a command in a terminal. Unless nested, the command cannot
// tell that the terminal is a tmux.
func (tm *team) newTerminal(nested bool, argv ...string) terminal {
	tm.Helper()
	dir, err := os.MkdirTemp("/tmp", "crux-term-") // a socket's path must be short
	must(tm, err)
	term := terminal{tm, filepath.Join(dir, "socket")}
	tm.Cleanup(func() {
		if tm.Failed() {
			tm.Logf("terminal:\n%s", tm.start("", "tmux", "-u", "-S", term.socket, "capture-pane", "-p")().out)
		}
		tm.start("", "tmux", "-S", term.socket, "kill-server")()
		must(tm, os.RemoveAll(dir))
	})
	command := []string{"env", "-u", "TMUX", "TERM=xterm-256color"}
	if nested {
		command = []string{"env"}
	}
	term.run(append([]string{"-f", "/dev/null", "start-server", ";", "set", "-g", "remain-on-exit", "on", ";", "set", "-g", "status", "off", ";",
		"set", "-s", "set-clipboard", "on", ";", "new-session", "-d", "-s", "outer", "-x", "120", "-y", "30"}, append(command, argv...)...)...)
	term.run("resize-window", "-x", "120", "-y", "30") // tmux 3.2 ignores the size above
	return term
}

func (term terminal) run(args ...string) string {
	term.Helper()
	return term.mustSucceed(term.start("", "tmux", append([]string{"-u", "-S", term.socket}, args...)...)(), args)
}

func (term terminal) screen() string { return term.run("capture-pane", "-p") }

func (term terminal) awaitScreen(part string) {
	term.Helper()
	term.eventually("the terminal to show "+part, func() bool { return strings.Contains(term.screen(), part) })
}

func (term terminal) press(keys ...string) { term.run(append([]string{"send-keys"}, keys...)...) }

// pressPrefixed presses the prefix and a key. By default, tmux treats keys that arrive
// within a millisecond as a paste, to which no binding applies.
func (term terminal) pressPrefixed(prefix, key string) {
	term.tmux("set", "-g", "assume-paste-time", "0")
	term.press(prefix, key)
}

// isAlive reports whether a process is running. A zombie that nobody has reaped
// is not, unless it still has threads.
func (tm *team) isAlive(pid int) bool {
	state := strings.TrimSpace(tm.start("", "ps", "-o", "stat=", "-p", strconv.Itoa(pid))().out)
	return state != "" && (state[0] != 'Z' || strings.Contains(state, "l"))
}

// kill ends one of the test's own processes, and returns once it is gone.
func (tm *team) kill(pid int) {
	tm.Helper()
	if pid <= 1 {
		tm.Fatalf("no process to kill: %d", pid)
	}
	must(tm, syscall.Kill(pid, syscall.SIGKILL))
	tm.eventually("the process to end", func() bool { return !tm.isAlive(pid) })
}

// killSupervisor kills the supervisor and its monitor, as a power cut would. It stays down until `crux up`.
func (tm *team) killSupervisor() {
	tm.Helper()
	pid := tm.status().Supervisor.PID
	if monitor, found := project.Project(tm.root).Monitor(); found {
		tm.kill(monitor)
	}
	tm.kill(pid)
}

// crashSupervisor kills the supervisor alone, so that it comes back by itself.
func (tm *team) crashSupervisor() { tm.Helper(); tm.kill(tm.status().Supervisor.PID) }

func (tm *team) atoi(text string) int {
	tm.Helper()
	n, err := strconv.Atoi(strings.TrimSpace(text))
	must(tm, err)
	return n
}
