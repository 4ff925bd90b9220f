package initialize

import (
	"slices"
	"strings"

	"crux/pkg/types"
)

// The git commands that an agent may run without asking. Whatever their arguments, none reaches
// a remote, moves another branch or changes a setting. That rules out stash, which all
// worktrees share, and checkout, switch, branch and reset.
var (
	gitReadCommands  = []string{"git status", "git diff", "git log", "git show", "git blame", "git ls-files", "git rev-parse"}
	gitWriteCommands = []string{"git add", "git commit", "git restore", "git rm", "git mv"}
)

// AllowedCommands returns a member's `allow` list, in groups that the template writes on one
// line each. Only a member with a worktree may run the set-up and commit, since any other
// works in the user's checkout.
func (t Team) AllowedCommands(m Member) [][]string {
	if t.REPL != nil || m.Sandbox || m.Permission == types.PermissionReadonly {
		return nil
	}
	steps := t.Checks.Gates
	if m.Worktree {
		steps = slices.Concat(steps, t.Checks.Setup)
	}
	var own []string
	for _, step := range steps {
		// The user's checkout may have no .venv.
		if !m.Worktree && strings.Contains(step.allow, venvPython) {
			own = append(own, strings.Replace(step.allow, venvPython, "python3", 1))
		}
		if step.allow != "" && !slices.Contains(own, step.allow) {
			own = append(own, step.allow)
		}
	}
	groups := [][]string{own, gitReadCommands}
	if m.Worktree {
		groups = append(groups, gitWriteCommands)
	}
	if t.HasWorktrees() {
		groups = append(groups, []string{"crux task log"})
	}
	return slices.DeleteFunc(groups, func(group []string) bool { return len(group) == 0 })
}
