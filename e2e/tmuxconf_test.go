//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHooksThatWouldEndTheSession(t *testing.T) {
	t.Parallel()
	const fatal = "set destroy-unattached on ; set -s exit-unattached on ; set -s exit-empty on ; set -gw window-size manual"
	tm := newTeam(t, "agents: {a: {plugin: fake}, b: {plugin: fake}}")
	conf := filepath.Join(tm.home, ".tmux.conf")
	tm.write(conf, fmt.Sprintf(`
set-hook -g session-created %[1]q
set-hook -g client-attached %[1]q
set-hook -g client-detached %[1]q
set-hook -g window-linked 'set -p remain-on-exit off'
set-hook -g after-rename-window %[1]q
`, fatal))
	tm.crux("up")
	before := tm.processes()
	survives := func() {
		t.Helper()
		tm.killSupervisor()
		tm.eventually("crux's client to go", func() bool { return tm.tmux("list-clients") == "" })
		tm.crux("up")
		equal(t, fmt.Sprint(tm.processes()), fmt.Sprint(before))
	}
	survives()
	// A plugin that loads late, and a person who reloads the file.
	tm.tmux("run-shell", "tmux "+strings.ReplaceAll(fatal, ";", `\;`))
	tm.tmux("source-file", conf)
	survives()
	// A hook that nobody would think of.
	tm.tmux("rename-window", "-t", tm.agent("a").Pane, "mine")
	tm.eventually("the options to be put back", func() bool { return tm.tmux("show", "-v", "destroy-unattached") == "off" })
	survives()

	tm.tmux("set", "-p", "-t", tm.agent("b").Pane, "remain-on-exit", "off")
	tm.crux("send", "b", "exit 0")
	tm.awaitDetail("b", "exited with status 0")
	equal(t, tm.ask("a", "say alive"), "alive")
	tm.expectDownKills(before...)
}

// sessionSaver does to a server what tmux-continuum and tmux-resurrect do, by their options. It
// waits for crux where they wait for a second, so that it acts while tmux.conf is still being read.
const sessionSaver = `
for try in $(seq 200); do [ "$(tmux show -gv @resurrect-dir)" = "$HOME/saved" ] && sleep 0.05 || break; done
dir=$(tmux show -gv @resurrect-dir)
[ -f "$dir/last" ] && tmux new-session -d -s "$(cat "$dir/last")" cat
tmux bind C-s run-shell 'tmux list-sessions >"#{@resurrect-dir}/last"; tmux set -g @saved yes'
`

func TestSavedSessionsAreLeftAlone(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	saved := filepath.Join(tm.home, "saved", "last")
	tm.write(saved, "mine")
	tm.write(filepath.Join(tm.home, "saver"), sessionSaver)
	tm.write(filepath.Join(tm.home, ".tmux.conf"), "set -g @resurrect-dir \"$HOME/saved\"\nset -g @continuum-restore on\nrun-shell 'sh ~/saver'\n")
	tm.crux("up")
	equal(t, tm.tmux("list-sessions", "-F", "#{session_name}"), "crux")

	tm.tmux("set", "-g", "@resurrect-dir", filepath.Dir(saved)) // as a reload of tmux.conf does
	term := tm.newTerminal(false, cruxBinary, "attach", "a")
	term.awaitScreen("d leave")
	term.pressPrefixed("C-b", "C-s")
	tm.eventually("the binding to run", func() bool { return tm.tmux("show", "-gqv", "@saved") == "yes" })
	last, _ := os.ReadFile(saved)
	equal(t, string(last), "mine")

	// tmux-continuum gives up on the user's own server while it sees another process whose command starts so.
	pids := tm.tmux("display", "-p", "#{pid}") + "," + strings.ReplaceAll(tm.tmux("list-clients", "-F", "#{client_pid}"), "\n", ",")
	for command := range strings.Lines(tm.mustSucceed(tm.start("", "ps", "-o", "command=", "-p", pids)(), "ps")) {
		equal(t, strings.HasPrefix(command, "tmux"), false)
	}
}
