package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"crux/internal/fileutil"
	"crux/internal/proc"
	"crux/internal/project"
	"crux/internal/tmux"
)

// NewTempProject prepares an empty project in a temporary folder, whose name includes purpose.
func NewTempProject(purpose string) (project.Project, error) {
	dir, err := os.MkdirTemp("", "crux-"+purpose+"-")
	if err != nil {
		return "", fmt.Errorf("make a temporary folder: %w; point TMPDIR at a folder that you can write to", err)
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	// A project is identified by its real path, and /tmp is a link on macOS.
	p := project.Project(fileutil.Resolve(root))
	if err := p.Prepare(); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return p, nil
}

// RemoveTempProject stops whatever still runs in a temporary project, and deletes its folders.
func RemoveTempProject(p project.Project) error {
	return errors.Join(
		proc.Terminate(proc.Family{Mark: p.MarkPrefix()}), tmux.Kill(p.TmuxSocket()),
		p.RemoveRuntime(), os.RemoveAll(string(p)),
	)
}
