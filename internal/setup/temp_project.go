package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/tmux"
)

// NewTempProject prepares an empty project in a temporary folder, named for its purpose.
func NewTempProject(purpose string) (project.Project, error) {
	dir, err := os.MkdirTemp("", "crux-"+purpose+"-")
	if err != nil {
		return "", fmt.Errorf("make a temporary folder: %w; point TMPDIR at a folder that you can write to", err)
	}
	// A project is known by its real path, and /tmp is a link on macOS.
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err == nil {
		err = project.Project(root).Prepare()
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return project.Project(root), nil
}

// RemoveTempProject ends whatever still runs in a project from New, and deletes its folders.
func RemoveTempProject(p project.Project) error {
	return errors.Join(
		proc.End(proc.Family{Mark: p.MarkPrefix()}), tmux.Kill(p.TmuxSocket()),
		os.RemoveAll(p.Runtime()), os.RemoveAll(string(p)),
	)
}
