//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/project"
	"crux/internal/store"
	"crux/pkg/types"
)

// move renames the project's folder, and goes on in the new one.
func (tm *team) move(name string) {
	tm.Helper()
	moved := filepath.Join(filepath.Dir(tm.root), name)
	must(tm, os.Rename(tm.root, moved))
	tm.root = moved
}

// leaveAsTheReleaseDid crashes the supervisor of a team without git, and makes the project a
// repository. So its agents run on with paths into .crux/state, which has no id.
func (tm *team) leaveAsTheReleaseDid() {
	tm.Helper()
	tm.killSupervisor()
	must(tm, os.Remove(filepath.Join(tm.root, ".crux", "state", "project.json")))
	tm.run("git", "init")
}

const lineAndConnector = "agents: {a: {plugin: fake}, b: {plugin: scripted}}"

func TestGitCleanUnderARunningTeam(t *testing.T) {
	t.Parallel()
	tm := inRepository(newMembers(t, lineAndConnector))
	tm.crux("up")
	line, connector := tm.startTurn("a", "hold clean"), tm.startTurn("b", "hold clean")
	equal(t, tm.git("clean", "-ffdx"), "")
	equal(t, tm.git("stash", "--all"), "No local changes to save")
	tm.openGate("clean")
	equal(t, tm.crux("wait", line), "released clean")
	equal(t, tm.crux("wait", connector), "did hold clean")
	equal(t, tm.ask("b", "more"), "did more")
	tm.crux("down")
	tm.git("gc", "--prune=now")
	tm.git("fsck", "--strict")
	tm.crux("up")
	equal(t, len(tm.messages()), 3)
}

func TestStateMovesAtTheFirstStartWithNothingRunning(t *testing.T) {
	tm := startMembers(t, lineAndConnector)
	conversation, _, _ := strings.Cut(tm.ask("b", "session"), " ")
	line, connector := tm.startTurn("a", "hold upgrade"), tm.startTurn("b", "hold upgrade")
	before := tm.processes()
	tm.leaveAsTheReleaseDid()
	tm.crux("up")
	tm.openGate("upgrade")
	equal(t, tm.crux("wait", line), "released upgrade")
	equal(t, tm.crux("wait", connector), "did hold upgrade")
	equal(t, fmt.Sprint(tm.processes()), fmt.Sprint(before))
	equal(t, tm.has(".git/crux-state"), false)

	tm.expectDownKills(before...)
	tm.crux("up")
	equal(t, tm.has(".crux/state"), false)
	equal(t, tm.has(".git/crux-state"), true)
	equal(t, tm.message(connector).Reply, "did hold upgrade")
	contains(t, tm.ask("b", "session"), conversation)
	tm.expectPrompts("a", "hold upgrade")
}

func TestProjectMovedAfterACrash(t *testing.T) {
	t.Parallel()
	tm := inRepository(newMembers(t, "agents: {a: {plugin: fake}, b: {plugin: scripted}, dev: {plugin: worker, worktree: true}}\ngates: [check]"))
	tm.crux("up")
	conversation, _, _ := strings.Cut(tm.ask("b", "session"), " ")
	line, connector := tm.startTurn("a", "hold move"), tm.startTurn("b", "hold move")
	tm.addTask("one", "put one first; hold work; put two second; git add one; git commit -qm One")
	tm.awaitHeld("work")
	before := tm.processes()
	tm.killSupervisor()
	old := tm.root
	tm.move("store")
	tm.openGate("move")
	tm.crux("up")
	equal(t, tm.crux("wait", line), "released move")
	equal(t, tm.crux("wait", connector), "did hold move")
	tm.openGate("work")
	tm.awaitTask("one", types.TaskMerged)
	equal(t, tm.shell("cat one two"), "first\nsecond")
	equal(t, len(tm.prompts("one")), 1)
	contains(t, tm.ask("b", "session"), conversation)
	tm.expectPrompts("b", "session", "hold move", "session")

	// The agent that still runs has the old path, and is known by its token all the same.
	equal(t, tm.agent("a").PID, before[1])
	contains(t, tm.ask("a", fmt.Sprintf("run %q send b called --wait", cruxBinary)), "did called")
	messages := tm.messages()
	equal(t, messages[len(messages)-1].From, "a")

	// A new project in the old place is another team.
	other := *tm.team
	other.root = old
	other.configure(oneFake)
	other.crux("up")
	equal(t, len(other.messages()), 0)
	other.crux("down")
	equal(t, tm.ask("a", "say still here"), "still here")
	tm.expectDownKills(append(before, tm.processes()...)...)
}

func TestProjectMovedOrItsStateDeletedUnderItsSupervisor(t *testing.T) {
	tm := startMembers(t, lineAndConnector)
	id := tm.startTurn("b", "hold move")
	before := append(tm.processes(), tm.status().Supervisor.PID)
	tm.move("store")
	tm.mustFail(1, "crux up", "send", "a", "say lost")
	tm.crux("up")
	tm.openGate("move")
	equal(t, tm.crux("wait", id), "did hold move")
	tm.expectDownKills(before...)

	// Without git, nothing keeps a clean-up from the state.
	tm.crux("up")
	before = append(tm.processes(), tm.status().Supervisor.PID)
	must(t, os.RemoveAll(project.Project(tm.root).State()))
	tm.mustFail(1, "crux up", "send", "a", "say lost")
	tm.crux("up")
	equal(t, tm.ask("a", "say anew"), "anew")
	equal(t, tm.ask("b", "anew"), "did anew")
	tm.expectPrompts("a", "say anew")
	tm.expectDownKills(append(before, tm.processes()...)...)
}

