package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"crux/internal/fileutil"
	"crux/internal/task/worktree/git"
)

// This file replaces the files of an agent's worktree, such that a kill loses none.

// setUndo notes what undo is to go back to.
func (w *worktree) setUndo(state string) error {
	w.Undo = state
	return w.saveNotes()
}

// undo takes back what has changed since guard.
func (w *worktree) undo(ctx context.Context) error {
	if w.Undo == "" {
		return nil
	}
	if isDisposable(w.name) { // whoever takes it fills it anew
		return w.setUndo("")
	}
	if !fileutil.Exists(w.gitPath("index")) {
		return w.reset(ctx)
	}
	now, err := w.takeSnapshot(ctx, w.Undo)
	if err != nil {
		return err
	}
	if err := w.logSweptTree(ctx, now.tree); err != nil {
		return err
	}
	if w.Undo == "HEAD" {
		return w.replaceFiles(ctx)
	}
	if err := w.scratchGit().Run(ctx, "read-tree", "--reset", "-u", w.Undo); err != nil {
		return err
	}
	return w.setUndo("")
}

// logSweptTree logs a tree before its files go, in case a person wrote one meanwhile.
func (w *worktree) logSweptTree(ctx context.Context, tree string) error {
	commit, err := w.git.CommitTree(ctx, tree, "Files that crux took out of "+w.name)
	if err != nil {
		return err
	}
	return w.git.Run(ctx, "update-ref", "--create-reflog", "-m", reflogAction, sweptRefs+w.name, commit)
}

// switchTo checks out a branch, moved to a commit, in place of the files of the last snapshot.
func (w *worktree) switchTo(ctx context.Context, branch, commit string) error {
	tip, err := w.git.Resolve(ctx, heads+branch)
	if err != nil {
		return err
	}
	w.Branch = branch
	w.IsReleased = false
	if err := w.setUndo("HEAD"); err != nil {
		return err
	}
	if err := w.attach(ctx, commit, tip); err != nil {
		return err
	}
	return w.replaceFiles(ctx)
}

// attach moves the task's branch from tip to commit, and points HEAD at it. No file changes.
func (w *worktree) attach(ctx context.Context, commit, tip string) error {
	if commit != tip {
		if err := w.repo.moveRef(ctx, heads+w.Branch, commit, tip); err != nil {
			return err
		}
	}
	return w.git.Run(ctx, "symbolic-ref", "HEAD", heads+w.Branch)
}

// replaceFiles has git track all of the last snapshot, so that a reset takes it away.
func (w *worktree) replaceFiles(ctx context.Context) error {
	if err := os.Rename(w.scratchIndex, w.gitPath("index")); err != nil {
		return err
	}
	return w.reset(ctx)
}

// reset makes the tracked files those of HEAD, all of them.
func (w *worktree) reset(ctx context.Context) error {
	if err := errors.Join(w.abortOperation(), os.RemoveAll(w.gitPath("info/sparse-checkout"))); err != nil {
		return err
	}
	index, err := w.git.ListIndex(ctx)
	if err != nil {
		return err
	}
	if err := w.git.ClearIndexFlags(ctx, index, false); err != nil {
		return err
	}
	writable := map[string]bool{}
	for _, entry := range index {
		makeParentsWritable(w.git.Dir, filepath.Dir(entry.Path), writable)
		// git leaves a submodule's files as they are. A set-up brings them back, without a download.
		if entry.Mode == git.GitlinkMode && isDisposable(w.name) {
			if err := fileutil.RemoveTree(filepath.Join(w.git.Dir, entry.Path)); err != nil {
				return err
			}
		}
	}
	if err := w.git.Run(ctx, "reset", "-q", "--hard"); err != nil {
		return err
	}
	w.SetupChanges = nil
	return errors.Join(os.MkdirAll(filepath.Join(w.git.Dir, w.Workdir), 0o755), w.setUndo(""))
}

// makeParentsWritable makes a folder in top, and those above it, writable. git only warns of a file
// that it cannot remove, which would then be the next task's.
func makeParentsWritable(top, dir string, done map[string]bool) {
	if done[dir] {
		return
	}
	done[dir] = true
	makeParentsWritable(top, filepath.Dir(dir), done)
	fileutil.MakeFolderWritable(filepath.Join(top, dir))
}

// abortOperation forgets a rebase or the like that the agent left unfinished.
func (w *worktree) abortOperation() (err error) {
	for _, operation := range operations {
		err = errors.Join(err, os.RemoveAll(w.gitPath(operation.file)))
	}
	return err
}
