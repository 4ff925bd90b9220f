//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

func TestAwkwardTmuxConf(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {a: {plugin: fake}, b: {plugin: fake}}")
	tm.write(filepath.Join(tm.home, ".tmux.conf"), `
set -g base-index 1
set -g pane-base-index 1
set -g default-shell /bin/false
set -g default-command "exit 1"
set -g destroy-unattached on
set -g exit-unattached on
set -g history-limit 10
set -g window-size manual
set -g prefix C-a
bind Y set -g @pressed yes
no-such-command
`)
	tm.crux("up")
	equal(t, strings.Count(tm.ask("a", "lines 500"), "\n"), 499)
	pid := tm.agent("b").PID
	tm.killSupervisor()
	tm.crux("up")
	equal(t, tm.agent("b").PID, pid)
	equal(t, tm.ask("b", "say here"), "here")
}

func TestUsersKeyBindingsWork(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, oneFake)
	tm.write(filepath.Join(tm.home, ".tmux.conf"), "set -g prefix C-a\nset -g destroy-unattached on\nset -g exit-unattached on\nbind Y set -g @pressed yes\n")
	tm.crux("up")
	term := tm.newTerminal(false, cruxBinary, "attach")
	term.awaitScreen("C-a d leave")
	term.press("C-a", "Y")
	tm.eventually("the binding to run", func() bool { return tm.tmux("show", "-gqv", "@pressed") == "yes" })
	term.press("C-a", "d")
	term.awaitSuccess()
	equal(t, tm.ask("a", "say still here"), "still here")
}

func TestAwkwardNames(t *testing.T) {
	t.Parallel()
	const name = `Zoë's "gpt-4.1" #1 #(touch pwned);`
	folder := filepath.Join(strings.Repeat("long", 45), `my.app C# 'é' "x" #(touch pwned) $HOME?%;`)
	config := "agents:\n  '" + strings.ReplaceAll(name, "'", "''") + "': {plugin: fake, role: 'the #{pane_id} role'}\n"
	first, second := newTeamIn(t, folder, config), newTeamIn(t, folder, config)
	first.crux("up")
	second.crux("up")
	equal(t, first.status().Project, second.status().Project)
	equal(t, first.ask(name, "env PWD"), first.root)
	equal(t, second.ask("the #{pane_id} role", "env CRUX_AGENT"), name)
	first.expectPrompts(name, "env PWD")
	second.expectPrompts(name, "env CRUX_AGENT")

	term := first.newTerminal(false, cruxBinary, "attach")
	term.awaitScreen(`#1 #(touch pwned); (the #{pane_id} role)`)
	second.crux("down")
	equal(t, first.ask(name, "say apart"), "apart")
	for _, dir := range []string{"/", first.root, first.home} {
		if _, err := os.Stat(filepath.Join(dir, "pwned")); err == nil {
			t.Fatalf("a name ran as a command in %s", dir)
		}
	}
}

func TestNoLocale(t *testing.T) {
	t.Parallel()
	for _, locale := range []string{"C", ""} {
		t.Run("LANG="+locale, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, oneFake)
			tm.env["LANG"] = locale
			if locale == "" {
				delete(tm.env, "LANG")
			}
			tm.crux("up")
			equal(t, tm.ask("a", "say naïve 日本語 🙂"), "naïve 日本語 🙂")
			tm.expectPrompts("a", "say naïve 日本語 🙂")
		})
	}
}

func TestInsideAnotherTmux(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {a: {plugin: fake, role: builder}}")
	term := tm.newTerminal(true, "sh", "-c", `read go; "$0" up && "$0" attach`, cruxBinary)
	outer := func() string {
		return term.run("list-panes", "-a", "-F", "#{session_name} #{pane_id}", ";", "show", "-g", ";", "show", "-s", ";", "show", "-gw")
	}
	before := outer()
	term.press("Enter")
	term.awaitScreen("a (builder) ready")
	contains(t, tm.ask("a", "env TMUX"), project.Project(tm.root).TmuxSocket())
	tm.crux("down")
	equal(t, outer(), before)
}

func TestNewAgentsGetTheNewEnvironment(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "agents: {a: {plugin: fake, env: {COPY: '${KEY}!', DROPPED: null}}}")
	tm.env["KEY"], tm.env["OLD"], tm.env["DROPPED"] = "first", "set", "set"
	tm.crux("up")
	equal(t, tm.ask("a", "env DROPPED"), "")
	delete(tm.env, "OLD")
	tm.env["KEY"], tm.env["PATH"] = "second", "/added:"+tm.env["PATH"]
	tm.crux("up")
	equal(t, tm.ask("a", "env KEY"), "first")
	tm.crux("restart", "a")
	equal(t, tm.ask("a", "env KEY"), "second")
	equal(t, tm.ask("a", "env COPY"), "second!")
	equal(t, tm.ask("a", "env OLD"), "")
	equal(t, strings.HasPrefix(tm.ask("a", "env PATH"), "/added:"), true)
}

func TestPersonRearrangesPanes(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake}, b: {plugin: fake}}")
	pane := tm.agent("a").Pane
	spy := filepath.Join(tm.logs, "spy")
	split := tm.tmux("split-window", "-P", "-F", "#{pane_id}", "-t", pane, "sh", "-c", `exec cat >"$0"`, spy)
	var sent []string
	for _, change := range [][]string{
		{"swap-pane", "-s", pane, "-t", split},
		{"rename-window", "-t", pane, "mine"},
		{"rename-session", "-t", pane, "mine"},
		{"resize-pane", "-Z", "-t", split},
		{"resize-pane", "-Z", "-t", split},
		{"resize-window", "-t", pane, "-x", "30", "-y", "12"},
		{"set", "-w", "-t", pane, "synchronize-panes", "on"},
		{"swap-pane", "-s", pane, "-t", tm.agent("b").Pane},
		{"break-pane", "-s", tm.agent("b").Pane},
		{"new-session", "-d", "-s", "other", "env", "cat", ";", "move-window", "-s", pane, "-t", "other:"},
	} {
		tm.tmux(change...)
		reply := "after " + strings.Join(change[:2], " ") + ", in words that fill more than a narrow row"
		sent = append(sent, "say "+reply)
		equal(t, tm.ask("a", "say "+reply), reply)
	}
	tm.expectPrompts("a", sent...)
	tm.expectPrompts("b")
	equal(t, tm.status().Tmux.Session, "mine")
	tm.tmux("send-keys", "-t", split, "last", "Enter")
	tm.eventually("the new pane to echo", func() bool { seen, _ := os.ReadFile(spy); return len(seen) > 0 })
	seen, _ := os.ReadFile(spy)
	equal(t, string(seen), "last\n")
}

func TestResizeDuringATurn(t *testing.T) {
	tm := startTeam(t, oneFake)
	long := strings.Repeat("wide ", 70) + "end"
	equal(t, tm.ask("a", "say "+long), long)
	id := tm.startTurn("a", "hold gate")
	tm.tmux("resize-window", "-t", tm.agent("a").Pane, "-x", "23", "-y", "7")
	tm.openGate("gate")
	equal(t, tm.crux("wait", id), "released gate")
}

func TestPersonClosesAPane(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake}, b: {plugin: fake}}")
	for _, name := range []string{"a", "b"} {
		before := tm.agent(name)
		tm.tmux("kill-pane", "-t", before.Pane)
		tm.awaitAgent(name, "to return", func(a api.Agent) bool { return a.State == types.StateReady && a.PID != before.PID })
		equal(t, tm.ask(name, "say back"), "back")
	}
}
