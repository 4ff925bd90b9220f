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
	"crux/internal/project"
	"crux/internal/task/worktree/git"
)

const (
	// moveLockReason is the text of git's lock on a worktree while crux moves it.
	moveLockReason = "crux is moving it"
	// maxRewriteSize is the size of the largest file in which paths are replaced.
	maxRewriteSize = 1 << 20
)

// adminDirOf returns this repository's admin dir for the worktree in dir, or "" if it has none.
func (r *Repo) adminDirOf(dir string) string {
	adminDir := filepath.Join(r.commonDir, "worktrees", filepath.Base(gitDir(dir)))
	if !fileutil.Exists(filepath.Join(adminDir, "HEAD")) || project.WorktreeName(registeredDir(adminDir)) != project.WorktreeName(dir) {
		return ""
	}
	return adminDir
}

// lockForMove keeps `git worktree prune` from deleting a worktree's index until relink has run.
func (r *Repo) lockForMove(dir string) error {
	adminDir := r.adminDirOf(dir)
	if adminDir == "" || fileutil.Exists(filepath.Join(adminDir, "locked")) {
		return nil
	}
	return os.WriteFile(filepath.Join(adminDir, "locked"), []byte(moveLockReason), 0o600)
}

// relink repairs the paths in a worktree after it or its repository has moved. The admin dir is
// updated last, so that after a kill it still says where the worktree was.
func (r *Repo) relink(ctx context.Context, dir string) error {
	adminDir := r.adminDirOf(dir)
	if adminDir == "" {
		return nil
	}
	old := registeredDir(adminDir)
	if old != dir || !sameFile(gitDir(dir), adminDir) {
		if err := r.relinkSubmodules(ctx, dir, adminDir); err != nil {
			return err
		}
		if err := fileutil.Replace(filepath.Join(dir, ".git"), []byte("gitdir: "+adminDir+"\n"), 0o644); err != nil {
			return err
		}
	}
	if old != dir {
		if err := r.rewritePaths(ctx, dir, old); err != nil {
			return err
		}
		if err := fileutil.Replace(filepath.Join(adminDir, "gitdir"), []byte(filepath.Join(dir, ".git")+"\n"), 0o644); err != nil {
			return err
		}
	}
	lock := filepath.Join(adminDir, "locked")
	if readText(lock) == moveLockReason {
		return os.Remove(lock)
	}
	return nil
}

// relinkSubmodules repairs the relative paths by which each submodule and its folder in the admin
// dir refer to each other. `git worktree move` refuses a worktree with submodules.
func (r *Repo) relinkSubmodules(ctx context.Context, dir, adminDir string) error {
	if !fileutil.Exists(filepath.Join(adminDir, "modules")) {
		return nil
	}
	modules := "/worktrees/" + filepath.Base(adminDir) + "/modules/"
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != ".git" {
			return ctx.Err() // an unreadable folder is skipped
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		_, name, found := strings.Cut(readText(path), modules)
		module := filepath.Join(adminDir, "modules", name)
		if !found || !fileutil.Exists(module) {
			return nil
		}
		configFile := filepath.Join(module, "config")
		if err := r.git.Run(ctx, "config", "--file", configFile, "core.worktree", filepath.Dir(path)); err != nil {
			return err
		}
		return fileutil.Replace(path, []byte("gitdir: "+module+"\n"), 0o644)
	})
}

// rewritePaths replaces a worktree's old path with its new one in untracked links and text files.
// Installed dependencies often contain the path: the scripts of a Python venv, pnpm's launchers,
// CMake's cache.
func (r *Repo) rewritePaths(ctx context.Context, dir, old string) error {
	untracked, err := git.Client{Dir: dir, Mark: r.git.Mark}.List(ctx, "ls-files", "-z", "--others")
	if err != nil {
		return err
	}
	oldPath := regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(old, "\ufffd")) + `($|[^\w.+-])`)
	replace := func(text []byte) []byte {
		if !bytes.Contains(text, []byte(old)) || bytes.IndexByte(text, 0) >= 0 {
			return text
		}
		return oldPath.ReplaceAll(text, []byte(strings.ReplaceAll(dir, "$", "$$")+"${1}"))
	}
	for _, name := range untracked {
		err := rewriteFile(filepath.Join(dir, name), replace)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return ctx.Err()
}

// rewriteFile replaces a file instead of writing into it, because it may be a hard link into a
// package store.
func rewriteFile(path string, replace func([]byte) []byte) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		return rewriteLink(path, replace)
	}
	if !info.Mode().IsRegular() || info.Size() > maxRewriteSize {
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
	_ = os.Remove(path + fileutil.IncompleteSuffix) // a kill may have left it
	if err := os.Symlink(after, path+fileutil.IncompleteSuffix); err != nil {
		return err
	}
	return os.Rename(path+fileutil.IncompleteSuffix, path)
}
