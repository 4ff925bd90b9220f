package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// copyProjectFiles copies the project's untracked files that match patterns into the worktree.
func (w *worktree) copyProjectFiles(ctx context.Context, patterns []string) error {
	if len(patterns) == 0 && len(w.Copied) == 0 {
		return nil
	}
	sources, err := w.repo.globProject(patterns)
	if err != nil {
		return fmt.Errorf("worktrees.copy: %w", err)
	}
	tracked, err := w.git.List(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	copied := map[string]bool{}
	maps.Copy(copied, w.Copied)
	for path := range sources {
		copied[path] = true
	}
	for _, path := range tracked {
		delete(copied, path)
	}
	w.Copied = copied
	if err := w.saveNotes(); err != nil { // saved first, so that a kill cannot leave an unrecorded copy
		return err
	}
	for path, mode := range sources {
		if !copied[path] {
			continue
		}
		from := filepath.Join(string(w.repo.project), strings.TrimPrefix(path, w.repo.prefix+"/"))
		if err := errors.Join(ctx.Err(), w.copyInto(from, path, mode)); err != nil {
			return fmt.Errorf("copy %s into %s: %w", path, w.git.Dir, err)
		}
	}
	return nil
}

// globProject returns the modes of the files that match patterns, by their paths in the checkout. A
// link that a pattern names is followed. A link inside a matched folder stays a link.
func (r *Repo) globProject(patterns []string) (map[string]fs.FileMode, error) {
	found := map[string]fs.FileMode{}
	files := os.DirFS(string(r.project))
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if isGitOrCruxData(path) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := entry.Info()
		if err == nil && info.Mode().Type()&^fs.ModeSymlink == 0 {
			found[filepath.Join(r.prefix, path)] = info.Mode()
		}
		return err
	}
	for _, pattern := range patterns {
		paths, err := fs.Glob(files, filepath.Clean(pattern))
		if err != nil {
			return nil, fmt.Errorf("%q: %w", pattern, err)
		}
		for _, path := range paths {
			if err := fs.WalkDir(files, path, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return found, nil
}

// isGitOrCruxData reports whether a path in the project is one that worktrees.copy never copies.
func isGitOrCruxData(path string) bool {
	path += "/"
	isCruxData := strings.HasPrefix(path, ".crux/worktrees/") || strings.HasPrefix(path, ".crux/state/")
	return isCruxData || strings.Contains("/"+path, "/.git/")
}

// copyInto copies a file or a link to path in the worktree. It refuses to write through a link,
// because the copy would end up outside the worktree, or under a name that gets committed.
func (w *worktree) copyInto(from, path string, mode fs.FileMode) error {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(w.git.Dir, dir)); err == nil {
			return fmt.Errorf("%s is a link there; remove it, or name the file's real place in worktrees.copy", dir)
		}
	}
	to := filepath.Join(w.git.Dir, path)
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if err := os.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if mode.IsRegular() {
		return copyFile(from, to, mode.Perm())
	}
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(target, to)
}
