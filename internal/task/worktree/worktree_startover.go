package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"crux/internal/fileutil"
)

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
	if ctx.Err() != nil || !fileutil.Exists(w.gitPath("index")) { // then not even the base could be checked out
		return cause
	}
	tip, err := w.repo.baseTip(ctx, base)
	if err != nil {
		return err
	}
	head, _ := w.git.Resolve(ctx, "HEAD")
	if head != "" && head != w.DetachedAt && !isDisposable(w.name) {
		if err := w.repo.saveOnBranch(ctx, w.name, head); err != nil {
			return err
		}
	}
	aside := Aside{Branch: w.Branch, Dir: unusedSiblingDir(w.git.Dir), Cause: "git refused them: " + cause.Error()}
	if w.IsReleased {
		aside.Branch = ""
	}
	w.notes = notes{Workdir: w.Workdir, DetachedAt: tip, Copied: w.Copied, MovedFiles: append(w.MovedFiles, aside)}
	// Without an index, a kill from here on leaves no deletions that would pass for work.
	if err := errors.Join(w.setUndo("HEAD"), os.Remove(w.gitPath("index"))); err != nil {
		return err
	}
	fileutil.MakeTreeWritable(w.git.Dir)
	if err := moveFiles(w.git.Dir, aside.Dir, w.Workdir); err != nil {
		return errors.Join(cause, err)
	}
	if err := w.detach(ctx, tip); err != nil {
		return err
	}
	return w.reset(ctx)
}

// startOverWithSnapshot is startOver, after which the last snapshot is that of the worktree's files.
func (w *worktree) startOverWithSnapshot(ctx context.Context, cause error, base string) error {
	if err := w.startOver(ctx, cause, base); err != nil {
		return err
	}
	return copyIndex(w.gitPath("index"), w.scratchIndex)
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

// clearDir frees the place of a worktree that is not whole. It returns where its files are now, if it had any.
func clearDir(dir string) (string, error) {
	if hasNoFiles(dir) {
		return "", os.RemoveAll(dir)
	}
	aside := unusedSiblingDir(dir)
	return aside, os.Rename(dir, aside)
}

// unusedSiblingDir returns a free place beside a worktree.
func unusedSiblingDir(dir string) string {
	for n := 1; ; n++ {
		aside := filepath.Join(filepath.Dir(dir), "_"+filepath.Base(dir)+"-"+strconv.Itoa(n))
		if !fileutil.Exists(aside) {
			return aside
		}
	}
}
