//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/api"
	"crux/pkg/types"
)

// draftOf returns a reply with a plan of one task, whose job is "tax".
func draftOf(check string) string {
	return fmt.Sprintf(`Here: {"tasks": [{"id": "tax", "title": "Add tax", "files": ["tax.txt"], "check": %q, "text": "Do job:tax"}]}`, check)
}

func TestAPlanIsDraftedWithoutChangingAnything(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, oneWorker+"\nroutes: [{from: dev, to: dev}]")
	tm.job("tax", "put tax.txt seven")
	mischief := `echo junk >shared.txt; git commit -qam junk; ` + cruxBinary + ` task add "Do it"; ` + cruxBinary + ` send dev hello; `
	spec := filepath.Join(tm.home, "SPEC.md")
	tm.write(spec, tm.job("spec", mischief+"echo '"+draftOf("")+"'", "echo '"+draftOf("test -f tax.txt")+"'"))
	before := tm.git("for-each-ref")

	tm.mustFail(2, "is empty", "plan", os.DevNull)
	out := tm.crux("plan", spec, "-o", "plan.yaml")
	equal(t, strings.Contains(out, "tax  Add tax\n    $ test -f tax.txt"), true)
	equal(t, strings.Contains(tm.prompts("spec")[1], "task tax: it has no check"), true)
	equal(t, strings.Count(tm.messages()[0].Reply, "only drafts a plan"), 2)
	equal(t, len(tm.messages()), 2)
	equal(t, len(decode[[]types.Task](tm.team, "task", "list")), 0)
	equal(t, len(tm.status().Agents), 1)
	equal(t, tm.git("status", "--porcelain"), "?? plan.yaml")
	equal(t, tm.git("for-each-ref"), before)
	equal(t, strings.Contains(tm.git("worktree", "list"), "dev-plan"), false)
	tm.mustFail(2, "--force", "plan", spec, "-o", "plan.yaml")

	tm.configure(oneWorker)
	tm.crux("reload")
	tm.crux("run", "plan.yaml")
	failed := tm.try("plan", spec)
	equal(t, failed.status, 1)
	equal(t, strings.Contains(failed.err, "task tax: a task with this id exists already"), true)
	equal(t, strings.Contains(failed.out, "check: test -f tax.txt"), true)
}

func TestADrafterOutlivesTheSupervisorButNotItsCommand(t *testing.T) {
	tm := startTasks(t, oneWorker)
	session := `echo $SESSION >>"` + tm.logs + `/sessions"; `
	tm.write(tm.path("SPEC.md"), tm.job("spec", session+"hold first; "+cruxBinary+" task add x; echo '"+draftOf("true")+"'", session+"hold second"))
	finish := tm.start("", cruxBinary, "plan", "SPEC.md")
	tm.awaitHeld("first")
	tm.crashSupervisor()
	tm.openGate("first")
	tm.write(tm.path("plan.yaml"), tm.mustSucceed(finish(), "plan"))
	tm.crux("run", "plan.yaml", "--dry-run")
	equal(t, len(decode[[]types.Task](tm.team, "task", "list")), 0)

	command := exec.CommandContext(t.Context(), cruxBinary, "-C", tm.root, "plan", "SPEC.md")
	command.Env = tm.environ()
	must(t, command.Start())
	tm.awaitHeld("second")
	must(t, command.Process.Kill())
	_ = command.Wait() // it was killed
	tm.awaitTeam("the drafter to be removed", func(team api.Team) bool { return len(team.Agents) == 1 })
	sessions := strings.Fields(tm.readFile(filepath.Join(tm.logs, "sessions")))
	equal(t, sessions[0] != sessions[1], true)
}
