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

// guard notes what undo is to go back to.
func (t *tree) guard(state string) error {
	t.Undo = state
	return t.note()
}

// undo takes back what has changed since guard.
func (t *tree) undo(ctx context.Context) error {
	if t.Undo == "" {
		return nil
	}
	if disposable(t.name) { // whoever takes it fills it anew
		return t.guard("")
	}
	if !exists(t.file("index")) {
		return t.reset(ctx)
	}
	now, err := t.snapshot(ctx, t.Undo)
	if err != nil {
		return err
	}
	if err := t.keep(ctx, now.tree); err != nil {
		return err
	}
	if t.Undo == "HEAD" {
		return t.replaceFiles(ctx)
	}
	if err := t.scratch().do(ctx, "read-tree", "--reset", "-u", t.Undo); err != nil {
		return err
	}
	return t.guard("")
}

// keep logs a tree before its files go, in case a person wrote one meanwhile.
func (t *tree) keep(ctx context.Context, tree string) error {
	commit, err := t.git.commit(ctx, tree, "Files that crux took out of "+t.name)
	if err != nil {
		return err
	}
	return t.git.do(ctx, "update-ref", "--create-reflog", "-m", ownAction, sweptRef+t.name, commit)
}

// switchTo checks out a branch, moved to a commit, in place of the files of the last snapshot.
func (t *tree) switchTo(ctx context.Context, branch, commit string) error {
	tip, err := t.git.find(ctx, heads+branch)
	if err != nil {
		return err
	}
	t.Branch = branch
	t.Released = false
	if err := t.guard("HEAD"); err != nil {
		return err
	}
	if err := t.attach(ctx, commit, tip); err != nil {
		return err
	}
	return t.replaceFiles(ctx)
}

// attach moves the task's branch from tip to commit, and points HEAD at it. No file changes.
func (t *tree) attach(ctx context.Context, commit, tip string) error {
	if commit != tip {
		if err := t.repo.move(ctx, heads+t.Branch, commit, tip); err != nil {
			return err
		}
	}
	return t.git.do(ctx, "symbolic-ref", "HEAD", heads+t.Branch)
}

// replaceFiles has git track all of the last snapshot, so that a reset takes it away.
func (t *tree) replaceFiles(ctx context.Context) error {
	if err := os.Rename(t.scratchIndex, t.file("index")); err != nil {
		return err
	}
	return t.reset(ctx)
}

// reset makes the tracked files those of HEAD, all of them.
func (t *tree) reset(ctx context.Context) error {
	if err := errors.Join(t.dropOperation(), os.RemoveAll(t.file("info/sparse-checkout"))); err != nil {
		return err
	}
	index, err := t.git.staged(ctx)
	if err != nil {
		return err
	}
	if err := t.git.unflag(ctx, index, false); err != nil {
		return err
	}
	opened := map[string]bool{}
	for _, entry := range index {
		openFolder(t.git.dir, filepath.Dir(entry.path), opened)
		// git leaves a submodule's files as they are. A set-up brings them back, without a download.
		if entry.mode == gitlinkMode && disposable(t.name) {
			if err := fileutil.RemoveTree(filepath.Join(t.git.dir, entry.path)); err != nil {
				return err
			}
		}
	}
	if err := t.git.do(ctx, "reset", "-q", "--hard"); err != nil {
		return err
	}
	t.Made = nil
	return errors.Join(os.MkdirAll(filepath.Join(t.git.dir, t.Workdir), 0o755), t.guard(""))
}

// openFolder makes a folder in top, and those above it, writable. git only warns of a file
// that it cannot remove, which would then be the next task's.
func openFolder(top, dir string, opened map[string]bool) {
	if opened[dir] {
		return
	}
	opened[dir] = true
	openFolder(top, filepath.Dir(dir), opened)
	fileutil.OpenFolder(filepath.Join(top, dir))
}

// dropOperation forgets a rebase or the like that the agent left unfinished.
func (t *tree) dropOperation() (err error) {
	for _, operation := range operations {
		err = errors.Join(err, os.RemoveAll(t.file(operation.file)))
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
func (t *tree) startOver(ctx context.Context, cause error, base string) error {
	if ctx.Err() != nil || !exists(t.file("index")) { // then not even the base could be checked out
		return cause
	}
	tip, err := t.repo.baseTip(ctx, base)
	if err != nil {
		return err
	}
	if head, _ := t.git.find(ctx, "HEAD"); head != "" && head != t.Start && !disposable(t.name) {
		if err := t.repo.shelve(ctx, t.name, head); err != nil {
			return err
		}
	}
	aside := Aside{Branch: t.Branch, Dir: asideOf(t.git.dir), Cause: "git refused them: " + cause.Error()}
	if t.Released {
		aside.Branch = ""
	}
	t.notes = notes{Workdir: t.Workdir, Start: tip, Copied: t.Copied, Aside: append(t.Aside, aside)}
	// Without an index, a kill from here on leaves no deletions that would pass for work.
	if err := errors.Join(t.guard("HEAD"), os.Remove(t.file("index"))); err != nil {
		return err
	}
	fileutil.OpenUp(t.git.dir)
	if err := moveFiles(t.git.dir, aside.Dir, t.Workdir); err != nil {
		return errors.Join(cause, err)
	}
	if err := t.git.do(ctx, "update-ref", "--no-deref", "HEAD", tip); err != nil {
		return err
	}
	return t.reset(ctx)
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
