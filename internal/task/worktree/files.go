package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"crux/internal/fileutil"
	"crux/internal/project"
)

// gitDir returns the folder in which git keeps a checkout's HEAD and index.
func gitDir(dir string) string {
	dotGit := filepath.Join(dir, ".git")
	if target, ok := strings.CutPrefix(readText(dotGit), "gitdir: "); ok {
		return absPath(dir, target)
	}
	return dotGit
}

// absPath returns path if it is absolute, and otherwise joins it to dir.
func absPath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// readText returns a file's content without its final newline, or "" if the file cannot be read.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSuffix(string(data), "\n")
}

// sameFile reports whether two paths lead to one file. Equal paths count even if the file is gone.
func sameFile(a, b string) bool { return a == b || fileutil.SameFile(a, b) }

// sameContent reports whether two regular files have the same bytes and the same executable bit.
func sameContent(a, b string) bool {
	first, firstErr := os.Lstat(a)
	second, secondErr := os.Lstat(b)
	if firstErr != nil || secondErr != nil || !first.Mode().IsRegular() || !second.Mode().IsRegular() {
		return false
	}
	if first.Size() != second.Size() || first.Mode()&0o100 != second.Mode()&0o100 {
		return false
	}
	firstData, firstErr := os.ReadFile(a)
	secondData, secondErr := os.ReadFile(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(firstData, secondData)
}

// isFolder reports whether path is a folder. A link to a folder does not count.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// hasNoFiles reports whether a folder is missing, is empty, or holds only a worktree's .git file.
func hasNoFiles(dir string) bool {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return errors.Is(err, os.ErrNotExist)
	}
	return !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() != ".git" || entry.IsDir() })
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are well-formed
		return matched
	})
}

// fingerprint hashes the names, sizes and modification times of a file, or of the first files in a
// folder. It returns "" if there is no file.
func fingerprint(path string) string {
	const maxFiles = 500
	var lines []string
	_ = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if len(lines) == maxFiles {
			return fs.SkipAll
		}
		if err != nil || entry.IsDir() {
			return nil
		}
		if info, err := os.Lstat(file); err == nil {
			lines = append(lines, fmt.Sprint(strings.TrimPrefix(file, path), info.Size(), info.ModTime().UnixNano()))
		}
		return nil
	})
	if lines == nil {
		return ""
	}
	return project.Key(strings.Join(lines, "\n"))
}

func copyFile(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// copyIndex copies an index with its modification time, which git uses to decide which files it
// must read again.
func copyIndex(from, to string) error {
	if err := errors.Join(os.RemoveAll(to), os.RemoveAll(to+".lock")); err != nil {
		return err
	}
	info, err := os.Stat(from)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(copyFile(from, to, info.Mode()), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// makeIgnoredFolder creates a private folder that git ignores.
func makeIgnoredFolder(dir string) error {
	ignore := filepath.Join(dir, ".gitignore")
	if readText(ignore) != "" {
		return nil
	}
	return errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(ignore, []byte("*\n"), 0o600))
}

// removeIfEmpty removes a folder that holds nothing but ignoredFiles and the Finder's .DS_Store.
func removeIfEmpty(dir string, ignoredFiles ...string) {
	ignoredFiles = append(ignoredFiles, ".DS_Store")
	entries, err := os.ReadDir(dir)
	other := func(entry os.DirEntry) bool { return !slices.Contains(ignoredFiles, entry.Name()) }
	if errors.Is(err, os.ErrNotExist) || slices.ContainsFunc(entries, other) {
		return
	}
	for _, name := range ignoredFiles {
		_ = os.Remove(filepath.Join(dir, name))
	}
	_ = os.Remove(dir) // it may be a mount point
}

// listFiles returns the first few files in sorted order, for a message.
func listFiles(files []string) string {
	const limit = 10
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	if len(files) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(files[:limit], ", "), len(files)-limit)
	}
	return strings.Join(files, ", ")
}
