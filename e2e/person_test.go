//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

const routed = "agents: {a: {plugin: fake}, b: {plugin: fake}}\nroutes: [{from: a, to: b}]"

func TestDraftHoldsMessages(t *testing.T) {
	t.Parallel()
	for _, draft := range []string{"half typed", strings.Repeat("a draft that wraps ", 30)} {
		t.Run(fmt.Sprint(len(draft)), func(t *testing.T) {
			tm := startTeam(t, oneFake)
			tm.sendKeys("a", draft)
			tm.awaitAgent("a", "to have a draft", func(a api.Agent) bool { return a.Draft })
			id := tm.crux("send", "a", "say mine")
			equal(t, tm.awaitDetail("a", "draft").State, types.StateReady)
			tm.mustFail(4, "draft", "wait", id, "--no-input")
			tm.sendKeys("a", "Enter")
			equal(t, tm.crux("wait", id), "mine")
			tm.expectPrompts("a", draft, "say mine")
		})
	}
}

func TestClearedDraftLetsMessagesGo(t *testing.T) {
	tm := startTeam(t, oneFake)
	tm.sendKeys("a", "never mind")
	tm.awaitAgent("a", "to have a draft", func(a api.Agent) bool { return a.Draft })
	contains(t, tm.crux("status"), "a draft is in the input") // the reason is shown before any message waits
	id := tm.crux("send", "a", "say mine")
	tm.awaitDetail("a", "draft")
	tm.sendKeys("a", "C-u")
	equal(t, tm.crux("wait", id), "mine")
	tm.expectPrompts("a", "say mine")
	equal(t, len(tm.messages()), 1)
}

func TestCopyModeHoldsMessages(t *testing.T) {
	tm := startTeam(t, oneFake)
	pane := tm.agent("a").Pane
	tm.tmux("copy-mode", "-t", pane)
	id := tm.crux("send", "a", "say mine")
	tm.awaitDetail("a", "copy mode")
	equal(t, tm.tmux("display", "-p", "-t", pane, "#{pane_in_mode}"), "1")
	tm.expectPrompts("a")
	tm.sendKeys("a", "q")
	equal(t, tm.crux("wait", id), "mine")
}

func TestDialogHoldsMessages(t *testing.T) {
	tm := startTeam(t, oneFake)
	asking := tm.crux("send", "a", "ask")
	contains(t, tm.awaitState("a", types.StateBlocked).Detail, "Proceed?")
	next := tm.crux("send", "a", "say next")
	tm.awaitDetail("a", "dialog")
	tm.sendKeys("a", "n", "Enter")
	contains(t, tm.crux("wait", asking), `answer "n"`)
	equal(t, tm.crux("wait", next), "next")
}

func TestPersonEditsAPastedMessage(t *testing.T) {
	tm := startTeam(t, "agents: {a: {plugin: fake, args: [-deaf, ears]}}")
	tm.crux("send", "a", "say mine")
	tm.eventually("an ignored Enter", func() bool { return len(tm.readLog("a.ignored")) > 0 })
	tm.sendKeys("a", " and theirs")
	tm.awaitDetail("a", "a person is editing")
	tm.openGate("ears")
	tm.sendKeys("a", "C-u")
	tm.mustFail(1, "unconfirmed", "wait", "m1")
	tm.expectPrompts("a")
}

func TestPersonsTurnIsLoggedAndNotRouted(t *testing.T) {
	tm := startTeam(t, routed)
	tm.sendKeys("a", "hold gate", "Enter")
	tm.awaitState("a", types.StateBusy)
	tm.openGate("gate")
	tm.awaitTeam("the turn to be logged", func(api.Team) bool { return len(tm.messages()) > 0 })
	tm.crux("wait", "--idle")
	m := tm.message("m1")
	equal(t, fmt.Sprintf("%s %s %s: %s: %s", m.From, m.Agent, m.Status, m.Text, m.Reply), "user a done: hold gate: released gate")
	tm.expectPrompts("b")
}

func TestInterruptAndCorrect(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*team){
		"in the pane": func(tm *team) { tm.sendKeys("a", "C-c") },
		"attached": func(tm *team) {
			term := tm.newTerminal(false, cruxBinary, "attach", "a")
			term.awaitScreen("> hold gate")
			term.press("C-c")
		},
		"by a command": func(tm *team) { tm.crux("interrupt", "a") },
	} {
		t.Run(name, func(t *testing.T) {
			tm := startTeam(t, routed)
			open, next := tm.startTurn("a", "hold gate"), tm.crux("send", "a", "nothing")
			interrupt(tm)
			tm.awaitDetail("a", "held after an interrupt")
			tm.killSupervisor()
			tm.crux("up")
			equal(t, tm.message(open).Status, types.StatusDelivered)
			equal(t, tm.message(next).Status, types.StatusQueued)
			tm.sendKeys("a", "say corrected", "Enter")
			equal(t, tm.crux("wait", open), "corrected")
			tm.crux("wait", "--idle")
			tm.expectPrompts("a", "hold gate", "say corrected", "nothing")
			tm.expectPrompts("b", "corrected")
		})
	}
}

func TestResumeCancelsAnInterruptedMessage(t *testing.T) {
	tm := startTeam(t, routed)
	open, next := tm.startTurn("a", "hold gate"), tm.crux("send", "a", "nothing")
	tm.crux("interrupt", "a")
	tm.awaitDetail("a", "held after an interrupt")
	tm.crux("resume", "a")
	tm.crux("wait", next)
	equal(t, tm.message(open).Status, types.StatusCancelled)
	tm.expectPrompts("b")
}

func TestCancel(t *testing.T) {
	tm := startTeam(t, routed)
	running, queued := tm.startTurn("a", "hold gate"), tm.crux("send", "a", "say dropped")
	tm.crux("cancel", queued)
	tm.crux("cancel", running)
	tm.mustFail(1, "cancelled", "wait", running)
	tm.ask("a", "nothing")
	tm.expectPrompts("a", "hold gate", "nothing")
	tm.expectPrompts("b")
}

func TestSendNow(t *testing.T) {
	tm := startTeam(t, routed)
	running := tm.startTurn("a", "hold gate")
	tm.crux("send", "a", "nothing", "--priority", "critical")
	equal(t, tm.ask("a", "say instead", "--now"), "instead")
	equal(t, tm.crux("wait", running), "instead")
	tm.crux("wait", "--idle")
	tm.expectPrompts("a", "hold gate", "say instead", "nothing")
	tm.expectPrompts("b", "instead")
}
