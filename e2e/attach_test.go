//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

const pair = "agents: {a: {plugin: fake, role: builder}, b: {plugin: fake, role: checker}}"

func TestAttachShowsLiveStates(t *testing.T) {
	tm := startTeam(t, pair)
	equal(t, tm.tmux("list-windows", "-F", "#{window_index}:#{window_name}"), "0:a\n1:b")
	term := tm.newTerminal(false, cruxBinary, "attach")
	term.awaitScreen("0:dash")
	term.awaitScreen("1:a (builder) ready")
	tm.startTurn("b", "hold gate")
	term.awaitScreen("2:b (checker) busy")
	term.pressPrefixed("C-b", "n")
	term.press("say typed", "Enter")
	term.awaitScreen("\ntyped\n")
	tm.expectPrompts("a", "say typed")
}

func TestEachAttachHasADashboardOfItsOwn(t *testing.T) {
	tm := startTeam(t, pair)
	windows := func() string { return tm.tmux("list-windows", "-t", "=crux", "-F", "#{window_index}:#{window_name}") }
	first, second := tm.newTerminal(false, cruxBinary, "attach"), tm.newTerminal(true, cruxBinary, "attach")
	first.awaitScreen("▸ a")
	first.awaitScreen("C-b 0 dash")
	second.awaitScreen("C-b C-b 0 dash")
	second.awaitScreen("▸ a")
	equal(t, windows(), "0:a\n1:b")

	tm.crux("add", "c", "--like", "b")
	tm.crux("restart", "a")
	tm.killSupervisor()
	tm.crux("up")
	first.awaitScreen("3:c (checker) ready")
	first.press("G", "Enter")
	first.awaitGone("Approvals")
	first.press("say typed", "Enter")
	first.awaitScreen("\ntyped\n")
	tm.expectPrompts("c", "say typed")
	contains(t, second.screen(), "▸ a")

	tm.tmux("bind", "N", "new-window", "-n", "mine", "env", "cat") // one word would need a login shell
	first.pressPrefixed("C-b", "N")
	first.awaitScreen("4:mine")
	first.pressPrefixed("C-b", "0")
	first.awaitScreen("▸ c")
	first.press("q")
	first.awaitSuccess()
	equal(t, windows(), "0:a\n1:b\n2:c\n3:mine")

	var dashboards []string
	tm.eventually("one dashboard to be left", func() bool {
		dashboards = strings.Fields(tm.tmux("list-panes", "-a", "-F", "#{?#{==:#{window_name},dash},#{pane_pid},}"))
		return len(dashboards) == 1
	})
	tm.crux("down")
	tm.eventually("the dashboard to end", func() bool { return !tm.isAlive(tm.atoi(dashboards[0])) })
}

func TestAttachOneAgent(t *testing.T) {
	tm := startTeam(t, pair)
	tm.ask("a", "say in a")
	tm.ask("b", "say in b")
	alone, nested := tm.newTerminal(false, cruxBinary, "attach", "a"), tm.newTerminal(true, cruxBinary, "attach", "checker")
	alone.awaitScreen("in a")
	alone.awaitScreen("C-b d leave")
	nested.awaitScreen("in b")
	equal(t, strings.Contains(nested.screen(), "checker"), false)
	nested.press("C-b", "x", "Enter") // no inner prefix, so the agent gets both keys
	tm.eventually("the keys to arrive", func() bool { return len(tm.readLog("b")) == 2 })
	tm.expectPrompts("b", "say in b", "\x02x")

	alone.pressPrefixed("C-b", "d")
	nested.run("respawn-pane", "-k", "true")
	tm.eventually("the views to end", func() bool { return tm.tmux("list-sessions", "-F", "#{session_name}") == "crux" })
	equal(t, tm.ask("a", "say unharmed"), "unharmed")
	equal(t, tm.agent("b").Restarts, 0)
}

func TestAttachTiled(t *testing.T) {
	tm := startTeam(t, pair)
	term := tm.newTerminal(false, cruxBinary, "attach", "--tile")
	term.awaitScreen("a (builder) ready")
	term.awaitScreen("b (checker) ready")
	equal(t, tm.ask("a", "say first tile"), "first tile")
	tm.startTurn("b", "hold gate")
	term.awaitScreen("first tile")
	term.awaitScreen("hold gate")
	term.awaitScreen("b (checker) busy")
	term.pressPrefixed("C-b", "d")
	tm.eventually("the views to end", func() bool { return tm.tmux("list-sessions", "-F", "#{session_name}") == "crux" })
	equal(t, tm.ask("a", "say unharmed"), "unharmed")
}

func TestShiftEnterAndClipboardPassThrough(t *testing.T) {
	tm := startTeam(t, oneFake)
	term := tm.newTerminal(false, cruxBinary, "attach")
	term.awaitScreen("a ready")
	term.pressPrefixed("C-b", "1")
	term.awaitGone("Approvals")
	tm.ask("a", "modern")
	term.press("-l", "x\x1b[13;2u") // Shift+Enter, as a terminal reports it
	term.press("Enter")
	tm.eventually("the keys to arrive", func() bool { return len(tm.readLog("a")) == 2 })
	// tmux passes it on in one of two notations, by its version.
	if got := tm.readLog("a")[1]; got != "x<esc[13;2u>" && got != "x<esc[27;2;13~>" {
		t.Fatalf("Shift+Enter arrived as %q", got)
	}
	tm.eventually("the terminal's clipboard", func() bool { return strings.Contains(term.run("list-buffers"), "copied") })
}
