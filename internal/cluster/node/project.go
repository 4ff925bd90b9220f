package node

import (
	"cmp"
	"errors"
	"path/filepath"

	"crux/internal/config"
	"crux/internal/project"
)

// FindProject returns the project of a node that joins from dir: the folder of the nearest team file
// or, if there is none, dir itself.
func FindProject(dir string) (project.Project, error) {
	path, err := config.Find(dir)
	if !errors.Is(err, config.ErrNotFound) {
		return project.Project(config.Root(path)), err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	return cmp.Or(project.OfWorktree(dir), project.At(dir)), nil
}
