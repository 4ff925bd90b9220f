//go:build e2e

package e2e

import "testing"

func TestAnOrchestratorRunsTasksThroughItsTools(t *testing.T) {
	tm := startTasks(t, "agents: {lead: {plugin: fake}, dev: {plugin: worker, worktree: true}}\ngates: [check]")
	lead := tm.toolsOf("lead")
	contains(t, lead.call("team", nil), "takes tasks")
	contains(t, lead.call("add_tasks", arguments{"tasks": []arguments{{"id": "a", "text": "x", "to": "dev", "after": []string{"a"}}}}), "cycle")
	equal(t, lead.call("tasks", nil), "There are no tasks.")

	lead.call("add_tasks", arguments{"tasks": []arguments{
		{"id": "asks", "to": "dev", "text": tm.job("asks", "echo Which colour?", "seq 12000 > long.txt")},
		{"id": "later", "to": "dev", "text": "Never starts.", "after": []string{"asks"}},
	}})
	contains(t, lead.call("tasks", arguments{"wait": true}), "Which colour?")
	contains(t, lead.call("cancel_task", arguments{"id": "later"}), "later (cancelled")
	lead.call("retry_task", arguments{"id": "asks", "text": "Blue."})
	contains(t, lead.call("tasks", arguments{"id": "asks", "wait": true}), "is merged")
	contains(t, lead.call("task_diff", arguments{"id": "asks"}), "go on with offset")
	contains(t, lead.call("task_diff", arguments{"id": "asks", "offset": 40000}), "+12000\n")
	contains(t, lead.call("report_task", arguments{"status": "done"}), "error: lead is not working on a task")
}
