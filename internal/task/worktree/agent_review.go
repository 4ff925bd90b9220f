package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"crux/internal/config"
	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/internal/task/worktree/git"
)

// CheckOutForReview checks out a commit of branch, with the copied files, in the reviewer's own
// review worktree. It returns the project's folder in that worktree.
func (r *Repo) CheckOutForReview(ctx context.Context, reviewer, branch, commit string, work config.Work) (string, error) {
	if !git.IsID(commit) {
		return "", fmt.Errorf("%q is not a commit id", commit)
	}
	w, err := r.acquire(ctx, reviewPrefix+worktreeName(reviewer), work.Base)
	if err != nil {
		return "", err
	}
	defer w.unlock()
	w.Branch = branch // so that `crux clean` keeps the worktree while the task is open
	if err := w.saveNotes(); err != nil {
		return "", err
	}
	if err := w.detach(ctx, commit); err != nil {
		return "", err
	}
	// The adapter's file is kept. Otherwise each review would cause a notice that it was written.
	if err := w.checkOutClean(ctx, "**/"+adapterFile); err != nil {
		return "", err
	}
	dir := filepath.Join(w.git.Dir, r.prefix)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return dir, w.copyProjectFiles(ctx, work.Copy)
}

// ReviewDir returns the folder in the review worktree that corresponds to a workdir. It returns
// false if the reviewer could not start there, because the commit lacks the folder or a file that
// the command line names. It runs no git.
func (r *Repo) ReviewDir(reviewer, workdir string, commandLine []string) (string, bool) {
	workdir = absPath(string(r.project), workdir)
	inside, err := r.pathInCheckout(workdir)
	if err != nil || !filepath.IsLocal(inside) {
		return "", false
	}
	top, found := findWorktree(r.project.WorktreeParents(r.layout()), reviewPrefix+worktreeName(reviewer))
	if !found {
		return "", false
	}
	dir := filepath.Join(top, inside)
	isMissingThere := func(word string) bool {
		return fileutil.Exists(absPath(workdir, word)) && !fileutil.Exists(absPath(dir, word))
	}
	return dir, fileutil.Exists(dir) && !slices.ContainsFunc(commandLine, isMissingThere)
}

// ReviewDirOnNode is ReviewDir for a node's mirror.
func ReviewDirOnNode(proj project.Project, reviewer, workdir string) (string, bool) {
	return NodeRepo(proj).ReviewDir(reviewer, workdir, nil)
}
