//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"crux/pkg/types"
)

const shellPlugins = `
generic_plugins:
  bash: {binary: bash, args: [--norc], ready_pattern: '[$#] $'}
  wrapped: {binary: sh, args: [wrapper], ready_pattern: '[$#] $'}
  listener: {binary: bash, args: [--norc], ready_pattern: '[$#] $', interpreter: false}
`

// given returns the texts of all the messages that are or were for an agent.
func (tm *team) given(agent string) (texts []string) {
	for _, m := range tm.messages() {
		if m.Agent == agent {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func TestAShellGetsNoReply(t *testing.T) {
	t.Parallel()
	tm := withWorkers(newTeam(t, "agents: {sh: {plugin: bash}, told: {plugin: listener}, hidden: {plugin: wrapped}, mate: {plugin: worker}}"+shellPlugins))
	tm.write(tm.path("wrapper"), "bash --norc; echo bye")
	tm.crux("up")
	ask := fmt.Sprintf("%q send mate %q", cruxBinary, tm.job("reply", "echo 'touch ran-$CRUX_AGENT'"))
	asked := tm.ask("sh", ask)
	tm.ask("told", ask)
	tm.ask("hidden", ask)
	tm.crux("wait", "--idle")
	equal(t, tm.has("ran-told"), true)
	contains(t, tm.ask("sh", fmt.Sprintf("%q wait %s", cruxBinary, asked)), "touch ran-")

	// Nor is it among all to whom an agent speaks. What is sent to it by name, it runs.
	tm.ask("mate", tm.job("speak", fmt.Sprintf(`%[1]q send @all --type status 'touch all-$CRUX_AGENT'; %[1]q send sh --type status 'touch named'`, cruxBinary)))
	tm.crux("wait", "--idle")
	equal(t, tm.shell("ls -d ran-* all-* named"), "all-told\nnamed\nran-told")
}

func TestAShellGetsATasksTextAndNoMore(t *testing.T) {
	tm := startTasks(t, "agents: {sh: {plugin: bash, worktree: true}, critic: {plugin: worker}}\ngates: [check]\nreview: critic"+shellPlugins)
	const broken, repair, objected = "put a.bad 'touch ran'; echo secret >id_rsa", "mv a.bad a.txt", "put b.txt b # job:b"
	tm.addTasks(types.PlannedTask{ID: "a", To: "sh", Text: broken})
	contains(t, tm.awaitTask("a", types.TaskFailed).Detail, "a.bad is broken")
	tm.crux("task", "retry", "a")
	tm.awaitTask("a", types.TaskFailed)
	tm.crux("task", "retry", "a", repair)
	tm.awaitTask("a", types.TaskMerged)

	tm.reviews("b", "echo 'touch ran'; echo changes")
	tm.addTasks(types.PlannedTask{ID: "b", To: "sh", Text: objected})
	contains(t, tm.awaitTask("b", types.TaskNeedsInput).Detail, "touch ran")

	// A conflict is a person's to resolve.
	const conflicting = "echo ours >shared.txt; hold conflict"
	tm.addTasks(types.PlannedTask{ID: "c", To: "sh", Text: conflicting + " # job:c"})
	tm.awaitHeld("conflict")
	tm.shell("echo theirs >shared.txt; git commit -qam Theirs")
	tm.openGate("conflict")
	contains(t, tm.awaitTask("c", types.TaskFailed).Detail, "shared.txt")
	tm.crux("task", "retry", "c")
	contains(t, tm.awaitTask("c", types.TaskNeedsInput).Detail, "shared.txt")
	equal(t, fmt.Sprint(tm.given("sh")), fmt.Sprint([]string{broken, broken, repair, objected, conflicting + " # job:c"}))
}

func TestAShellGetsNoDiffAndNoNewsOfItsTask(t *testing.T) {
	tm := startTasks(t, "agents: {sh: {plugin: bash}, dev: {plugin: worker, worktree: true}}\nreview: sh"+shellPlugins)
	add := fmt.Sprintf("%q task add --id a --to dev %q", cruxBinary, tm.job("a", "put a.txt a"))
	tm.ask("sh", add)
	contains(t, tm.awaitTask("a", types.TaskNeedsInput).Detail, "interpreter")
	tm.crux("task", "merge", "a")
	tm.awaitTask("a", types.TaskMerged)
	tm.crux("wait", "--idle")
	equal(t, fmt.Sprint(tm.given("sh")), fmt.Sprint([]string{add}))
	equal(t, tm.agent("sh").State, types.StateReady)
}
