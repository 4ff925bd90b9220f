package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"crux/internal/fileutil"
	"crux/internal/task/worktree/git"
)

// This file replaces the files of a worktree in such a way that a kill loses no work.

// setUndo stores the state that undo will restore: a tree, "HEAD", or "" for none.
func (w *worktree) setUndo(state string) error {
	w.Undo = state
	return w.saveNotes()
}

// undo restores the state that setUndo stored, if there is one.
func (w *worktree) undo(ctx context.Context) error {
	if w.Undo == "" {
		return nil
	}
	if isDisposable(w.name) { // its next user checks it out again anyway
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

// logSweptTree saves a tree under sweptRefs before its files are removed, in case a person edited
// one of them in the meantime.
func (w *worktree) logSweptTree(ctx context.Context, tree string) error {
	commit, err := w.git.CommitTree(ctx, tree, "Files that crux took out of "+w.name)
	if err != nil {
		return err
	}
	return w.git.Run(ctx, "update-ref", "--create-reflog", "-m", reflogAction, sweptRefs+w.name, commit)
}

// switchTo moves branch to commit and checks it out. The files of the last snapshot are removed, so
// the caller must have saved them.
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

// attach moves the task's branch from tip to commit, and points HEAD at the branch. It changes no
// file.
func (w *worktree) attach(ctx context.Context, commit, tip string) error {
	if commit != tip {
		if err := w.repo.moveRef(ctx, heads+w.Branch, commit, tip); err != nil {
			return err
		}
	}
	return w.git.Run(ctx, "symbolic-ref", "HEAD", heads+w.Branch)
}

// replaceFiles checks out HEAD in place of the last snapshot. It first makes the scratch index the
// real one, so that the reset also removes the snapshot's untracked files.
func (w *worktree) replaceFiles(ctx context.Context) error {
	if err := os.Rename(w.scratchIndex, w.gitPath("index")); err != nil {
		return err
	}
	return w.reset(ctx)
}

// reset makes every tracked file match HEAD, including those that git was told to skip.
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
		// git leaves a submodule's files alone, so they are removed here. The setup command
		// restores them without a download.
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

// makeParentsWritable makes dir and the folders above it writable, up to top. git only warns about
// a file that it cannot remove, and that file would then become part of the next task.
func makeParentsWritable(top, dir string, done map[string]bool) {
	if done[dir] {
		return
	}
	done[dir] = true
	makeParentsWritable(top, filepath.Dir(dir), done)
	fileutil.MakeFolderWritable(filepath.Join(top, dir))
}

// abortOperation discards a rebase, a merge or the like that the agent left unfinished.
func (w *worktree) abortOperation() (err error) {
	for _, operation := range operations {
		err = errors.Join(err, os.RemoveAll(w.gitPath(operation.file)))
	}
	return err
}
