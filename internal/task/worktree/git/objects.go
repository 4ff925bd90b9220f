package git

import (
	"context"
	"fmt"
	"strings"
)

// IsID reports whether text is a full SHA-1 or SHA-256 object id.
func IsID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// FileChange is a file's entry in the old and in the new tree, each as "MODE ID".
type FileChange struct {
	Old string `json:"Old"`
	New string `json:"New"`
}

// ParseFileChange parses ":MODE MODE ID ID STATUS" from a raw diff.
func ParseFileChange(raw string) FileChange {
	f := strings.Fields(raw[1:])
	return FileChange{Old: f[0] + " " + f[2], New: f[1] + " " + f[3]}
}

// IsAbsent reports whether one side of a FileChange means that the tree has no such file.
func IsAbsent(entry string) bool { return entry == "" || strings.HasPrefix(entry, "000000") }

// DiffTrees returns the files that differ between two trees.
func (g Client) DiffTrees(ctx context.Context, from, to string) (map[string]FileChange, error) {
	fields, err := g.List(ctx, "diff-tree", "-r", "-z", "--ignore-submodules=none", from, to)
	changes := map[string]FileChange{}
	for i := 0; i+1 < len(fields); i += 2 {
		changes[fields[i+1]] = ParseFileChange(fields[i])
	}
	return changes, err
}

// Resolve returns the id of a revision, or "" if it does not exist.
func (g Client) Resolve(ctx context.Context, revision string) (string, error) {
	return g.Query(ctx, "rev-parse", "-q", "--verify", "--end-of-options", revision)
}

// ResolveAll is Resolve for several revisions, with one command.
func (g Client) ResolveAll(ctx context.Context, revisions ...string) ([]string, error) {
	out, err := g.WithLines(revisions).Output(ctx, "cat-file", "--batch-check=%(objectname)")
	ids := make([]string, len(revisions))
	for i, line := range strings.SplitN(out, "\n", len(ids)) {
		if IsID(line) {
			ids[i] = line
		}
	}
	return ids, err
}

// CurrentBranch returns the branch that is checked out, or "" if HEAD is detached.
func (g Client) CurrentBranch(ctx context.Context) (string, error) {
	ref, err := g.Query(ctx, "symbolic-ref", "-q", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// Contains reports whether ancestor is commit or one of its ancestors.
func (g Client) Contains(ctx context.Context, commit, ancestor string) (bool, error) {
	if commit == ancestor {
		return true, nil
	}
	return g.Succeeds(ctx, "merge-base", "--is-ancestor", ancestor, commit)
}

// MergeBase returns the newest common ancestor of two commits. It fails if there is none.
func (g Client) MergeBase(ctx context.Context, a, b string) (string, error) {
	if a == b && IsID(a) {
		return a, nil
	}
	id, err := g.Output(ctx, "merge-base", a, b)
	if IsExitOne(err) {
		err = fmt.Errorf("%.12s and %.12s have no history in common; start the work again from the base", a, b)
	}
	return id, err
}

// CommitTree creates an unsigned commit and returns its id. It moves no ref.
func (g Client) CommitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.WithInput(strings.TrimSpace(strings.ReplaceAll(message, "\x00", ""))+"\n").Output(ctx, args...)
}

// CommitMessage returns a commit's message.
func (g Client) CommitMessage(ctx context.Context, commit string) (string, error) {
	object, err := g.Output(ctx, "cat-file", "commit", commit)
	_, message, _ := strings.Cut(object, "\n\n")
	return message, err
}

// AddTrailers appends trailers to a message, in one block with those that it already has.
func (g Client) AddTrailers(ctx context.Context, message string, trailers []string) (string, error) {
	args := []string{"interpret-trailers", "--no-divider", "--where=end", "--if-exists=replace", "--if-missing=add"}
	for _, trailer := range trailers {
		args = append(args, "--trailer", trailer)
	}
	return g.WithInput(strings.TrimSpace(message)+"\n").Output(ctx, args...)
}
