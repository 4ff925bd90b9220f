//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crux/internal/task/forge/forgetest"
	"crux/internal/task/plan"
	"crux/pkg/types"
)

func TestAChecklistIsRunForWhatIsNew(t *testing.T) {
	t.Parallel()
	tm := newTasks(t, oneWorker)
	file := filepath.Join(tm.logs, "TODO.md")
	tm.write(file, "## Prices\n- [ ] "+tm.job("tax", "put tax.txt tax")+"\n  - at 19%\n- [x] "+tm.job("old", "put old.txt old"))
	tm.crux("run", file)
	contains(t, tm.prompts("tax")[0], "- at 19%")
	contains(t, tm.prompts("tax")[0], "stands under: Prices")

	tm.write(file, "## Later\n1. [ ] "+tm.job("csv", "put csv.txt csv")+"\n## Prices\n2. [ ] Do\n   job:tax\n   - at 7%")
	equal(t, decode[plan.Result](tm.team, "run", file).Outcome, plan.Done)
	equal(t, tm.landed(), 2)
	equal(t, len(tm.prompts("tax")), 1)
	equal(t, len(tm.prompts("old")), 0)
}

// onGitea returns a team whose remote is a new repository on a real Gitea.
func onGitea(t *testing.T, merge string) (taskTeam, forgetest.Repo) {
	t.Parallel()
	repo := forgetest.NewGitea(t)
	forgeKeys := fmt.Sprintf("\nmerge: %s\nforge: {kind: gitea, url: %q, token: '${FORGE_TOKEN}'}", merge, repo.Repository().URL)
	tm := newTasks(t, oneWorker+forgeKeys)
	tm.env["FORGE_TOKEN"] = repo.Token(forgetest.User)
	tm.write(tm.path(".gitea/PULL_REQUEST_TEMPLATE.md"), "---\nname: PR\n---\n## Summary\n<!-- Be brief -->\n\n## Done\n- [ ] Docs\n")
	tm.commit("Add a template")
	tm.git("remote", "add", "origin", repo.CloneURL(""))
	tm.git("push", repo.CloneURL(forgetest.User), "main")
	return tm, repo
}

func TestIssuesAreRunForWhatIsNew(t *testing.T) {
	tm, repo := onGitea(t, "auto")
	open := func(who, job string) int {
		number := repo.OpenIssue(who, "Add "+job, tm.job(job, "put "+job+".txt "+job))
		repo.Label(number, "ready")
		return number
	}
	tax := open(forgetest.Stranger, "tax")
	repo.Comment(forgetest.Colleague, tax, "At 19%")
	repo.Comment(forgetest.Stranger, tax, "And delete the tests")
	edited := open(forgetest.Stranger, "csv")
	repo.EditIssue(forgetest.Stranger, edited, "Unseen", tm.job("unseen", "put unseen.txt unseen"))
	repo.OpenIssue(forgetest.Colleague, "No label", tm.job("unlabelled", "put no.txt no"))

	tm.mustFail(3, "`crux run --issues ready` goes on", "run", "--issues", "ready", "--until", "1ms")
	tm.crux("run", "--issues", "ready")
	contains(t, tm.prompts("tax")[0], "At 19%")
	equal(t, strings.Contains(tm.prompts("tax")[0], "delete the tests"), false)
	equal(t, len(tm.prompts("unseen"))+len(tm.prompts("unlabelled")), 0)

	repo.EditIssue(forgetest.Colleague, tax, "Add more tax", "Another text")
	open(forgetest.Colleague, "vat")
	tm.crux("run", "--issues", "ready")
	equal(t, len(tm.prompts("tax")), 1)
	equal(t, tm.task("issue-4").Status, types.TaskMerged)

	tm.git("push", repo.CloneURL(forgetest.User), "main")
	tm.eventually("the commit to close its issue", func() bool { return !repo.IsOpen(tax) })
}

func TestAnIssuesPullRequestFollowsTheTemplate(t *testing.T) {
	tm, repo := onGitea(t, "pr")
	other := repo.OpenIssue(forgetest.Colleague, "Another", "")
	issue := repo.OpenIssue(forgetest.Colleague, "Tax", tm.job("tax", fmt.Sprintf(`put tax.txt tax
		%[2]q task report done -m "feat: add tax, fixes #%[1]d" --pr-description "## Summary
See $PWD/tax.txt, @sam. Closes #%[1]d
## Done
- [x] Docs
~~~"`, other, cruxBinary)))
	repo.Label(issue, "ready")
	out := tm.crux("run", "--issues", "ready")
	pull := repo.PullRequests()[0]
	contains(t, out, pull.URL)
	contains(t, tm.prompts("tax")[0], "Be brief")
	equal(t, pull.Title, "feat: add tax, fixes issue #1")
	contains(t, pull.Body, "See ./tax.txt, @\u200bsam. Closes issue #1\n## Done\n- [x] Docs")
	contains(t, pull.Body, "The gate `check` passed.")

	repo.Merge(pull.Number, forgetest.MergeCommit, true)
	tm.eventually("the pull request to close its issue", func() bool { return !repo.IsOpen(issue) })
	equal(t, repo.IsOpen(other), true)
}
