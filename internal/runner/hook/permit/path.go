package permit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsInside reports whether a path is in dir once links are followed. The path need not exist yet.
func IsInside(dir, path string) bool {
	// Programs disagree on where ".." leads after a link, and on whether "~" is the home folder.
	if slices.Contains(strings.Split(path, "/"), "..") || strings.HasPrefix(path, "~") {
		return false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	root, rootErr := filepath.EvalSymlinks(dir)
	path, pathErr := filepath.EvalSymlinks(existingPart(filepath.Clean(path)))
	relative, err := filepath.Rel(root, path)
	return errors.Join(rootErr, pathErr, err) == nil && filepath.IsLocal(relative)
}

// existingPart returns path, or its nearest parent that exists.
func existingPart(path string) string {
	for {
		_, err := os.Lstat(path)
		if !errors.Is(err, fs.ErrNotExist) {
			return path
		}
		path = filepath.Dir(path)
	}
}
