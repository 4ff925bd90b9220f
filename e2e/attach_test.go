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
	term.awaitScreen("0:a (builder) ready")
	tm.running("b", "hold gate")
	term.awaitScreen("1:b (checker) busy")
	term.press("say typed", "Enter")
	term.awaitScreen("\ntyped\n")
	tm.took("a", "say typed")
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
	tm.eventually("the keys to arrive", func() bool { return len(tm.log("b")) == 2 })
	tm.took("b", "say in b", "\x02x")

	alone.press("C-b", "d")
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
	tm.running("b", "hold gate")
	term.awaitScreen("first tile")
	term.awaitScreen("hold gate")
	term.awaitScreen("b (checker) busy")
	term.press("C-b", "d")
	tm.eventually("the views to end", func() bool { return tm.tmux("list-sessions", "-F", "#{session_name}") == "crux" })
	equal(t, tm.ask("a", "say unharmed"), "unharmed")
}

func TestShiftEnterAndClipboardPassThrough(t *testing.T) {
	tm := startTeam(t, oneFake)
	term := tm.newTerminal(false, cruxBinary, "attach")
	term.awaitScreen("a ready")
	tm.ask("a", "modern")
	term.press("-l", "x\x1b[13;2u") // Shift+Enter, as a terminal reports it
	term.press("Enter")
	tm.eventually("the keys to arrive", func() bool { return len(tm.log("a")) == 2 })
	// tmux passes it on in one of two notations, by its version.
	if got := tm.log("a")[1]; got != "x<esc[13;2u>" && got != "x<esc[27;2;13~>" {
		t.Fatalf("Shift+Enter arrived as %q", got)
	}
	tm.eventually("the terminal's clipboard", func() bool { return strings.Contains(term.run("list-buffers"), "copied") })
}
