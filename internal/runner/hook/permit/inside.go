package permit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Inside reports whether a path, which need not exist yet, leads into dir.
func Inside(dir, path string) bool {
	// Where ".." leads after a link, or "~" at all, depends on who reads the path.
	if slices.Contains(strings.Split(path, "/"), "..") || strings.HasPrefix(path, "~") {
		return false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path = filepath.Clean(path)
	for _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist); _, err = os.Lstat(path) {
		path = filepath.Dir(path)
	}
	root, rootErr := filepath.EvalSymlinks(dir)
	path, pathErr := filepath.EvalSymlinks(path)
	relative, err := filepath.Rel(root, path)
	return errors.Join(rootErr, pathErr, err) == nil && filepath.IsLocal(relative)
}
