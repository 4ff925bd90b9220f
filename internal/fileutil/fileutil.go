// Package fileutil holds the file helpers that several packages share. This file compares paths and
// replaces a file atomically, read.go reads untrusted settings, and move.go moves, copies and
// removes folders.
package fileutil

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace writes a file atomically, through a temporary file. A crash or a full disk leaves either
// the old content or the new. A symlink at path is replaced, not followed.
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

// SameFile reports whether two paths lead to the same existing file.
func SameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// UserDir returns crux's folder inside the folder that an XDG variable names, or inside its
// default, belowHome. A relative value is ignored, because it could point into a project.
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

// Resolve follows the symlinks in an absolute path. The part of the path that does not exist stays
// as it is.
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

// Contains reports whether path is dir or is inside it. It compares the names, and follows no
// links.
func Contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Exists reports whether there is a file, a folder or a link at path. A broken link counts.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
