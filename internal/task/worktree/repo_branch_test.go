package worktree

import (
	"strings"
	"testing"
)

func TestAnyNamesGiveBranchesOfTheirOwn(t *testing.T) {
	f := newFixture(t, "")
	name := func(agent, task string) string { return must(f.NewBranchName(t.Context(), agent, task)) }
	f.want(name("dev-1", "v1.2"), "crux/dev-1/v1.2")
	for _, task := range []string{"", "a b", "a-b", "a/b", "a...b", "a.lock", "..lock.lock", "-a", "@{", "é", "è", "saved-1", "_merge", hashedSlug("a b"), strings.Repeat("x", 300)} {
		f.want(name("dev", task), "crux/dev/"+taskSlug(task))
		f.user("git branch " + name("dev", task))
		if strings.HasPrefix(worktreeName(task), "_") {
			t.Errorf("%q gives the folder %s", task, worktreeName(task))
		}
	}
}

func TestATaskGetsNoEarlierBranchsWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "git branch crux/qa; git branch crux/dev/u/mine")
	name := func(agent, task string) string { return must(f.NewBranchName(t.Context(), agent, task)) }
	f.doTask("t", "echo old >old")
	f.want(name("dev", "T")+" "+name("dev", "u")+" "+name("qa", "t"), "crux/dev/T-2 crux/dev/u-2 crux-tasks/qa/t")

	// A node may have a branch that the hub has never seen.
	must(f.Begin(t.Context(), f.task("t"), ResetBranch, f.work))
	f.want(f.agent("ls; git show crux/dev/saved-1:old"), "a b old")
	f.want(f.changed("t"), "")

	f = newFixture(t, "git branch crux")
	must(f.EnsureWorktree(t.Context(), "dev", f.top, f.work))
	f.agent("echo 1 >loose")
	must(f.Begin(t.Context(), Task{Agent: "dev", Branch: name("dev", "t")}, ResetBranch, f.work))
	f.want(f.agent("git branch --show-current; git show crux-tasks/dev/saved-1:loose"), "crux-tasks/dev/t 1")
	f.user("git branch crux-tasks/qa")
	_, err := f.NewBranchName(t.Context(), "qa", "t")
	f.wantError(err, "git branch -m")
}

// git sets core.ignoreCase on a disk where two folders of refs cannot differ in case alone.
func TestAgentsThatDifferInCaseShareNoFolderOfRefs(t *testing.T) {
	f := newFixture(t, "git config core.ignoreCase true; git branch crux/QA/old")
	name := func(agent string) string { return must(f.NewBranchName(t.Context(), agent, "t")) }
	f.want(name("dev")+" "+name("qa"), "crux/dev/t crux-tasks/qa/t")
	if strings.EqualFold(name("Dev"), name("dev")) {
		t.Errorf("Dev has the branch %s", name("Dev"))
	}
}
