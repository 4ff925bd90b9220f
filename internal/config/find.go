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

// Find returns the absolute path of the team file in dir or the nearest folder
// above it. Symbolic links are resolved as far as the project's folder, so every
// way into a project names the same one; a linked file stays part of it.
func Find(dir string) (path string, err error) {
	start, err := filepath.Abs(dir)
	if err == nil {
		start, err = filepath.EvalSymlinks(start)
	}
	if err != nil {
		return "", fmt.Errorf("look for a team file: %w", err)
	}
	// A worktree's copy of the team file is the agent's to change.
	if owner := string(project.OfWorktree(start)); owner != "" {
		if _, err := os.Stat(filepath.Join(owner, ".crux")); err != nil {
			return "", fmt.Errorf("%s is in a worktree of %s, which is gone; if the project has moved, run `crux up` in its new place", start, owner)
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
