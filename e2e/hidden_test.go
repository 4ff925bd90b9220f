//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"crux/pkg/types"
)

const (
	hidingCommand  = "rm a\u202eb\u200bc\U000e0041"
	spelledCommand = "rm a<U+202E>b<U+200B>c<U+E0041>"
)

func TestEveryViewOfATeamSpellsOutWhatARequestHides(t *testing.T) {
	tm := startACP(t, `
agents: {a: {$ACP}}
notify: {command: [sh, -c, 'printf %s "$CRUX_NOTICE" >../logs/notice'], on: [blocked]}`)
	e := tm.openEditor("a")
	turn := e.begin(e.session(), "ask execute "+hidingCommand+`\nls`)
	want := spelledCommand + " ⏎ ls"
	contains(t, e.question(), want)
	contains(t, tm.awaitApproval("a").Summary, want) // as the web page gets it
	contains(t, tm.crux("approvals"), want)
	contains(t, tm.agent("a").Detail, want)
	tm.eventually("the notice", func() bool { return strings.Contains(tm.read("notice"), want) })
	term := tm.newDash(false)
	term.awaitScreen("Allow this once? " + spelledCommand) // in the agent's pane
	term.step(want, "3")
	e.answers <- "reject"
	<-turn
	tm.eventually("the answer's event", func() bool { return strings.Contains(tm.crux("events"), "denied") })
	for _, event := range tm.events() {
		if event.Kind == "approval" || event.Kind == "tool" {
			contains(t, event.Detail, spelledCommand)
		}
	}
}

func TestAnEditorIsShownWhatAConnectorsRequestHides(t *testing.T) {
	t.Parallel()
	e := newTeam(t, oneFake).openEditor("lua:acp", "--", acpBinary())
	turn := e.begin(e.session(), "ask execute "+hidingCommand+"\x1b[8m\rls")
	want := spelledCommand + "<U+001B>[8m<U+000D>ls"
	same(t, e.question(), want)
	e.answers <- "reject"
	<-turn
	same(t, e.takeCalls(), "<"+want+" failed>")
}

func TestADiffSpellsOutOnATerminalWhatItHides(t *testing.T) {
	tm := startTasks(t, oneWorker+"\nmerge: manual")
	tm.addTask("trojan", "put code.txt 'if admin \u202e{'")
	tm.awaitTask("trojan", types.TaskPassed)
	tm.newTerminal(false, "sh", "-c", cruxBinary+" task diff trojan; cat").awaitScreen("+if admin <U+202E>{")
	contains(t, tm.crux("task", "diff", "trojan"), "+if admin \u202e{") // as `git apply` needs it
}
