//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

// worker is a connector that works on the job that its conversation last named. Each
// turn runs the job's next script, or its last again, and replies with what that prints.
// An agent whose name starts with "critic" runs the job's reviews, and passes one with none.
const worker = `
local logs = %q
local part = praxis.env_get("CRUX_AGENT") and praxis.env_get("CRUX_AGENT"):match("^critic") and "review" or "work"
return {
  name = "Worker", short_name = "worker",
  fingerprint = function() return { available = true, process_path = "/bin/sh" } end,
  create_session = function(ctx) return { session_id = ctx.session_id or praxis.uuid_v4(), dir = ctx.working_dir } end,
  session_transact = function(_, state, prompt)
    state.job = prompt:match("job:([%%w-]+)") or state.job or "none"
    local job = logs .. "/" .. state.job .. "." .. part
    local _, taken = (praxis.read_file(job .. ".log") or ""):gsub("\n", "")
    local log = io.open(job .. ".log", "a")
    log:write(praxis.json_encode(prompt) .. "\n")
    log:close()
    local scripts = praxis.json_decode(praxis.read_file(job .. ".json") or '["echo pass"]')
    local run = praxis.command_run({
      program = "sh", args = { "-c", scripts[math.min(taken + 1, #scripts)] },
      cwd = state.dir, env = { SESSION = state.session_id }, timeout_secs = 120,
    })
    local reply = run.stdout .. run.stderr
    return { response = reply ~= "" and reply or "Finished.", state = state }
  end,
  session_close = function() end,
}
`

// taskPrograms are shell scripts on the PATH of agents, gates and setup commands. Each can use $logs.
var taskPrograms = map[string]string{
	// put FILE TEXT writes a file, and records the text as work that must never be lost.
	"put": `echo "$2" > "$1"; echo "$2" >> "$logs/work"`,
	// hold GATE waits until the test opens the gate.
	"hold": `echo $$ >> "$logs/$1.held"; until [ -e "$logs/$1.gate" ]; do sleep 0.05; done`,
	// check is the project's test suite.
	"check": `
		for file in *.bad; do [ ! -e "$file" ] || { seq 5000; echo "$file is broken"; exit 1; }; done
		[ ! -e left ] || [ ! -e right ] || { echo "left and right do not go together"; exit 1; }
		! grep -s '^<<<<<<<' *.txt`,
}

// oneWorker is the smallest team that merges tasks by itself.
const oneWorker = "agents: {dev: {plugin: worker, worktree: true}}\ngates: [check]"

// taskTeam is a team in a git repository whose base is main.
type taskTeam struct{ *team }

func newTasks(t testing.TB, config string) taskTeam {
	t.Helper()
	return inRepository(newTeam(t, config))
}

// startTasks starts a team in a git repository. Its agents may use the plugin "worker", and its gates the command "check".
func startTasks(t *testing.T, config string) taskTeam {
	t.Helper()
	t.Parallel()
	tm := newTasks(t, config)
	tm.crux("up")
	return tm
}

// inRepository commits a team's project, and audits the repository when the test ends.
func inRepository(plain *team) taskTeam {
	plain.Helper()
	tm := withWorkers(plain)
	tm.write(tm.path("shared.txt"), "original\n")
	tm.write(tm.path(".gitignore"), ".env\n")
	tm.git("init", "-b", "main")
	tm.commit("Start")
	tm.Cleanup(tm.audit)
	return tm
}

func withWorkers(plain *team) taskTeam {
	tm := taskTeam{plain}
	bin := filepath.Join(tm.home, "task-bin")
	tm.env["PATH"] = bin + string(os.PathListSeparator) + tm.env["PATH"]
	tm.env["GIT_CONFIG_NOSYSTEM"] = "1"
	tm.env["GIT_CEILING_DIRECTORIES"] = filepath.Dir(tm.root)
	for name, script := range taskPrograms {
		tm.write(filepath.Join(bin, name), fmt.Sprintf("#!/bin/sh\nlogs=%q\n%s\n", tm.logs, script))
	}
	tm.write(filepath.Join(tm.home, ".gitconfig"), "[user]\nname = Pat\nemail = pat@example.com\n[core]\nfileMode = false\n")
	tm.write(tm.path(".crux/agents/worker.lua"), fmt.Sprintf(worker, tm.logs))
	return tm
}

func (tm taskTeam) path(name string) string { return filepath.Join(tm.root, name) }

// shell runs a script in the user's checkout.
func (tm taskTeam) shell(script string, args ...string) string {
	tm.Helper()
	return tm.mustSucceed(tm.start("", "sh", append([]string{"-ec", script, "sh"}, args...)...)(), script)
}

func (tm taskTeam) git(args ...string) string {
	tm.Helper()
	return tm.mustSucceed(tm.start("", "git", args...)(), args)
}

