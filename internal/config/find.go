package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"crux/internal/project"
)

// ErrNotFound reports that a folder belongs to no crux project.
var ErrNotFound = errors.New("no .crux/config.yaml")

// Find returns the absolute path of the team file in dir or in the nearest folder above it.
// It resolves symbolic links up to the project's folder, so that every path into a project
// gives the same result. A team file that is itself a link is not resolved.
func Find(dir string) (path string, err error) {
	start, err := filepath.Abs(dir)
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if err != nil {
		return "", fmt.Errorf("look for a team file: %w", err)
	}
	// In a worktree, use the project's team file, since an agent may change the worktree's copy.
	owner := string(project.OfWorktree(start))
	if owner != "" {
		if _, err := os.Stat(filepath.Join(owner, ".crux")); err != nil {
			return "", fmt.Errorf("%s is in a worktree of %s, which is gone; if the project has moved, run `crux up` in its new place",
				start, owner)
		}
		start = owner
	}
	for dir = start; ; dir = filepath.Dir(dir) {
		path, err := findIn(dir)
		if err != nil {
			return "", err
		}
		if path != "" {
			return filepath.Join(string(project.At(dir)), ".crux", filepath.Base(path)), nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("%w in %s or a folder above it; run `crux init` to write one", ErrNotFound, start)
		}
	}
}

func findIn(dir string) (found string, err error) {
	for _, name := range []string{"config.yaml", "config.yml"} {
		path := filepath.Join(dir, ".crux", name)
		// Lstat, so that a dangling link is reported instead of being passed
		// over in favour of an outer project.
		_, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		case err != nil:
			return "", fmt.Errorf("look for a team file: %w", err)
		case found != "":
			return "", fmt.Errorf("both %s and %s exist; remove one of them", found, path)
		default:
			found = path
		}
	}
	return found, nil
}

// Root returns the project folder of a team file.
func Root(path string) string {
	return filepath.Dir(filepath.Dir(path))
}
