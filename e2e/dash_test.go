//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// newDash opens the dashboard in a terminal of 80x24.
func (tm *team) newDash(nested bool) terminal {
	tm.Helper()
	term := tm.newTerminal(nested, cruxBinary, "dash")
	term.awaitScreen("▸ ")
	term.resize(80, 24)
	term.eventually("the dashboard to fit", func() bool {
		rows := strings.Split(term.screen(), "\n")
		return len(rows) == 24 && strings.HasSuffix(rows[23], "q quit") && strings.HasSuffix(rows[1], "╮")
	})
	return term
}

func (term terminal) resize(width, height int) {
	term.run("resize-window", "-x", fmt.Sprint(width), "-y", fmt.Sprint(height))
}

func (term terminal) awaitGone(part string) {
	term.Helper()
	term.eventually("the terminal to lose "+part, func() bool { return !strings.Contains(term.screen(), part) })
}

// awaitSuccess waits for the terminal's program to end with status 0. tmux 3.3 can
// miss a child's exit, and looks again at another's.
func (term terminal) awaitSuccess() {
	term.Helper()
	term.eventually("the program to end well", func() bool {
		return term.run("run-shell", "true", ";", "display", "-p", "#{pane_dead_status}") == "0"
	})
}

// step presses keys, and waits for what they bring on screen.
func (term terminal) step(shows string, keys ...string) {
	term.Helper()
	term.press(keys...)
	term.awaitScreen(shows)
}

func TestDashSendsAndSteers(t *testing.T) {
	tm := startTeam(t, pair)
	tm.mustFail(1, "needs a terminal", "dash")
	tm.mustFail(2, "crux status --json", "dash", "--json")
	term := tm.newDash(false)
	term.step("To b", "j", "s", "say one", "C-j")
	term.run("set-buffer", "say twö\nsay q", ";", "paste-buffer", "-p")
	term.awaitScreen("3 lines")
	term.step("\none\n", "Enter")
	tm.crux("wait", "m1")
	equal(t, tm.message("m1").Text, "say one\nsay twö\nsay q")

	term.step("ready, paused", "p")
	id := tm.crux("send", "b", "hold gate")
	term.step("b ● busy", "u")
	tm.awaitStatus(id, types.StatusDelivered)
	tm.eventually("the turn to take an interrupt", func() bool { // not at once after another
		term.press("i")
		return tm.agent("b").Interrupted == id
	})
	term.awaitScreen("1 needs you")
	term.step("That cancels "+id, "u")
	term.step("Cancelled "+id, "y")
	tm.awaitStatus(id, types.StatusCancelled)

	pid := tm.agent("b").PID
	term.step("Restart b?", "R")
	term.step("restart it, after asking", "n", "?")
	equal(t, tm.agent("b").PID, pid)
	term.step("b is starting again", "x", "R", "y")
	tm.awaitAgent("b", "to be new", func(b api.Agent) bool { return b.PID != pid })
	tm.expectPrompts("a")
	term.press("q")
	term.awaitSuccess()
}

func TestDashAnswersTheRequestOnScreen(t *testing.T) {
	tm := startTeam(t, pair)
	term := tm.newDash(false)
	denied := tm.crux("send", "b", "ask")
	term.awaitScreen("! Proceed?")
	term.eventually("b to be above a", func() bool {
		above, _, found := strings.Cut(term.screen(), "│ ▸ a ")
		return found && strings.Contains(above, "│   b ")
	})
	term.step("no request here", "a")
	term.step("Asks: Proceed? [y/n]", "n")
	term.step("Denied for b", "d")
	tm.crux("wait", denied)
	contains(t, tm.message(denied).Reply, `answer "n"`)

	term.step("No agent is asking", "3")
	approved := tm.crux("send", "a", "ask")
	term.awaitScreen("a asks")
	term.awaitScreen("\n> ask\n")
	tm.eventually("the request to take an answer", func() bool { // not at once after another
		term.press("a")
		return tm.message(approved).Status == types.StatusDone
	})
	contains(t, tm.message(approved).Reply, `answer "y"`)
}