func (tm taskTeam) commit(subject string) {
	tm.Helper()
	tm.shell(`git add -A; git commit -m "$1"`, subject)
}

// audit checks two invariants at the end of every test: each commit of the base passes the gate,
// and everything written with `put` is still in a file or in a commit on a branch.
// It searches the files before the commits, since the team may be committing meanwhile.
func (tm taskTeam) audit() {
	result := tm.start("", "sh", "-ec", `
		for commit in $(git rev-list main); do
			mkdir -p "$1/$commit"; git archive $commit | tar -xC "$1/$commit"
			(cd "$1/$commit"; check) || { echo "main holds $commit, which fails the gate"; exit 1; }
		done
		touch "$1/work"
		while read -r work; do
			grep -rsqxFI -- "$work" . "$PWD-crux" || git log --branches -m -p | grep -qxF -- "+$work" || { echo "lost: $work"; exit 1; }
		done < "$1/work"`, "sh", tm.logs)()
	if result.status != 0 {
		tm.Errorf("audit: %s\n%s", tail(result.out), result.err)
	}
	if tm.Failed() {
		tm.Logf("tasks:\n%s\nmessages:\n%s\nhistory:\n%s", tm.try("task", "list").out, tail(tm.try("messages").out),
			tm.start("", "git", "log", "--all", "--graph", "--oneline", "--stat")().out)
	}
}

// job gives a worker a shell script for each turn, and returns the text that asks for it.
func (tm taskTeam) job(name string, turns ...string) string {
	tm.scripts(name+".work", turns)
	return "Do job:" + name
}

// reviews gives a critic a shell script for each review of a job.
func (tm taskTeam) reviews(name string, turns ...string) { tm.scripts(name+".review", turns) }

func (tm taskTeam) scripts(name string, turns []string) {
	data, err := json.Marshal(turns)
	must(tm, err)
	tm.write(filepath.Join(tm.logs, name+".json"), string(data))
}

// prompts returns what the authors of a job were told.
func (tm taskTeam) prompts(name string) []string { return tm.readLog(name + ".work") }

// addTask adds a task for the role dev, with a job of the same name.
func (tm taskTeam) addTask(id string, turns ...string) {
	tm.Helper()
	tm.addTasks(types.PlannedTask{ID: id, To: "dev", Text: tm.job(id, turns...)})
}

func (tm taskTeam) addTasks(tasks ...types.PlannedTask) {
	tm.Helper()
	_, err := api.AddTasks.Do(context.Background(), api.NewClient(project.Project(tm.root)), types.Plan{Tasks: tasks})
	must(tm, err)
}

// awaitTaskThat returns a task as soon as it meets a condition.
func (tm taskTeam) awaitTaskThat(id, what string, holds func(types.Task) bool) (task types.Task) {
	tm.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	defer cancel()
	client := api.NewClient(project.Project(tm.root))
	var list api.TaskList
	for {
		var err error
		list, err = api.Tasks.Do(ctx, client, api.TasksRequest{After: list.Version})
		if err != nil {
			tm.Fatalf("waiting for task %s %s: %v; it is %+v", id, what, err, task)
		}
		if at := slices.IndexFunc(list.Tasks, func(task types.Task) bool { return task.ID == id }); at >= 0 {
			task = list.Tasks[at]
			if holds(task) {
				return task
			}
		}
	}
}

// awaitTask waits for a status. It fails at once if the task ends in another, or needs input.
func (tm taskTeam) awaitTask(id string, status types.TaskStatus) types.Task {
	tm.Helper()
	task := tm.awaitTaskThat(id, "to be "+string(status), func(task types.Task) bool {
		return task.Status == status || task.Status.HasEnded() || task.Status == types.TaskNeedsInput
	})
	if task.Status != status {
		tm.Fatalf("task %s is %s (%s), want %s", id, task.Status, task.Detail, status)
	}
	return task
}

func (tm taskTeam) task(id string) types.Task {
	tm.Helper()
	return tm.awaitTaskThat(id, "to exist", func(types.Task) bool { return true })
}

// holders returns the processes that have run `hold GATE`.
func (tm taskTeam) holders(gate string) (pids []int) {
	data, _ := os.ReadFile(filepath.Join(tm.logs, gate+".held")) // none until the first
	for _, pid := range strings.Fields(string(data)) {
		pids = append(pids, tm.atoi(pid))
	}
	return pids
}

// awaitHeld waits for a process to run `hold GATE`, and returns the id of the first.
func (tm taskTeam) awaitHeld(gate string) int {
	tm.Helper()
	tm.eventually("something to hold at "+gate, func() bool { return len(tm.holders(gate)) > 0 })
	return tm.holders(gate)[0]
}
