//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// macOS has no parent-death signal.
func TestNothingNeedsAParentDeathSignal(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "")
	bin := filepath.Join(tm.home, "bin")
	tmux, err := exec.LookPath("tmux")
	must(t, err)
	tm.write(filepath.Join(bin, "tmux"), fmt.Sprintf("#!/bin/sh\nexec setpriv --pdeathsig clear %q \"$@\"\n", tmux))
	tm.env["PATH"] = bin + ":" + tm.env["PATH"]
	tm.configure("agents: {loud: {plugin: fake}, a: {plugin: fake}}")
	tm.crux("up")
	quiet, client := tm.agent("a").Pane, tm.atoi(tm.tmux("list-clients", "-F", "#{client_pid}"))
	tm.startTurn("loud", "flood")
	supervisor := tm.status().Supervisor.PID
	// With output that it has not read, tmux never lets its client go.
	tm.mustSucceed(tm.start("", "sh", "-c", fmt.Sprint("kill -STOP ", supervisor))(), "kill")
	screen := func() string { return tm.tmux("capture-pane", "-p", "-t", quiet) }
	tm.tmux("send-keys", "-t", quiet, "lines 20000", "Enter")
	tm.kill(supervisor)
	tm.eventually("the client to end", func() bool { return !tm.isAlive(client) })
	// An Enter that comes before the prompt reaches the agent as a line feed, and sends nothing.
	tm.eventually("the quiet pane to finish", func() bool { return strings.Contains(screen(), "\nline 20000\n>") })
	tm.tmux("send-keys", "-t", quiet, "say not-frozen", "Enter")
	tm.eventually("the quiet pane to answer", func() bool { return strings.Contains(screen(), "\nnot-frozen") })
}

// macOS hides the environment of /bin/bash, /bin/sleep and the rest of its own programs.
func TestOrphansWithNoEnvironmentAreEnded(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	tm.write(filepath.Join(tm.home, "orphan"), `env -i setsid bash -c 'sleep 600 >/dev/null 2>&1 & echo $!'`)
	tm.crux("up")
	first := tm.atoi(tm.ask("a", "run sh ~/orphan"))
	tm.crux("restart", "a")
	equal(t, tm.isAlive(first), false)
	second := tm.atoi(tm.ask("a", "run sh ~/orphan"))
	tm.killSupervisor()
	tm.expectDownKills(second)
}

func TestAVariableThatIsNullIsNotInTmux(t *testing.T) {
	t.Parallel()
	const config = "agents: {a: {plugin: fake, env: {DATABASE: null, DEPLOY_TOKEN: null, SSH_AUTH_SOCK: null, HOME: null%s}}, b: {plugin: fake}}"
	tm := newTeam(t, fmt.Sprintf(config, ""))
	tm.env["DATABASE"], tm.env["DEPLOY_TOKEN"], tm.env["LATE_TOKEN"] = "hidden-1", "hidden-2", "later-3"
	tm.env["THEME"], tm.env["OWN_TOKEN"], tm.env["SET_TOKEN"] = "dark", "for $splits; #{pid}", "of the shell"
	tm.env["SSH_AUTH_SOCK"], tm.env["DISPLAY"] = "/hidden-4", ":5" // tmux takes these from each client
	tm.env["AWKWARD_TOKEN"] = "~/\"é'\n%if \\\n" + strings.Repeat("x", 40<<10) + ";"
	tm.write(filepath.Join(tm.home, ".tmux.conf"), "set -g @theme \"$THEME\"\nset-environment -g SET_TOKEN 'of the file'\n")
	tm.crux("up")
	tm.newTerminal(false, cruxBinary, "attach", "b").awaitScreen("d leave")
	view := tm.tmux("list-sessions", "-f", "#{@crux_view}", "-F", "#{session_id}")
	contains(t, tm.tmux("show-environment", "-t", view), "DISPLAY=:5")
	windows := 0
	// inTmux returns all that an agent could learn of the server's environment.
	inTmux := func() string {
		windows++
		file := filepath.Join(tm.logs, fmt.Sprint("window-", windows))
		tm.tmux("new-window", "-d", "sh", "-c", `env >"$0.part"; mv "$0.part" "$0"`, file)
		tm.eventually("the window's variables", func() bool { _, err := os.Stat(file); return err == nil })
		all := tm.tmux("show-environment", "-g", ";", "show-environment", "-t", "crux", ";", "show-environment", "-t", view)
		all += tm.start("", "tmux", "-S", tm.status().Tmux.Socket, "show-messages")().out
		for _, path := range []string{file, "/proc/" + tm.tmux("display", "-p", "#{pid}") + "/environ", "/proc/" + tm.tmux("list-clients", "-t", "crux", "-F", "#{client_pid}") + "/environ"} {
			data, err := os.ReadFile(path)
			must(t, err)
			all += string(data)
		}
		return all
	}
	seen := inTmux()
	equal(t, strings.Contains(seen, "hidden-"), false)
	for _, needed := range []string{"\nOWN_TOKEN=for $splits; #{pid}\n", tm.env["AWKWARD_TOKEN"], "SET_TOKEN=of the file", "LATE_TOKEN=later-3"} {
		contains(t, seen, needed)
	}
	equal(t, tm.tmux("show", "-gv", "@theme"), "dark")
	equal(t, tm.ask("b", "env DEPLOY_TOKEN"), "hidden-2")

	tm.configure(fmt.Sprintf(config, ", LATE_TOKEN: null"))
	tm.crux("reload")
	equal(t, tm.ask("a", "env LATE_TOKEN"), "")
	equal(t, strings.Contains(inTmux(), "later-"), false)
}