func TestACopyOfARunningProjectIsAnotherTeam(t *testing.T) {
	t.Parallel()
	tm := inRepository(newTeam(t, oneFake))
	tm.crux("up")
	equal(t, tm.ask("a", "say first"), "first")
	clone := *tm.team
	clone.root = tm.root + "-copy"
	tm.run("cp", "-a", tm.root, clone.root)
	clone.mustFail(1, "crux up", "send", "a", "say astray")
	clone.crux("up")
	equal(t, clone.ask("a", "say copy"), "copy")
	clone.crux("down")
	equal(t, tm.ask("a", "say second"), "second")
	equal(t, len(tm.messages()), 2)
	equal(t, tm.agent("a").Restarts, 0)
}

func TestOpenWorkRunsUnaskedOnlyInItsOwnFolder(t *testing.T) {
	t.Parallel()
	const config = "agents: {b: {plugin: scripted}}"
	tm := inRepository(newMembers(t, config))
	tm.crux("up")
	conversation, _, _ := strings.Cut(tm.ask("b", "session"), " ")
	tm.startTurn("b", "hold never")
	queued := tm.crux("send", "b", "session")
	tm.crux("down")

	clone := *tm.team
	clone.root = tm.root + "-copy"
	tm.run("cp", "-a", tm.root, clone.root)
	contains(t, clone.crux("up"), "meant for another folder, at "+tm.root)
	clone.mustFail(4, "paused", "wait", queued, "--no-input")
	clone.crux("resume", "b")
	equal(t, strings.Contains(clone.crux("wait", queued), conversation), false)
	clone.crux("down")
	equal(t, strings.Contains(clone.crux("up"), "paused"), false)
	clone.crux("down")

	tm.crux("up")
	contains(t, tm.crux("wait", queued), conversation)
}

func TestAProjectThatAPullHasMovedFindsItsHistory(t *testing.T) {
	t.Parallel()
	tm := inRepository(newTeam(t, oneFake))
	tm.crux("up")
	tm.ask("a", "say first")
	tm.crux("down")
	moved := *tm.team
	moved.root = tm.path("api")
	tm.shell("mkdir api; git mv .crux api")
	_, command, _ := strings.Cut(moved.crux("up"), "run `crux down && ")
	command, _, _ = strings.Cut(command, "`")
	moved.crux("down")
	tm.shell(command)
	moved.crux("up")
	equal(t, len(moved.messages()), 1)
	moved.crux("down")
	tm.shell("git mv api/.crux .")
}

func TestADeletedProjectLeavesNoAgent(t *testing.T) {
	tm := startTeam(t, oneFake)
	before := append(tm.processes(), tm.status().Supervisor.PID)
	tm.eventually("the folder to go", func() bool { return os.RemoveAll(tm.root) == nil }) // a journal may be written meanwhile
	must(t, os.Mkdir(tm.root, 0o700))                                                      // in which the test's own commands run
	for _, pid := range before {
		tm.eventually(fmt.Sprint("the end of process ", pid), func() bool { return !tm.isAlive(pid) })
	}
	tm.configure(oneFake)
}

func TestReset(t *testing.T) {
	t.Parallel()
	tm := inRepository(newMembers(t, "agents: {b: {plugin: scripted}, dev: {plugin: worker, worktree: true}}\ngates: [check]\nmerge: manual"))
	contains(t, tm.crux("reset"), "no history")
	tm.crux("up")
	conversation, _, _ := strings.Cut(tm.ask("b", "session"), " ")
	tm.addTask("one", "put one work")
	branch := tm.awaitTask("one", types.TaskPassed).Branch
	tm.crux("pause", "b")
	tm.crux("send", "b", "queued")
	signIn := filepath.Join(project.Project(tm.root).ConnectorHome("b"), "cookies")
	tm.write(signIn, "kept")
	tm.mustFail(1, "crux down", "reset")
	tm.killSupervisor()
	tm.mustFail(1, "crux down", "reset")
	tm.crux("down")

	listed := tm.crux("reset", "--dry-run")
	contains(t, listed, "3 messages, 1 still open")
	contains(t, listed, "1 task, 1 still open")
	term := tm.newTerminal(false, "sh", "-c", `"$0" reset; sleep 60`, cruxBinary)
	term.awaitScreen("[y/N]")
	term.press("Enter")
	term.awaitScreen("nothing was dropped")
	equal(t, decode[store.Counts](tm.team, "reset").Messages, 3)

	tm.crux("up")
	equal(t, len(tm.messages()), 0)
	equal(t, strings.Contains(tm.ask("b", "session"), conversation), false)
	equal(t, tm.message("m1").Status, types.StatusDone)
	tm.expectPrompts("b", "session", "session")
	equal(t, tm.git("show", branch+":one"), "work")
	equal(t, tm.readFile(signIn), "kept")
	tm.addTask("one", "put two more")
	tm.awaitTask("one", types.TaskPassed)

	tm.crux("down")
	tm.write(project.Project(tm.root).State(store.File), "no database, but more than a page's header")
	tm.mustFail(1, "crux reset", "up")
	contains(t, tm.crux("reset"), "cannot be read")
	tm.crux("up")
}
