//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crux/pkg/types"
)

// plan writes a file for `crux run`. JSON is YAML too.
func (tm taskTeam) plan(tasks ...types.PlannedTask) string {
	data, err := json.Marshal(types.Plan{Tasks: tasks})
	must(tm, err)
	file := filepath.Join(tm.logs, "plan.yaml")
	tm.write(file, string(data))
	return file
}

func (tm taskTeam) planned(id, script string, after ...string) types.PlannedTask {
	return types.PlannedTask{ID: id, To: "dev", Text: tm.job(id, script), After: after}
}

// board gives each task's status, oldest first, as `crux task list` has it.
func (tm taskTeam) board() string {
	tm.Helper()
	var rows []string
	for _, task := range decode[[]map[string]any](tm.team, "task", "list") {
		rows = append(rows, fmt.Sprint(task["id"], " ", task["status"]))
	}
	return strings.Join(rows, ", ")
}

// landed counts the commits of the base after the first.
func (tm taskTeam) landed() int { return tm.atoi(tm.git("rev-list", "--count", "main")) - 1 }

func TestTaskPlanForThreeAgents(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, "agents: {dev: {plugin: worker, worktree: true, replicas: 3}}\ngates: [check]\ntasks: {retries: 1}")
	cycle := tm.plan(tm.planned("hen", "", "egg"), tm.planned("egg", "", "hen"))
	tm.mustFail(2, "hen", "run", cycle, "--dry-run")
	tm.mustFail(2, "hen", "run", cycle)
	tm.mustFail(2, "ghost", "run", tm.plan(tm.planned("a", "", "ghost")), "--dry-run")
	tm.crux("down")
	plan := tm.plan(
		tm.planned("a", "put a.txt first; hold a"),
		tm.planned("b", "put b.txt second; hold b"),
		tm.planned("c", "put c.txt third; touch c.bad; hold c"),
		tm.planned("sum", `put sum.txt "$(cat a.txt) and $(cat b.txt)"`, "a", "b"),
		tm.planned("last", `put last.txt "after the $(cat c.txt)"`, "c"),
	)
	tm.crux("run", plan, "--dry-run")
	tm.mustFail(1, "not running", "status")

	client := exec.Command(cruxBinary, "run", plan)
	client.Dir, client.Env = tm.root, tm.environ()
	must(t, client.Start())
	agents := map[string]bool{}
	for _, id := range []string{"a", "b", "c"} {
		tm.awaitHeld(id)
		task := tm.task(id)
		equal(t, task.Branch, "crux/"+task.Agent+"/"+id)
		agents[task.Agent] = true
	}
	equal(t, len(agents), 3)
	equal(t, tm.board(), "a working, b working, c working, sum waiting, last waiting")
	equal(t, tm.git("status", "--porcelain"), "")
	must(t, client.Process.Kill())
	equal(t, client.Wait() != nil, true)

	for _, gate := range []string{"a", "b", "c"} {
		tm.openGate(gate)
	}
	tm.awaitTask("sum", types.TaskMerged)
	tm.awaitTask("c", types.TaskFailed)
	equal(t, tm.shell("cat sum.txt"), "first and second")
	equal(t, tm.board(), "a merged, b merged, c failed, sum merged, last waiting")
	equal(t, tm.task("last").Stranded, true)
	tm.mustFail(1, "failed", "run", plan)

	tm.job("c", "rm c.bad")
	tm.crux("run", plan)
	equal(t, tm.board(), "a merged, b merged, c merged, sum merged, last merged")
	equal(t, tm.shell("cat last.txt; git status --porcelain"), "after the third")
	equal(t, len(tm.prompts("a")), 1)
	equal(t, tm.landed(), 5)
}

func TestTaskIsCancelledRetriedReportedAndCleaned(t *testing.T) {
	tm := startTasks(t, oneWorker+"\ntasks: {retries: 1}")
	equal(t, tm.crux("task", "list", "--json"), "[]")
	tm.addTask("slow", "put slow.txt half; hold never", `put rest.txt "the other $(cat slow.txt)"`)
	tm.addTask("unwanted", "put unwanted.txt unwanted")
	tm.addTask("next", "put next.txt next")
	tm.addTask("broken", "put broken.bad unmerged")
	tm.addTask("asks", "put asks.txt unfinished; echo 'Which colour?'")
	tm.awaitHeld("never")
	equal(t, tm.task("next").Status, types.TaskWaiting)
	tm.crux("task", "cancel", "unwanted")
	tm.crux("task", "cancel", "slow")
	tm.awaitTask("asks", types.TaskNeedsInput)
	tm.awaitTask("broken", types.TaskFailed)
	tm.awaitTask("next", types.TaskMerged)
	equal(t, tm.shell("echo *.txt"), "next.txt shared.txt")
	equal(t, len(tm.prompts("unwanted")), 0)
	tm.mustFail(1, "merged", "task", "cancel", "next")
	tm.mustFail(1, "merged", "task", "retry", "next")
	tm.mustFail(1, "ghost", "task", "show", "ghost")
	contains(t, tm.crux("task", "diff", "next"), "+next")
	contains(t, tm.crux("task", "show", "broken"), "broken.bad is broken")
	report := tm.crux("report")
	for _, part := range []string{"job:next", "job:broken", "Which colour?"} {
		contains(t, report, part)
	}

	tm.crux("task", "retry", "slow")
	tm.awaitTask("slow", types.TaskMerged)
	equal(t, tm.shell("cat rest.txt"), "the other half")

	branches := func() string { return tm.shell("echo $(git branch --list 'crux/*' --format '%(refname:short)')") }
	tm.crux("down")
	tm.write(tm.path("../shop-crux/dev/notes.txt"), "uncommitted\n")
	tm.crux("clean")
	equal(t, tm.shell("cat ../shop-crux/dev/notes.txt"), "uncommitted")
	equal(t, strings.TrimSuffix(branches(), " crux/dev/slow"), "crux/dev/asks crux/dev/broken")
	tm.audit()

	tm.write(filepath.Join(tm.logs, "work"), "")
	listed := tm.try("clean", "--force")
	for _, part := range []string{"crux/dev/broken", "notes.txt"} {
		contains(t, listed.out+listed.err, part)
	}
	equal(t, branches(), "")

	tm.crux("up")
	tm.addTask("anew", "put anew.txt anew")
	tm.awaitTask("anew", types.TaskMerged)
}

func TestTaskNeedsARepositoryWithACommit(t *testing.T) {
	t.Parallel()
	tm := withWorkers(newTeam(t, oneWorker))
	refusal := func(part string) {
		t.Helper()
		result := tm.try("up")
		equal(t, result.status != 0, true)
		contains(t, result.out+result.err, part)
		tm.crux("down")
	}
	refusal("git init")
	tm.git("init", "-b", "main")
	refusal("commit")
	equal(t, tm.git("for-each-ref"), "")

	// The team file need not be committed for a worktree to find its team.
	tm.git("commit", "--allow-empty", "-m", "Start")
	tm.crux("up")
	tm.crux("task", "add", tm.job("first", cruxBinary+" task list > list.txt"), "--to", "dev", "--wait")
	contains(t, tm.shell("cat list.txt"), "working")
}
