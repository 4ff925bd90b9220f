//go:build e2e && agents

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crux/e2e/mockapi"
)

// newFirstTeam is a project with no team file, on a machine with these agents alone.
// It returns the command that runs `crux init` there.
func newFirstTeam(t *testing.T, members ...agentKind) (realTeam, []string) {
	tm := newRealTeam(t, "", members...)
	must(t, os.RemoveAll(filepath.Join(tm.root, ".crux")))
	agents, _, _ := strings.Cut(tm.env["PATH"], string(os.PathListSeparator))
	bin := t.TempDir()
	programs := []string{"tmux", "git"}
	for _, k := range members {
		programs = append(programs, filepath.Join(agents, k.plugin))
	}
	for _, name := range programs {
		program, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(program, filepath.Join(bin, filepath.Base(program))))
	}
	return tm, []string{"PATH=" + bin, "CRUX_IGNORE_GLOBAL_DIRS=1", cruxBinary, "init"}
}

func startFirstTeam(t *testing.T, shape string) realTeam {
	tm, command := newFirstTeam(t, claudeCode)
	tm.mustSucceed(tm.start("", "env", append(command, "--team", shape)...)(), command)
	tm.crux("up")
	return tm
}

func TestInitAsksAndSoloWorks(t *testing.T) {
	tm, command := newFirstTeam(t, claudeCode)
	term := tm.newTerminal(false, command...)
	term.awaitScreen("Which team?")
	term.press("9", "Enter")
	term.awaitScreen("from the list")
	term.press("1", "Enter")
	term.awaitScreen("crux down")
	tm.crux("up")
	equal(t, len(tm.status().Agents), 1)
	equal(t, tm.ask("engineer", "SAY:alone"), "alone")
}

func TestInitPairReviewsUntilNothingIsFound(t *testing.T) {
	tm := startFirstTeam(t, "pair")
	equal(t, tm.ask("reviewer", "SAY:CHANGES: the loop is off by one"), "CHANGES: the loop is off by one")
	tm.crux("wait", "--idle")
	var path []string
	for _, m := range tm.messages() {
		path = append(path, m.From+">"+m.To)
	}
	equal(t, strings.Join(path, " "), "user>reviewer reviewer>engineer engineer>reviewer")
	review := tm.request("Review the work")
	contains(t, review.Text, mockapi.DefaultReply)
	contains(t, review.System, "the word CHANGES")
}

func TestInitLeadDelegates(t *testing.T) {
	tm := startFirstTeam(t, "lead")
	reply := tm.ask("lead", `CRUX:team
CRUX:send {"to": "worker", "text": "LONG\u003a2"}
CRUX:wait {"id": "m2"}
SAY:$RESULTS`)
	contains(t, reply, "worker-2")
	contains(t, reply, "Row 2 of 2")
	contains(t, tm.request("LONG:2").System, "Others work in this folder")
	tm.crux("wait", "--idle")
	equal(t, len(tm.messages()), 2)
}

func TestInitOffersToTryTheGates(t *testing.T) {
	tm, command := newFirstTeam(t, claudeCode)
	tm.makeRepository()
	command = append(command, "--team", "lead", "--force")
	// Enter is a no. This PATH has no make.
	for answer, want := range map[string]string{"": "crux doctor --live   #", "y": "fix: make was not found"} {
		term := tm.newTerminal(false, command...)
		term.awaitScreen("[y/N]")
		term.press(answer, "Enter")
		term.awaitScreen(want)
	}
}
