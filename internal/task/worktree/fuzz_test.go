package worktree

import (
	"regexp"
	"strings"
	"testing"
)

// Any agent and task give a branch that git takes, and no two tasks give the same.
func FuzzBranch(f *testing.F) {
	f.Add("dev", "a.lock", "a-lock")
	f.Add("../é", "saved-1", "a...b")
	refused := regexp.MustCompile(`\.\.|/[./]|\.lock(/|$)|[./]$|[^\w./-]`)
	f.Fuzz(func(t *testing.T, agent, task, other string) {
		branch := "crux/" + slug(agent) + "/" + taskSlug(task)
		if !IsTaskBranch(branch) || refused.MatchString(branch) || task != other && taskSlug(task) == taskSlug(other) {
			t.Errorf("the branch is %q", branch)
		}
		if name := worktreeName(agent); name == "" || isDisposable(name) || strings.Contains(name, "/") || name[0] == '.' {
			t.Errorf("the folder is %q", name)
		}
	})
}
