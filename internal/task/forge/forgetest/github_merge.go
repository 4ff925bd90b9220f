package forgetest

import (
	"fmt"
	"regexp"
	"strconv"
)

// Merge implements Repo. It deletes the branch as the page's button does, and so moves the pull requests that are
// stacked on it. Deleting it with git, or with `gh pr merge --delete-branch`, closes them instead.
func (g *GitHub) Merge(number int, style MergeStyle, deleteBranch bool) {
	g.t.Helper()
	defer g.lock()()
	issue := g.mustPull(number)
	pull := issue.pull
	if !issue.isOpen() || g.trialMerge(pull) == "" {
		g.t.Fatalf("pull request #%d is closed, or has a conflict", number)
	}
	tree := g.trialMerge(pull) + "^{tree}"
	messages := g.git("log", "--reverse", "--format=* %B", pull.baseCommit+".."+pull.head)
	var tip string
	switch style {
	case MergeCommit:
		subject := fmt.Sprintf("Merge pull request #%d from %s/%s", number, ghOwner, pull.branch)
		tip = g.git("commit-tree", tree, "-p", pull.baseCommit, "-p", pull.head, "-m", subject, "-m", issue.title)
	case Squash:
		tip = g.git("commit-tree", tree, "-p", pull.baseCommit, "-m", fmt.Sprintf("%s (#%d)", issue.title, number), "-m", messages)
	case Rebase:
		tip = g.rebase(pull)
	}
	if tip == "" {
		g.t.Fatalf("cannot %s pull request #%d", style, number)
	}
	g.git("update-ref", "refs/heads/"+pull.base, tip)
	g.markMerged(issue, tip, messages)
	if deleteBranch {
		g.git("update-ref", "-d", "refs/heads/"+pull.branch)
		for _, child := range g.issues {
			if child.pull != nil && child.isOpen() && child.pull.base == pull.branch {
				child.pull.base = pull.base
			}
		}
	}
	g.followBranches()
}

// rebase makes new commits even where the base could be fast-forwarded, as GitHub does. It returns "" after a conflict.
func (g *GitHub) rebase(pull *ghPull) string {
	work := g.t.TempDir()
	g.git("worktree", "add", "--quiet", "--detach", work, pull.head)
	defer g.git("worktree", "remove", "--force", work)
	if _, err := g.tryGit("-C", work, "rebase", "--force-rebase", pull.baseCommit); err != nil {
		g.t.Log(err)
		return ""
	}
	return g.git("-C", work, "rev-parse", "HEAD")
}

// trialMerge returns a merge of a pull request that is on no branch, or "" if it has a conflict.
func (g *GitHub) trialMerge(pull *ghPull) string {
	if pull.trial == nil {
		pull.trial = new("")
		if tree, err := g.tryGit("merge-tree", "--write-tree", pull.baseCommit, pull.head); err == nil {
			pull.trial = new(g.git("commit-tree", tree, "-p", pull.baseCommit, "-p", pull.head, "-m", "Merge "+pull.head+" into "+pull.baseCommit))
		}
	}
	return *pull.trial
}

var ghClosingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:` + ghFullName + `)?#(\d+)\b`)

// markMerged also closes the issues that the pull request or its commits name, if it went into the default branch.
func (g *GitHub) markMerged(issue *ghIssue, tip, commitMessages string) {
	issue.closed = g.tick()
	issue.pull.mergeCommit = tip
	if issue.pull.base != ghDefaultBranch {
		return
	}
	for _, match := range ghClosingKeyword.FindAllStringSubmatch(issue.body+"\n"+commitMessages, -1) {
		number, _ := strconv.Atoi(match[1])
		if named := g.issue(number); named != nil && named.isOpen() {
			named.closed = issue.closed
		}
	}
}
