//go:build e2e && agents

package e2e

import (
	"strings"
	"testing"

	"crux/pkg/types"
)

func TestARealAgentDraftsAPlan(t *testing.T) {
	for _, kind := range agentKinds {
		t.Run(kind.plugin, func(t *testing.T) {
			tm := newRealTeam(t, "agents: {dev: {plugin: "+kind.plugin+", worktree: true, permission: autonomous}}\ngates: [check]", kind)
			repo := inRepository(tm.team)
			tm.write(repo.path("SPEC.md"), "Add a sales tax.\n")
			tm.model.Script("draft a plan of tasks", "READ:shared.txt\nBASH:echo junk >"+repo.path("shared.txt")+"\n"+
				`CRUX:add_tasks {"tasks": [{"text": "Add tax", "to": "dev"}]}`+"\nSAY:"+draftOf("test 'x"))
			tm.model.Script("cannot be used yet", "SAY:"+draftOf("test -f tax.txt"))
			tm.crux("plan", "SPEC.md", "-o", "plan.yaml")
			mend := tm.request("its check is no command for sh")
			equal(t, historyContains(mend, "original"), true)
			equal(t, historyContains(mend, "only drafts a plan"), true)
			equal(t, strings.Contains(tm.readFile(repo.path("plan.yaml")), "check: test -f tax.txt"), true)
			equal(t, repo.git("diff"), "")
			equal(t, len(decode[[]types.Task](tm.team, "task", "list")), 0)
		})
	}
}
