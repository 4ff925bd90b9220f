package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"crux/internal/config"
	"crux/internal/project"
)

// CheckOutForReview puts a commit of branch, with the copied files, in a worktree that
// only this reviewer has. It returns the project's folder in there.
func (r *Repo) CheckOutForReview(ctx context.Context, reviewer, branch, commit string, work config.Work) (string, error) {
	if !isID(commit) {
		return "", fmt.Errorf("%q names no commit", commit)
	}
	t, err := r.take(ctx, reviewTree+folder(reviewer), work.Base)
	if err != nil {
		return "", err
	}
	defer t.unlock()
	t.Branch = branch // so that `crux clean` leaves it while the task is open
	if err := t.note(); err != nil {
		return "", err
	}
	if err := t.detach(ctx, commit); err != nil {
		return "", err
	}
	// Without the adapter's file, each review would bring a notice that it was written.
	if err := t.fill(ctx, "**/"+adapterFile); err != nil {
		return "", err
	}
	dir := filepath.Join(t.git.dir, r.prefix)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return dir, t.copyIn(ctx, work.Copy)
}

// ReviewDir returns the counterpart of a workdir in what CheckOutForReview made. It
// reports false if the reviewer could not start there: the commit lacks the folder, or
// a file that its command line names. It runs no git.
func (r *Repo) ReviewDir(reviewer, workdir string, commandLine []string) (string, bool) {
	workdir = within(string(r.root), workdir)
	inside, err := r.inCheckout(workdir)
	if err != nil || !filepath.IsLocal(inside) {
		return "", false
	}
	var homes []string
	for _, area := range r.layout().Areas() {
		homes = append(homes, area.Dir)
	}
	top, found := findIn(append(homes, r.root.InnerWorktrees()), reviewTree+folder(reviewer))
	if !found {
		return "", false
	}
	dir := filepath.Join(top, inside)
	leftBehind := func(word string) bool { return exists(within(workdir, word)) && !exists(within(dir, word)) }
	return dir, exists(dir) && !slices.ContainsFunc(commandLine, leftBehind)
}

// ReviewDirOnNode is ReviewDir in a node's mirror.
func ReviewDirOnNode(root project.Project, reviewer, workdir string) (string, bool) {
	return OnNode(root).ReviewDir(reviewer, workdir, nil)
}
