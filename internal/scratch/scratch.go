// Package scratch makes throwaway projects, for commands that run agents
// without touching the user's own team.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"crux/internal/pane"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/tmux"
)

// New prepares an empty project in a temporary folder, named for its purpose.
func New(purpose string) (project.Project, error) {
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

// Remove ends whatever still runs in a project from New, and deletes its folders.
func Remove(p project.Project) error {
	return errors.Join(
		proc.End(proc.Family{Mark: pane.Mark(p)}), tmux.Kill(p.TmuxSocket()),
		os.RemoveAll(p.Runtime()), os.RemoveAll(string(p)),
	)
}
