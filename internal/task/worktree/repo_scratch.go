package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"crux/internal/task/worktree/git"
)

// scratchDir creates a private temporary folder. It also removes old ones that a killed process has
// left.
func (r *Repo) scratchDir() (dir string, remove func(), err error) {
	parent := filepath.Join(r.commonDir, "crux-scratch")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", nil, err
	}
	left, _ := os.ReadDir(parent)
	for _, entry := range left {
		info, err := entry.Info()
		if err == nil && entry.IsDir() && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
	dir, err = os.MkdirTemp(parent, "")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// scratchIndex returns a client with a temporary index that holds commit, and with an empty folder
// as its work tree.
func (r *Repo) scratchIndex(ctx context.Context, commit string) (g git.Client, remove func(), err error) {
	dir, remove, err := r.scratchDir()
	if err != nil {
		return g, nil, err
	}
	g = r.git
	g.Dir = filepath.Join(dir, "files")
	g.IndexFile = filepath.Join(dir, "index")
	g.Options = slices.Concat(g.Options, wholeTreeOptions, []string{"--git-dir=" + r.checkoutGitDir(), "--work-tree=" + g.Dir})
	if err := os.Mkdir(g.Dir, 0o700); err != nil {
		remove()
		return g, nil, err
	}
	if err := g.Run(ctx, "read-tree", commit); err != nil {
		remove()
		return g, nil, err
	}
	return g, remove, nil
}

// replaceEntries returns a copy of a tree in which some paths have new entries, given as "MODE ID".
func (r *Repo) replaceEntries(ctx context.Context, tree string, replaced map[string]string) (string, error) {
	if len(replaced) == 0 {
		return tree, nil
	}
	g, remove, err := r.scratchIndex(ctx, tree)
	if err != nil {
		return "", err
	}
	defer remove()
	var lines []string
	for path, entry := range replaced {
		lines = append(lines, entry+"\t"+path)
	}
	slices.Sort(lines) // removals first, in case a folder replaces a file
	if err := g.UpdateIndex(ctx, lines, "--replace", "--index-info"); err != nil {
		return "", err
	}
	return g.Output(ctx, "write-tree")
}
