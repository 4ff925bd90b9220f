package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// NewBranchName returns a valid, unused name for a task's branch. It never reuses the branch of an
// earlier task with the same id.
func (r *Repo) NewBranchName(ctx context.Context, agent, task string) (string, error) {
	dir := slug(agent)
	if dir != worktreeName(agent) && r.ignoresCase(ctx) {
		dir = worktreeName(agent)
	}
	return r.unusedBranch(ctx, dir, func(n int) string {
		if n == 1 {
			return taskSlug(task)
		}
		return taskSlug(task) + "-" + strconv.Itoa(n)
	})
}

// ignoresCase reports whether the disk ignores case. `Dev` and `dev` would then be one folder of
// refs, and git would list the branches of both under the spelling that came first.
func (r *Repo) ignoresCase(ctx context.Context) bool {
	value, _ := r.git.Output(ctx, "config", "--type=bool", "core.ignoreCase") // it fails if that is not set
	return value == "true"
}

// unusedBranch returns the first free branch PREFIX/agent/name(n), for n = 1, 2 and so on.
func (r *Repo) unusedBranch(ctx context.Context, agent string, name func(n int) string) (string, error) {
	out, err := r.git.Output(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", heads)
	if err != nil {
		return "", err
	}
	// git stores a branch as a file, so a branch and a folder of branches cannot share a name.
	// Names are compared in lower case, because the disk may ignore case.
	branches := map[string]bool{}
	taken := map[string]bool{}
	for branch := range strings.FieldsSeq(strings.ToLower(out)) {
		branches[branch] = true
		for ; branch != "."; branch = filepath.Dir(branch) {
			taken[branch] = true
		}
	}
	differsInCase := func(dir string) bool {
		return taken[strings.ToLower(dir)] && !strings.Contains("\n"+out, "\n"+dir+"/") && r.ignoresCase(ctx)
	}
	for _, prefix := range branchPrefixes {
		dir := prefix + "/" + agent
		if branches[prefix] || branches[strings.ToLower(dir)] || differsInCase(prefix) || differsInCase(dir) {
			continue
		}
		for n := 1; ; n++ {
			branch := dir + "/" + name(n)
			if !taken[strings.ToLower(branch)] {
				return branch, nil
			}
		}
	}
	return "", fmt.Errorf("git can make no branch below %s, as you have branches of these names; rename one with `git branch -m`",
		strings.Join(branchPrefixes, " or "))
}

// saveOnBranch creates a "saved-N" branch at commit for the worktree name. It does nothing if a
// branch other than those in except already contains the commit.
func (r *Repo) saveOnBranch(ctx context.Context, name, commit string, except ...string) error {
	containing, err := r.git.Output(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "--contains", commit, heads)
	isOther := func(branch string) bool { return !slices.Contains(except, branch) }
	if err != nil || slices.ContainsFunc(strings.Fields(containing), isOther) {
		return err
	}
	branch, err := r.unusedBranch(ctx, name, func(n int) string { return savedPrefix + strconv.Itoa(n) })
	if err != nil {
		return err
	}
	return r.moveRef(ctx, heads+branch, commit, "")
}

// moveRef sets one of crux's refs to commit, provided that it is still at old. With "" for old, the
// ref must not exist.
func (r *Repo) moveRef(ctx context.Context, ref, commit, old string) error {
	return r.updateRef(ctx, ref, commit, old)
}

// setRef is moveRef without the check, for a ref that only crux changes.
func (r *Repo) setRef(ctx context.Context, ref, commit string) error {
	return r.updateRef(ctx, ref, commit)
}

func (r *Repo) updateRef(ctx context.Context, ref string, values ...string) error {
	if err := removeStaleLocks(ctx, filepath.Join(r.commonDir, ref+".lock")); err != nil {
		return err
	}
	args := append([]string{"update-ref", "-m", reflogAction, ref}, values...)
	if strings.HasPrefix(ref, heads) { // a bare mirror keeps no reflog by default
		args = slices.Insert(args, 1, "--create-reflog")
	}
	return r.git.Run(ctx, args...)
}

// Tip returns a branch's newest commit, or "" if there is no such branch.
func (r *Repo) Tip(ctx context.Context, branch string) (string, error) {
	if branch == "" {
		return "", nil
	}
	return r.git.Resolve(ctx, heads+branch)
}
