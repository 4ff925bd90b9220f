package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"crux/internal/fileutil"
)

const (
	// movingLock is the reason in git's lock on a worktree that is between two places.
	movingLock = "crux is moving it"
	// maxRewritten bounds the size of a file in which paths are replaced.
	maxRewritten = 1 << 20
)

// recordOf returns this repository's folder for the worktree in dir, or "" if it has none.
func (r *Repo) recordOf(dir string) string {
	record := filepath.Join(r.common, "worktrees", filepath.Base(gitDir(dir)))
	if !exists(filepath.Join(record, "HEAD")) || nameAt(recordedPlace(record)) != nameAt(dir) {
		return ""
	}
	return record
}

// shield keeps `git worktree prune` from dropping a worktree's index until relink has run.
func (r *Repo) shield(dir string) error {
	record := r.recordOf(dir)
	if record == "" || exists(filepath.Join(record, "locked")) {
		return nil
	}
	return os.WriteFile(filepath.Join(record, "locked"), []byte(movingLock), 0o600)
}

// relink mends the paths in a worktree that has moved, or whose repository has. git's
// record changes last, so that after a kill it still says where the worktree was.
func (r *Repo) relink(ctx context.Context, dir string) error {
	record := r.recordOf(dir)
	if record == "" {
		return nil
	}
	old := recordedPlace(record)
	if old != dir || !sameFile(gitDir(dir), record) {
		if err := r.relinkSubmodules(ctx, dir, record); err != nil {
			return err
		}
		if err := fileutil.Replace(filepath.Join(dir, ".git"), []byte("gitdir: "+record+"\n"), 0o644); err != nil {
			return err
		}
	}
	if old != dir {
		if err := r.rewritePaths(ctx, dir, old); err != nil {
			return err
		}
		if err := fileutil.Replace(filepath.Join(record, "gitdir"), []byte(filepath.Join(dir, ".git")+"\n"), 0o644); err != nil {
			return err
		}
	}
	if lock := filepath.Join(record, "locked"); readLine(lock) == movingLock {
		return os.Remove(lock)
	}
	return nil
}

// relinkSubmodules does what `git worktree move` refuses to: a submodule and its folder in
// the record name each other by relative paths.
func (r *Repo) relinkSubmodules(ctx context.Context, dir, record string) error {
	if !exists(filepath.Join(record, "modules")) {
		return nil
	}
	modules := "/worktrees/" + filepath.Base(record) + "/modules/"
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ".git" {
			return ctx.Err() // a folder that is closed to us has none
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		_, name, found := strings.Cut(readLine(path), modules)
		module := filepath.Join(record, "modules", name)
		if !found || !exists(module) {
			return nil
		}
		if err := r.git.do(ctx, "config", "--file", filepath.Join(module, "config"), "core.worktree", filepath.Dir(path)); err != nil {
			return err
		}
		return fileutil.Replace(path, []byte("gitdir: "+module+"\n"), 0o644)
	})
}

// rewritePaths puts a worktree's new path for its old one in the links and text files that
// git does not track. Installed trees are full of it: the scripts of a Python venv, pnpm's
// launchers, CMake's cache.
func (r *Repo) rewritePaths(ctx context.Context, dir, old string) error {
	untracked, err := git{dir: dir, mark: r.git.mark}.list(ctx, "ls-files", "-z", "--others")
	if err != nil {
		return err
	}
	whole := regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(old, "\ufffd")) + `($|[^\w.+-])`)
	replace := func(text []byte) []byte {
		if !bytes.Contains(text, []byte(old)) || bytes.IndexByte(text, 0) >= 0 {
			return text
		}
		return whole.ReplaceAll(text, []byte(strings.ReplaceAll(dir, "$", "$$")+"${1}"))
	}
	for _, name := range untracked {
		err := rewriteFile(filepath.Join(dir, name), replace)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return ctx.Err()
}

// rewriteFile replaces a file and does not write into it, as a package store may share it.
func rewriteFile(path string, replace func([]byte) []byte) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		return rewriteLink(path, replace)
	}
	if !info.Mode().IsRegular() || info.Size() > maxRewritten {
		return nil
	}
	before, err := os.ReadFile(path)
	after := replace(before)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	return fileutil.Replace(path, after, info.Mode().Perm())
}

func rewriteLink(path string, replace func([]byte) []byte) error {
	before, err := os.Readlink(path)
	after := string(replace([]byte(before)))
	if err != nil || before == after {
		return err
	}
	_ = os.Remove(path + fileutil.Incomplete) // a kill may have left it
	if err := os.Symlink(after, path+fileutil.Incomplete); err != nil {
		return err
	}
	return os.Rename(path+fileutil.Incomplete, path)
}
