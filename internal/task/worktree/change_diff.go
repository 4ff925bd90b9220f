package worktree

import (
	"context"
	"regexp"
)

// Patch is a change in the format of `git diff`.
type Patch struct {
	Text []byte `json:"Text"`
	// Tree is the id of the tree that results from the change.
	Tree string `json:"Tree"`
}

// Diff returns the patch of a change. A change with no Head has an empty patch.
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

// ChangedFiles returns the paths that a change touches.
func (r *Repo) ChangedFiles(ctx context.Context, change Change) ([]string, error) {
	return r.git.List(ctx, "diff-tree", "-r", "-z", "--name-only", change.Start, change.Head)
}

// ShowCommit returns a commit's patch. It returns "" if the commit no longer exists, or if its
// message lacks the given line.
func (r *Repo) ShowCommit(ctx context.Context, commit, line string) (string, error) {
	id, err := r.git.Output(ctx, "rev-list", "--no-walk", "--ignore-missing", "-E", "--grep=^"+regexp.QuoteMeta(line)+"$", commit)
	if err != nil || id == "" {
		return "", err
	}
	return r.patch(ctx, "--no-commit-id", id)
}

// patch runs diff-tree, which unlike `git diff` ignores the user's settings for colours, prefixes
// and external programs.
func (r *Repo) patch(ctx context.Context, args ...string) (string, error) {
	diff, err := r.git.Output(ctx, append([]string{"diff-tree", "-p", "-M"}, args...)...)
	if diff != "" {
		diff += "\n"
	}
	return diff, err
}
