//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crux/e2e/fakeagent/coder"
	"crux/internal/api"
	"crux/internal/project"
	"crux/pkg/types"
)

// nightTeam is the part of the team file that all nights share. It takes fakeagent's path and the night's folder.
const nightTeam = `
gates: [{name: tests, run: '"%[1]s" -gate -dir "%[2]s"'}]
generic_plugins:
  coder:
    binary: %[1]q
    args: [-night, -dir, %[2]q]
    ready_pattern: '^> $'
    error_pattern: '^Error: (.+)'
    rate_limit_pattern: '^Error: rate limit'
`

// night is a plan that scripted agents work through with nobody there. See package coder.
type night struct {
	taskTeam
	dir    coder.Dir
	script coder.Script
	// planned holds the tasks of the plan. The script also has those that agents add.
	planned []types.PlannedTask
	client  *api.Client

	// exited gets the exit status of the latest `crux run`.
	exited chan int
	// asked holds each thing that was seen to wait for a person, by the id of its task.
	asked map[string]string
	// redBases counts the times that the test has broken the base.
	redBases int
}

func newNight(t *testing.T) *night {
	tm := withWorkers(newTeam(t, ""))
	n := &night{taskTeam: tm, dir: coder.Dir(tm.logs), client: api.NewClient(project.Project(tm.root)), asked: map[string]string{}}
	n.script = coder.Script{Crux: cruxBinary, Tasks: map[string]coder.Task{}}
	n.env["FAKEACP_LOG"] = filepath.Join(n.logs, "acp.log") // without it, fakeacp cannot resume a session
	t.Cleanup(n.logFailure)
	return n
}

// paneCoder returns the team file's entry for a coder in a pane, which shows a spinner while it hangs.
func (n *night) paneCoder(account string, stallTimeout time.Duration) string {
	return "{plugin: coder, " + coderKeys(account, stallTimeout) + "}"
}

// acpCoder returns the entry for a coder that has crux's tools, and can resume its conversation.
func (n *night) acpCoder(account string, stallTimeout time.Duration) string {
	return fmt.Sprintf("{plugin: acp, command: [%q, -night, %q], %s}", acpBinary(), n.logs, coderKeys(account, stallTimeout))
}

func coderKeys(account string, stallTimeout time.Duration) string {
	return fmt.Sprintf("role: dev, worktree: true, stall_timeout: %s, account: %s, env: {%s: %[2]s}",
		stallTimeout, account, coder.AccountVariable)
}

// add adds a task to the plan. It needs the modules of the tasks that it comes after, or those of their parts.
func (n *night) add(id string, task coder.Task, after ...string) {
	for _, earlier := range after {
		task.Needs = append(task.Needs, n.modulesOf(earlier)...)
	}
	n.script.Tasks[id] = task
	for _, part := range task.Parts {
		n.script.Tasks[part] = coder.Task{Needs: task.Needs}
	}
	n.planned = append(n.planned, types.PlannedTask{ID: id, Text: coder.Text(id), After: after})
}

func (n *night) modulesOf(id string) []string {
	if parts := n.script.Tasks[id].Parts; parts != nil {
		return parts
	}
	return []string{id}
}

// begin commits a project with the given team file, and runs the plan.
func (n *night) begin(config string) {
	n.configure(config + fmt.Sprintf(nightTeam, fakeBinary, n.logs))
	must(n, n.dir.WriteScript(n.script))
	n.git("init", "-b", "main")
	n.commit("Start")
	n.startRun()
}

// startRun starts `crux run` with no terminal, so that it gives up if all that is left needs a person.
func (n *night) startRun() {
	output, err := os.OpenFile(filepath.Join(n.logs, "run.out"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(n, err)
	defer output.Close()
	run := exec.CommandContext(n.Context(), cruxBinary, "run", n.plan(n.planned...))
	run.Dir = n.root
	run.Env = n.environ()
	run.Stdout = output
	run.Stderr = output
	must(n, run.Start())
	exited := make(chan int, 1)
	n.exited = exited
	go func() {
		_ = run.Wait() // the status says it all
		exited <- run.ProcessState.ExitCode()
	}()
}

// watch follows the tasks until they meet a condition, and returns true, or until `crux run` exits.
// It fails the test if for a long time no task is merged.
func (n *night) watch(what string, holds func(tasks []types.Task) bool) bool {
	n.Helper()
	mostMerged := 0
	for deadline := time.Now().Add(hangTimeout); len(n.exited) == 0; <-time.After(50 * time.Millisecond) {
		tasks, err := n.listTasks()
		if merged := countMerged(tasks); merged > mostMerged {
			mostMerged = merged
			deadline = time.Now().Add(hangTimeout)
		}
		if err == nil && holds(tasks) {
			return true
		}
		if time.Now().After(deadline) {
			n.Fatalf("gave up waiting for %s, with %d tasks merged; the supervisor's error: %v", what, mostMerged, err)
		}
	}
	return false
}

// listTasks fails while the supervisor is down. It notes the tasks that wait for a person.
func (n *night) listTasks() ([]types.Task, error) {
	ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
	defer cancel()
	list, err := api.Tasks.Do(ctx, n.client, api.TasksRequest{})
	for _, task := range list.Tasks {
		if task.NeedsPerson || task.WaitsFor.NeedsPerson() {
			n.asked[task.ID] = fmt.Sprintf("%s: %+v", task.Detail, task.WaitsFor)
		}
	}
	return list.Tasks, err
}

func countMerged(tasks []types.Task) (merged int) {
	for _, task := range tasks {
		if task.Status == types.TaskMerged {
			merged++
		}
	}
	return merged
}

// end waits for `crux run`, and judges the night.
func (n *night) end() {
	n.Helper()
	n.watch("the end of the plan", func([]types.Task) bool { return false })
	equal(n, <-n.exited, 0)
	e := n.gatherEvidence()
	for kind, findings := range e.judge() {
		n.Errorf("%s:\n%s", kind, tail(strings.Join(findings, "\n")))
	}
	equal(n, n.git("status", "--porcelain"), "")
	n.Logf("%d tasks, %d turns, %d runs of the gate\nwasted turns: %v\nremedies: %v",
		len(n.script.Tasks), coder.Count(e.journal, coder.Prompted)+coder.Count(e.journal, coder.Informed),
		coder.Count(e.journal, coder.GateStarted), e.wastedTurns(), e.remedies())
}

// logFailure tells the story of each task that is stuck, by the journal and by crux.
func (n *night) logFailure() {
	if !n.Failed() {
		return
	}
	output, _ := os.ReadFile(filepath.Join(n.logs, "run.out"))
	n.Logf("crux run:\n%s", tail(string(output)))
	tasks, _ := n.listTasks()
	journal := n.dir.Journal()
	for _, task := range tasks {
		if (task.Status == types.TaskMerged || task.Branch == "") && n.asked[task.ID] == "" {
			continue
		}
		var story strings.Builder
		for _, entry := range journal {
			if entry.Task == task.ID && entry.Kind != coder.Wrote {
				fmt.Fprintf(&story, "%s %s %s %.300q\n", entry.Time.Format("15:04:05.000"), entry.Agent, entry.Kind, entry.Text)
			}
		}
		n.Logf("%s is %s, waiting for %+v\n%s%s", task.ID, task.Status, task.WaitsFor, tail(story.String()), tail(n.try("task", "log", task.ID).out))
	}
}
