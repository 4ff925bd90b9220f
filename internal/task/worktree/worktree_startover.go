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

// MovedFiles describes files that were moved out of a worktree into a folder of their own, because
// git could not work with them.
type MovedFiles struct {
	// Branch is the branch of the task that the files belong to, or "".
	Branch string `json:"Branch"`
	Dir    string `json:"Dir"`
	Cause  string `json:"Cause"`
}

// startOver moves all files out of a worktree in which git fails with cause, and checks out the
// base there. The agent's workdir itself stays, because the agent's process is running in it.
func (w *worktree) startOver(ctx context.Context, cause error, base string) error {
	// Without an index, even the first checkout of the base has failed, so starting over would not
	// help.
	if ctx.Err() != nil || !fileutil.Exists(w.gitPath("index")) {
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
	aside := MovedFiles{Branch: w.Branch, Dir: unusedSiblingDir(w.git.Dir), Cause: "git refused them: " + cause.Error()}
	if w.IsReleased {
		aside.Branch = ""
	}
	w.notes = notes{Workdir: w.Workdir, DetachedAt: tip, Copied: w.Copied, MovedFiles: append(w.MovedFiles, aside)}
	// The index is removed first. Otherwise, after a kill, the moved files would look like
	// deletions by the agent.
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

// startOverWithSnapshot is startOver, and then makes the scratch index match the worktree's files,
// as switchTo requires.
func (w *worktree) startOverWithSnapshot(ctx context.Context, cause error, base string) error {
	if err := w.startOver(ctx, cause, base); err != nil {
		return err
	}
	return copyIndex(w.gitPath("index"), w.scratchIndex)
}

// moveFiles moves the content of one folder into another. It leaves .git, and the folders on the
// relative path keep.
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

// clearDir removes the folder of a broken worktree. If it holds files, it is renamed instead, and
// clearDir returns the new path.
func clearDir(dir string) (string, error) {
	if hasNoFiles(dir) {
		return "", os.RemoveAll(dir)
	}
	aside := unusedSiblingDir(dir)
	return aside, os.Rename(dir, aside)
}

// unusedSiblingDir returns an unused path beside a worktree, of the form _NAME-1.
func unusedSiblingDir(dir string) string {
	for n := 1; ; n++ {
		aside := filepath.Join(filepath.Dir(dir), "_"+filepath.Base(dir)+"-"+strconv.Itoa(n))
		if !fileutil.Exists(aside) {
			return aside
		}
	}
}
