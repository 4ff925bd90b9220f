package starter

import (
	"slices"
	"strings"

	"crux/pkg/types"
)

// The git commands that a member may run unasked. Whatever their arguments, none reaches
// a remote, moves another branch or changes a setting. That rules out stash, which all
// worktrees share, and checkout, switch, branch and reset.
var (
	readingGit = []string{"git status", "git diff", "git log", "git show", "git blame", "git ls-files", "git rev-parse"}
	writingGit = []string{"git add", "git commit", "git restore", "git rm", "git mv"}
)

// Allowed returns the commands that a member may run unasked, in groups of one kind.
// Only one with a worktree may set up and commit: any other folder is the user's checkout.
func (t Team) Allowed(m Member) [][]string {
	if t.REPL != nil || m.Permission == types.PermissionReadonly {
		return nil
	}
	var own []string
	for _, gate := range t.Checks.Gates {
		own = append(own, strings.TrimSuffix(gate, " ./...")) // so that it may test one package
	}
	groups := [][]string{own, readingGit}
	if m.Worktree {
		if t.Checks.Setup != "" {
			groups[0] = append(own, strings.Split(t.Checks.Setup, " && ")...)
		}
		groups = append(groups, writingGit)
	}
	return slices.DeleteFunc(groups, func(group []string) bool { return len(group) == 0 })
}
