package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"crux/internal/fileutil"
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
	if !exists(w.gitPath("index")) {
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
	if err := w.scratchGit().do(ctx, "read-tree", "--reset", "-u", w.Undo); err != nil {
		return err
	}
	return w.setUndo("")
}

// logSweptTree logs a tree before its files go, in case a person wrote one meanwhile.
func (w *worktree) logSweptTree(ctx context.Context, tree string) error {
	commit, err := w.git.commit(ctx, tree, "Files that crux took out of "+w.name)
	if err != nil {
		return err
	}
	return w.git.do(ctx, "update-ref", "--create-reflog", "-m", reflogAction, sweptRefs+w.name, commit)
}

// switchTo checks out a branch, moved to a commit, in place of the files of the last snapshot.
func (w *worktree) switchTo(ctx context.Context, branch, commit string) error {
	tip, err := w.git.find(ctx, heads+branch)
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
	return w.git.do(ctx, "symbolic-ref", "HEAD", heads+w.Branch)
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
	index, err := w.git.staged(ctx)
	if err != nil {
		return err
	}
	if err := w.git.unflag(ctx, index, false); err != nil {
		return err
	}
	writable := map[string]bool{}
	for _, entry := range index {
		makeParentsWritable(w.git.dir, filepath.Dir(entry.path), writable)
		// git leaves a submodule's files as they are. A set-up brings them back, without a download.
		if entry.mode == gitlinkMode && isDisposable(w.name) {
			if err := fileutil.RemoveTree(filepath.Join(w.git.dir, entry.path)); err != nil {
				return err
			}
		}
	}
	if err := w.git.do(ctx, "reset", "-q", "--hard"); err != nil {
		return err
	}
	w.SetupChanges = nil
	return errors.Join(os.MkdirAll(filepath.Join(w.git.dir, w.Workdir), 0o755), w.setUndo(""))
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

// Aside is the files of a worktree that git refused, which are now in a folder of their own.
type Aside struct {
	// Branch is that of the task that they belong to, if any.
	Branch string `json:"Branch"`
	Dir    string `json:"Dir"`
	Cause  string `json:"Cause"`
}

// startOver moves all files out of a worktree that git refuses to work in, and checks
// out the base there. The agent's folder itself stays, as its process is in there.
func (w *worktree) startOver(ctx context.Context, cause error, base string) error {
	if ctx.Err() != nil || !exists(w.gitPath("index")) { // then not even the base could be checked out
		return cause
	}
	tip, err := w.repo.baseTip(ctx, base)
	if err != nil {
		return err
	}
	if head, _ := w.git.find(ctx, "HEAD"); head != "" && head != w.DetachedAt && !isDisposable(w.name) {
		if err := w.repo.saveOnBranch(ctx, w.name, head); err != nil {
			return err
		}
	}
	aside := Aside{Branch: w.Branch, Dir: unusedSiblingDir(w.git.dir), Cause: "git refused them: " + cause.Error()}
	if w.IsReleased {
		aside.Branch = ""
	}
	w.notes = notes{Workdir: w.Workdir, DetachedAt: tip, Copied: w.Copied, MovedFiles: append(w.MovedFiles, aside)}
	// Without an index, a kill from here on leaves no deletions that would pass for work.
	if err := errors.Join(w.setUndo("HEAD"), os.Remove(w.gitPath("index"))); err != nil {
		return err
	}
	fileutil.MakeTreeWritable(w.git.dir)
	if err := moveFiles(w.git.dir, aside.Dir, w.Workdir); err != nil {
		return errors.Join(cause, err)
	}
	if err := w.git.do(ctx, "update-ref", "--no-deref", "HEAD", tip); err != nil {
		return err
	}
	return w.reset(ctx)
}

// moveFiles empties a folder into another, but for its .git and the folders on the path keep.
func moveFiles(from, to, keep string) error {
	files, err := os.ReadDir(from)
	if err := errors.Join(err, os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	first, rest, _ := strings.Cut(keep, "/")
	for _, file := range files {
		source := filepath.Join(from, file.Name())
		target := filepath.Join(to, file.Name())
		switch {
		case file.Name() == ".git":
		case file.Name() == first && file.IsDir():
			err = errors.Join(err, moveFiles(source, target, rest))
		default:
			err = errors.Join(err, os.Rename(source, target))
		}
	}
	return err
}