func TestDashThreads(t *testing.T) {
	tm := startTeam(t, pair+"\nroutes: [{from: a, to: b, template: 'say checked {{.Reply}}'}]")
	tm.ask("a", "say parser")
	tm.mustFail(1, "broken", "send", "b", "once Error: broken", "--wait")
	term := tm.newDash(false)
	term.step("! broken", "2")
	term.step("Retry m3 to b", "r")
	term.step("┃ through", "y")

	term.step("Threads with parser", "/", "parser", "Enter")
	term.awaitScreen("┃ checked parser")
	term.awaitScreen("user → a")
	term.awaitGone("broken")

	id := tm.startTurn("b", "hold gate")
	term.step("Threads with hold", "/", "C-u", "hold", "Enter")
	term.awaitScreen("● delivered")
	term.step(id+" selected", "Enter")
	term.step("- cancelled", "c")
}

func TestDashJumpsAndComesBack(t *testing.T) {
	tm := startTeam(t, pair)
	for prefix, nested := range map[string]bool{"C-b": false, "C-q": true} {
		term := tm.newDash(nested)
		term.step(prefix+" d back to the dashboard", "j", "Enter")
		term.step("\nby "+prefix+"\n", "say by "+prefix, "Enter")
		term.pressPrefixed(prefix, "d")
		term.awaitScreen("▸ b")
		term.step("▸ a", "k")
	}
	equal(t, len(tm.readLog("b")), 2)
	equal(t, tm.tmux("list-sessions", "-F", "#{session_name}"), "crux")
}

func TestDashOutlastsResizesAndTheSupervisor(t *testing.T) {
	tm := startTeam(t, oneFake)
	term := tm.newDash(false)
	term.step("say half", "s", "say half")
	for _, size := range [][2]int{{2, 2}, {200, 60}, {20, 5}, {80, 24}} {
		term.resize(size[0], size[1])
	}
	tm.killSupervisor()
	term.awaitScreen("offline")
	term.step("Not sent", "Enter")
	tm.crux("up")
	term.awaitGone("offline")
	term.step("\nhalf and whole\n", " and whole", "Enter")
	tm.expectPrompts("a", "say half and whole")
}

func TestDashShowsColoursButNoControls(t *testing.T) {
	tm := startTeam(t, oneFake)
	tm.ask("a", `run printf '\033[35mpurple\033[m \033]2;%s\a\033]52;c;Y29waWVk\a\342\200\256%s\n' title over`)
	tm.crux("pause", "a")
	tm.crux("send", "a", "before \x1b]2;title\a\u202eafter", "--raw")
	coloured := tm.newDash(false)
	tm.env["NO_COLOR"] = "yes"
	bare := tm.newDash(false)
	for _, term := range []terminal{coloured, bare} {
		term.awaitScreen("purple")
		term.awaitScreen("○ ready")
		equal(t, strings.Contains(term.run("capture-pane", "-p", "-e"), "\x1b[35mpurple"), term == coloured)
		equal(t, strings.Contains(term.screen(), "\u202e"), false)
		term.step("\ufffdafter", "2")
		equal(t, term.run("display", "-p", "#{m:*title*,#{pane_title}}"), "0")
		equal(t, term.run("list-buffers"), "")
	}
}

func TestStoppedDashHoldsUpNoDelivery(t *testing.T) {
	tm := startTeam(t, pair)
	tm.startTurn("a", "flood")
	// tmux continues a pane's own process if that stops, so a shell stands between.
	term := tm.newTerminal(false, "sh", "-c", `"$0" dash; exit`, cruxBinary)
	term.awaitScreen("flood flood")
	shell := term.run("display", "-p", "#{pane_pid}")
	pid := tm.atoi(tm.mustSucceed(tm.start("", "pgrep", "-P", shell)(), "pgrep"))
	must(t, syscall.Kill(pid, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(pid, syscall.SIGCONT) }() // also if the test fails
	for _, text := range numbered("%d", 5) {
		equal(t, tm.ask("b", "say "+text), text)
	}
	tm.crux("restart", "a")
	tm.awaitState("a", types.StateReady)
	equal(t, tm.ask("a", "say meanwhile"), "meanwhile")
	contains(t, tm.start("", "ps", "-o", "stat=", "-p", fmt.Sprint(pid))().out, "T")
	must(t, syscall.Kill(pid, syscall.SIGCONT))
	term.awaitScreen("\nmeanwhile\n")
}
