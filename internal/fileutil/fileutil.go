// Package fileutil says where the user's own files go, compares two, and replaces one safely.
package fileutil

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace goes through a second file, so that a crash or a full disk leaves either
// the old content or the new, and a link is replaced instead of followed.
func Replace(path string, data []byte, mode fs.FileMode) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".saving-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return os.Rename(file.Name(), path)
}

// Same reports whether two paths lead to one file, which must exist.
func Same(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// UserDir returns crux's folder in the one that an XDG variable names, or else in
// its default below the home. A relative one does not count, as it could be a project's.
func UserDir(variable, belowHome string) (string, error) {
	base := os.Getenv(variable)
	if !filepath.IsAbs(base) {
		base = filepath.Join(os.Getenv("HOME"), belowHome)
	}
	if !filepath.IsAbs(base) {
		return "", fmt.Errorf("set HOME or %s to an absolute path", variable)
	}
	return filepath.Join(base, "crux"), nil
}

// Resolve follows the links in an absolute path, as far as it exists.
func Resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path))
}

// Holds reports whether path is dir or below it, going by their names alone.
func Holds(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Exists reports whether there is a file, a folder or a link at path. A broken link counts.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
