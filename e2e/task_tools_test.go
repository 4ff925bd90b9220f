//go:build e2e

package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

// nextPage ends a page of a tool's result, and names the call that gives the next.
var nextPage = regexp.MustCompile(`\n\[\d+ more bytes; go on with offset \d+: call (\w+) (\{.*\})\]$`)

// callForAll makes a call whose result has several pages, and returns them as one.
func (a tools) callForAll(name string, in arguments) string {
	a.Helper()
	var pages []string
	for {
		page := a.call(name, in)
		next := nextPage.FindStringSubmatch(page)
		if next == nil {
			equal(a, len(pages) > 0, true)
			return strings.Join(pages, "") + page
		}
		pages = append(pages, strings.TrimSuffix(page, next[0]))
		name, in = next[1], nil
		must(a, json.Unmarshal([]byte(next[2]), &in))
	}
}

func TestLongRepliesComeInPages(t *testing.T) {
	tm := startTalking(t, trio)
	lead := tm.toolsOf("lead")
	tm.startTurn("lead", "hold turn")
	reply := strings.Join(numbered("%d", 1200), "\n")
	equal(t, lead.callForAll("send", arguments{"to": "@all", "text": "run seq 1200", "wait": true}),
		"w's reply to m3:\n"+reply+"\n\nr's reply to m4:\n"+reply)
	equal(t, strings.Count(lead.callForAll("thread", nil), reply), 2)
}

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
	equal(t, strings.TrimSpace(lead.callForAll("task_diff", arguments{"id": "asks"})), tm.crux("task", "diff", "asks"))
	contains(t, lead.call("report_task", arguments{"status": "done"}), "error: lead is not working on a task")
}
