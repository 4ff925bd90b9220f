//go:build e2e && agents

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// delegate scripts a turn that starts a subagent, which is held, and answers at once.
// The escapes keep the subagent's script from the model that starts it.
func delegate(name string) string {
	return fmt.Sprintf(`TOOL:Agent {"description": "survey", "prompt": "HOLD\u003a%s SAY\u003afound-%[1]s"}`, name) + "\nSAY:started"
}

func TestClaudeWorksInTheBackground(t *testing.T) {
	tm := startReal(t, claudeCode, "agents: {a: {plugin: claude, permission: elevated}}")
	tm.model.Script("<result>found-", "SAY:the real answer")
	tm.model.Script("(exit code 0)", "SAY:the build is done")

	// The second message waits in the queue for the very moment at which the subagent ends.
	first, second := tm.crux("send", "a", delegate("one")), tm.crux("send", "a", "BASH:echo once >> count")
	tm.awaitDetail("a", "background work: survey")
	tm.killSupervisor()
	tm.crux("up")
	tm.model.Release("one")
	equal(t, tm.crux("wait", first), "the real answer")
	tm.crux("wait", second)
	count, _ := os.ReadFile(filepath.Join(tm.root, "count"))
	equal(t, string(count), "once\n")

	build := tm.crux("send", "a", `TOOL:Bash {"command": "until [ -e built ]; do sleep 0.1; done", "description": "build", "run_in_background": true}`+"\nSAY:started")
	tm.awaitDetail("a", "background work: build")
	tm.write(filepath.Join(tm.root, "built"), "")
	equal(t, tm.crux("wait", build), "the build is done")

	stopped := tm.crux("send", "a", delegate("never"))
	tm.awaitDetail("a", "background work: survey")
	tm.crux("cancel", stopped)
	equal(t, tm.ask("a", "SAY:free again"), "free again")
	equal(t, len(tm.messages()), 5) // none of it was taken for a person's turn

	personTypesAsAMessageIsPasted(t, tm)

	tm.crux("down")
	must(t, os.RemoveAll(filepath.Join(tm.home, ".claude", "projects")))
	contains(t, tm.crux("up"), "could not be resumed")
	contains(t, tm.crux("events"), "could not be resumed")
}

func personTypesAsAMessageIsPasted(t *testing.T, tm realTeam) {
	pane, text := tm.agent("a").Pane, strings.Join(numbered("line %d", 32), "\n")
	// The keys follow the paste in the same instant, before anything can be drawn.
	tm.tmux("set-hook", "-g", "after-paste-buffer", "if -F '#{m:*-1,#{hook_flag_b}}' 'send-keys -t "+pane+" -l mine'")
	id := tm.crux("send", "a", text)
	tm.awaitAgent("a", "to leave the input alone", func(a api.Agent) bool { return a.Draft && strings.Contains(a.Detail, "editing") })
	tm.tmux("set-hook", "-gu", "after-paste-buffer")
	contains(t, tm.crux("peek", "a"), "mine")
	equal(t, tm.message(id).Status, types.StatusDelivering)
	tm.sendKeys("a", "BSpace", "BSpace", "BSpace", "BSpace")
	tm.crux("wait", id)
	equal(t, strings.Contains(tm.request(text).Text, "mine"), false)
}
