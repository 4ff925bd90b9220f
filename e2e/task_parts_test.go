//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"crux/internal/task/plan"
	"crux/pkg/types"
)

func TestARunWaitsForThePartsOfASplitTask(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, oneWorker+"\ntasks: {retries: 0}")
	addPart := func(id, after string, turns ...string) string {
		return fmt.Sprintf("%q task add --id %s --after %s %q; ", cruxBinary, id, after, tm.job(id, turns...))
	}
	inner := addPart("inner", "big", "put inner.txt inner; touch it.bad", "rm it.bad")
	big := tm.job("big", addPart("outer", "big", inner+"put outer.txt outer"))
	next := tm.job("next", "cat outer.txt inner.txt > next.txt")
	file := filepath.Join(tm.home, "plan.yaml")
	tm.write(file, fmt.Sprintf("tasks: [{id: big, text: %q}, {id: next, text: %q, after: big}]", big, next))

	first := tm.try("run", file, "--json")
	equal(t, first.status, 1)
	result := unmarshal[plan.Result](tm.team, first.out)
	equal(t, result.Tasks[0].Stranded && result.Tasks[1].Stranded, true)
	equal(t, result.Added[1].Status, types.TaskFailed)

	contains(t, tm.crux("run", file), "its parts are merged: outer")
	equal(t, tm.readFile(tm.path("next.txt")), "outer\ninner\n")
	equal(t, tm.task("big").Commit, "")

	tm.git("revert", "--no-edit", tm.task("inner").Commit)
	tm.job("inner", "put inner.txt again")
	tm.crux("run", file)
	equal(t, tm.readFile(tm.path("inner.txt")), "again\n")
	equal(t, len(tm.prompts("big"))+len(tm.prompts("outer"))+len(tm.prompts("next")), 3)
}

func TestTasksAreEditedAndClosed(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, "agents: {lead: {plugin: fake}, dev: {plugin: worker, worktree: true}}\ngates: [check]")
	tm.daemon = cruxBinary
	tm.crux("up")
	lead := tm.toolsOf("lead")
	tm.addTask("slow", "put begun.txt begun; hold never")
	tm.awaitHeld("never")
	lead.call("add_tasks", arguments{"tasks": []arguments{{"id": "spare", "to": "dev", "text": "Not needed.", "after": []string{"slow"}}}})
	tm.addTasks(types.PlannedTask{ID: "last", To: "dev", Text: "Not written yet."})
	tm.mustFail(2, "cycle", "task", "edit", "slow", "--after", "spare")
	tm.mustFail(2, "no editor", "task", "edit", "last")
	tm.mustFail(1, "no task has the id", "task", "done", "nothing")

	tm.env["EDITOR"] = `printf 'after: slow, spare\n---\n` + tm.job("last", "put last.txt last") + `\n' >`
	edited := decode[types.Task](tm.team, "task", "edit", "last")
	equal(t, fmt.Sprint(edited.After, edited.Text), "[slow spare]Do job:last")
	contains(t, lead.call("edit_task", arguments{"id": "spare", "text": "Still not needed."}), "Still not needed.")
	contains(t, lead.call("close_task", arguments{"id": "last"}), "error: only the user")
	contains(t, lead.call("close_task", arguments{"id": "spare"}), "closed by lead")
	equal(t, tm.crux("task", "done", "spare"), "spare is done: closed by lead, with no change.")

	contains(t, tm.crux("task", "edit", "slow", tm.job("quick", "put quick.txt quick"), "--wait"), "is merged into main")
	tm.awaitTask("last", types.TaskMerged)
	equal(t, tm.git("ls-files", "*.txt"), "begun.txt\nlast.txt\nquick.txt\nshared.txt")
}
