//go:build e2e && agents

package e2e

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"crux/e2e/mockapi"
	"crux/pkg/types"
)

var oneKind = flag.Bool("one-kind", false, "in TestLeadTeam, let even an agent that is slow to start fill every role")

// The team that `crux init --team lead` writes, unedited, takes two dependent tasks from
// the lead to the base with nobody there. Each agent does both tasks. Where one is slow
// to start, Codex is installed too, and is then the lead and the reviewer.
func TestLeadTeam(t *testing.T) {
	t.Parallel()
	for _, k := range agentKinds {
		t.Run(k.plugin, func(t *testing.T) {
			installed, worker := []agentKind{k}, "worker"
			if (k.plugin == "gemini" || k.plugin == "opencode") && !*oneKind {
				installed, worker = []agentKind{codexCLI, k}, "worker-1"
			}
			tm, command := newFirstTeam(t, installed...)
			tm.daemon = daemonFor(t)
			checkout := taskTeam{tm.team}
			tm.disableAnimations()
			tm.makeRepository()
			tm.write(checkout.path(".git/hooks/pre-commit"), "#!/bin/sh\nmake test && echo the hook ran\n")

			initialised := tm.start("", "env", append(command, "--team", "lead")...)()
			tm.mustSucceed(initialised, command)
			equal(t, initialised.err, "")
			tm.write(checkout.path("CLAUDE.local.md"), "Pat likes short names.")
			tm.crux("up")

			features := []feature{{"parser", "final", "Notes"}, {"printer", "Notes", "needs parser"}}
			for _, f := range features {
				f.script(tm.model)
			}
			equal(t, tm.ask("lead", fmt.Sprintf(`I want a parser, and a printer on top of it.
CRUX:add_tasks {"tasks": [{"id": "parser", "text": "Add a parser", "to": %[1]q}, {"id": "printer", "text": "Add a printer", "to": %[1]q, "after": ["parser"]}]}
SAY:Both are under way.`, worker)), "Both are under way.")
			for _, f := range features {
				equal(t, tm.agent(f.follow(tm).Agent).Plugin, k.plugin)
			}
			if k.plugin == "claude" { // the user's untracked file, outside the worktree
				equal(t, knows(tm.request(features[0].task()), "Pat likes short names."), true)
			}
			tm.request("news of your task printer: merged")
			tm.crux("wait", "--idle", "--no-input")

			equal(t, checkout.git("log", "--format=%s by %an"), "Add the printer, with its test by Pat\nAdd the parser, with its test by Pat\nAdd notes by Pat\nStart by Pat")
			equal(t, checkout.shell("git diff --name-only main~2 main; git status --porcelain --untracked-files=no; make -s test"), "notes.txt\nparser.txt\nprinter.txt\nPASSED")
			contains(t, tm.crux("task", "log", "printer", "--gates"), "the hook ran")
			tm.shows(`(?s).*tool +\S+: [^\n]*notes\.txt\n.*tool +\S+: make test\n.*done after \S+ \(\d+ tokens\)`+
				`.* printer\.txt \(added\)\n.*reviewer lets it pass`, "task", "log", "printer")
			tm.expectNobodyAsked()
		})
	}
}

// feature is a task that replaces one line of the notes, and finds another there.
type feature struct{ name, replaces, finds string }

func (f feature) steps() []workStep {
	return []workStep{
		{"BASH:git status --short && git log --oneline | head -5", "Add notes"},
		{"READ:notes.txt", f.finds},
		{fmt.Sprintf("EDIT:notes.txt %s => needs %s", f.replaces, f.name), ""},
		{"BASH:make test 2>&1 | tail -20", "FAILED: no " + f.name},
		{"WRITE:" + f.name + ".txt", ""},
		{"BASH:make test", "PASSED"},
		{"BASH:for file in *.txt; do wc -l <$file; done | awk '{n += $1} END {print n, \"lines\"}'", " lines"},
		{fmt.Sprintf(`CRUX:report_task {"status": "done", "commit_message": "Add the %s, with its test"}`, f.name), "Reported done"},
	}
}

func (f feature) task() string   { return "this is task " + f.name + "." }
func (f feature) review() string { return "review task " + f.name + "," }

func (f feature) script(model *mockapi.Server) {
	var calls []string
	for _, step := range f.steps() {
		calls = append(calls, step.call)
	}
	model.Script(f.task(), strings.Join(calls, "\n")+"\nSAY:The tests pass.")
	model.Script(f.review(), "READ:"+f.name+".txt\n"+`CRUX:report_task {"status": "pass"}`+"\nSAY:It does what the task says.")
}

// follow waits for the merge, and checks what the worker and the reviewer saw on the way.
func (f feature) follow(tm realTeam) types.Task {
	tm.Helper()
	var task types.Task
	tm.awaitUnasked("task "+f.name+" to end", func() bool {
		task = taskTeam{tm.team}.task(f.name)
		return task.Status.HasEnded() || task.NeedsPerson
	})
	results := tm.results(f.task(), len(f.steps()))
	for i, step := range f.steps() {
		contains(tm, results[i], step.result)
	}
	contains(tm, tm.results(f.review(), 2)[0], strings.TrimSpace(mockapi.Written))
	equal(tm, historyContains(tm.request(f.review()), "It does what the task says."), false)
	equal(tm, fmt.Sprintf("%s after %d retries, reviewed by %s", task.Status, task.Retries, task.Reviewer), "merged after 0 retries, reviewed by reviewer")
	return task
}
