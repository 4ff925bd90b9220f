package worktree

import (
	"context"
	"regexp"
)

// Patch is a change as git shows it.
type Patch struct {
	Text []byte `json:"Text"`
	// Tree names the files that the change leads to.
	Tree string `json:"Tree"`
}

// Diff shows a change. One with no Head has changed nothing.
func (r *Repo) Diff(ctx context.Context, change Change) (Patch, error) {
	if change.Head == "" {
		return Patch{}, nil
	}
	tree, err := r.git.Output(ctx, "rev-parse", change.Head+"^{tree}")
	if err != nil {
		return Patch{}, err
	}
	text, err := r.patch(ctx, change.Start, tree)
	return Patch{Text: []byte(text), Tree: tree}, err
}

// Show shows what a commit has changed, if it still exists and its message has line.
func (r *Repo) Show(ctx context.Context, commit, line string) (string, error) {
	id, err := r.git.Output(ctx, "rev-list", "--no-walk", "--ignore-missing", "-E", "--grep=^"+regexp.QuoteMeta(line)+"$", commit)
	if err != nil || id == "" {
		return "", err
	}
	return r.patch(ctx, "--no-commit-id", id)
}

// patch, unlike `git diff`, heeds no setting for colours, prefixes or other programs.
func (r *Repo) patch(ctx context.Context, args ...string) (string, error) {
	diff, err := r.git.Output(ctx, append([]string{"diff-tree", "-p", "-M"}, args...)...)
	if diff != "" {
		diff += "\n"
	}
	return diff, err
}
