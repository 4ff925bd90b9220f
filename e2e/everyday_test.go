//go:build e2e && agents

package e2e

import (
	"path/filepath"
	"testing"
)

// everydayWorker holds the settings of an agent that may test and commit in its worktree.
const everydayWorker = `worktree: true, allow: [make test, git add, git commit, git status]`

// withMakefile makes a repository of a team's project, whose tests pass.
func withMakefile(tm realTeam) taskTeam {
	tm.write(filepath.Join(tm.root, "Makefile"), "test:\n\t@echo all passed\n")
	tm.write(filepath.Join(tm.root, "src", "old.txt"), "old\n")
	return inRepository(tm.team)
}

// commitsUnasked gives the agent named a the commands of a change, as models type them.
func commitsUnasked(t *testing.T, tm realTeam, repo taskTeam) {
	reply := tm.ask("a", `WRITE:src/new.txt
BASH:make test 2>&1 | tail
BASH:make test 2>&1 | head -n 20
BASH:cd src && git status --short | wc -l
BASH:git add -A && git commit -m "Add a file; it's new"
SAY:$RESULTS`, "--no-input")
	contains(t, reply, "all passed")
	equal(t, repo.git("log", "--all", "--grep", "Add a file", "--format=%an %ae, %cn %ce"), "Pat pat@example.com, Pat pat@example.com")
}
