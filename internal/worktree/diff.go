package worktree

import (
	"context"
	"regexp"
)

// Diff shows what branch has changed since it left base. One that is not made yet,
// or has been removed, has changed nothing.
func (r *Repo) Diff(ctx context.Context, base, branch string) (string, error) {
	head, err := r.git.find(ctx, heads+branch)
	if err != nil || head == "" {
		return "", err
	}
	return r.DiffCommit(ctx, base, head)
}

// DiffCommit shows what head has changed since it left base.
func (r *Repo) DiffCommit(ctx context.Context, base, head string) (string, error) {
	tip, err := r.baseTip(ctx, base)
	if err != nil {
		return "", err
	}
	fork, err := r.git.fork(ctx, tip, head)
	if err != nil {
		return "", err
	}
	return r.patch(ctx, fork, head)
}

// Show shows what a commit has changed, if it still exists and its message has line.
func (r *Repo) Show(ctx context.Context, commit, line string) (string, error) {
	id, err := r.git.run(ctx, "rev-list", "--no-walk", "--ignore-missing", "-E", "--grep=^"+regexp.QuoteMeta(line)+"$", commit)
	if err != nil || id == "" {
		return "", err
	}
	return r.patch(ctx, "--no-commit-id", id)
}

// patch, unlike `git diff`, heeds no setting for colours, prefixes or other programs.
func (r *Repo) patch(ctx context.Context, args ...string) (string, error) {
	diff, err := r.git.run(ctx, append([]string{"diff-tree", "-p", "-M"}, args...)...)
	if diff != "" {
		diff += "\n"
	}
	return diff, err
}
