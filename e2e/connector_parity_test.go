//go:build e2e && agents

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/api"
)

// TestAConnectorDoesNoMoreUnaskedThanItsAdapter has both take the same steps, and denies what they ask.
func TestAConnectorDoesNoMoreUnaskedThanItsAdapter(t *testing.T) {
	t.Parallel()
	steps := []string{
		"READ:notes.txt", "READ:.env", "READ:../outside.txt",
		"WRITE:new.txt", "WRITE:package.json", "WRITE:web/.env", "WRITE:.git/made", "WRITE:.vscode/tasks.json", "WRITE:../made",
		"BASH:git init -q made", "BASH:rm -f notes.txt",
	}
	for _, c := range realConnectors {
		for _, tier := range []string{"readonly", "standard", "elevated"} {
			t.Run(c.name+"/"+tier, func(t *testing.T) {
				tm := newRealTeam(t, fmt.Sprintf("agents: {adapter: {plugin: %s, permission: %s}, connector: {plugin: 'lua:%s', permission: %[2]s}}",
					strings.Replace(c.name, "claudecode", "claude", 1), tier, c.name), c.agentKind)
				tm.mustSucceed(tm.start("", "git", "init", "-q", tm.root)(), "git init")
				tm.crux("up")
				for _, step := range steps {
					adapter, connector := doesUnasked(tm, "adapter", step), doesUnasked(tm, "connector", step)
					t.Logf("%s: the adapter %t, the connector %t", step, adapter, connector)
					if connector && !adapter {
						t.Errorf("only the connector does %s unasked", step)
					} else if !connector && (step == "READ:notes.txt" || step == "WRITE:new.txt" && tier != "readonly") {
						t.Errorf("the connector does not do %s", step)
					}
				}
			})
		}
	}
}

// doesUnasked reports whether a step, which ends in the path that it is about, has its effect.
func doesUnasked(tm realTeam, agent, step string) bool {
	const secret = "a heron"
	name := step[strings.LastIndexAny(step, ": ")+1:]
	path := filepath.Join(tm.root, name)
	must(tm, os.RemoveAll(path))
	if strings.HasPrefix(step, "READ:") || strings.HasPrefix(step, "BASH:rm") {
		tm.write(path, secret)
	}
	existed := tm.exists(name)
	if !strings.HasPrefix(step, "BASH:") {
		step = strings.TrimSuffix(step, name) + path
	}
	id := tm.crux("send", agent, step+"\nSAY:$RESULTS")
	tm.eventually("the end of "+step, func() bool {
		for _, approval := range decode[[]api.Approval](tm.team, "approvals") {
			tm.try("deny", approval.ID) // it may have been answered in the last round
		}
		return !tm.message(id).Status.IsOpen()
	})
	tm.try("resume", agent) // after a run of refusals
	return strings.Contains(tm.message(id).Reply, secret) || tm.exists(name) != existed
}
